#include "replay/check/check.h"

#include "oracle/session/subprocess.h"
#include "replay/check/pack_paths.h"
#include "replay/check/score_report.h"
#include "replay/show/junit.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static bool load_guest(struct sf_check_options *options, struct sf_guest *guest,
                       struct sf_error *error)
{
    if (!options->guest.guest_library[0])
        return true;
    *guest = (struct sf_guest){options->guest.guest_library, options->guest.guest_symbol,
                               (unsigned)options->walk_seconds,
                               options->check.quiet ? STDERR_FILENO : SF_INHERIT, NULL};
    options->check.guest = guest;
    return sf_guest_load(guest, error);
}

static bool find_packs(char **paths, struct sf_pack_paths *packs, struct sf_error *error)
{
    for (; *paths; paths++) {
        size_t known = packs->paths.count;
        if (!sf_pack_paths_add(packs, *paths, error))
            return false;
        if (packs->paths.count == known)
            return sf_fail(error, "%s: the folder holds no *.pack file", *paths);
    }
    return true;
}

/* Moves the shard's packs to the front, and returns how many there are. */
static size_t take_shard(const struct sf_check_options *options, struct sf_pack_paths *packs)
{
    char **paths = packs->paths.items;
    size_t count = 0;
    for (size_t i = options->shard - 1; i < packs->paths.count; i += options->shard_count) {
        char *taken = paths[i];
        paths[i] = paths[count];
        paths[count++] = taken;
    }
    return count;
}

static struct sf_json skipped_json(const struct sf_scorecard *scorecard)
{
    struct sf_json json = sf_json_object();
    sf_json_add_number(&json, "packs", true, (int64_t)scorecard->guest_skipped.packs);
    sf_json_add_number(&json, "snapshots", true, (int64_t)scorecard->guest_skipped.snapshots);
    return json;
}

static void print_skipped(const struct sf_scorecard *scorecard)
{
    uint64_t packs = scorecard->guest_skipped.packs;
    uint64_t snapshots = scorecard->guest_skipped.snapshots;
    if (packs)
        printf("\nThe guest skipped %" PRIu64 " snapshot%s in %" PRIu64
               " pack%s: it runs only on those for %s.\n",
               snapshots, snapshots == 1 ? "" : "s", packs, packs == 1 ? "" : "s",
               sf_arch_info(SF_HOST_ARCH)->name);
}

static enum sf_result report(const struct sf_check_options *options,
                             const struct sf_check_outcome *outcome, size_t pack_count)
{
    const struct sf_scorecard *scorecard = options->check.scorer.scorecard;
    struct sf_error error;
    sf_fail_no_memory(&error);
    if (outcome->failures.failed || outcome->tests.failed ||
        (options->junit_path &&
         !sf_junit_write(options->junit_path, "surefoot check", outcome->tests.value, &error)))
        return sf_report_unusable(&error);

    bool is_empty = pack_count && !sf_score_total(scorecard, SF_GRADED_SUREFOOT);
    bool passed = !json_object_array_length(outcome->failures.value) && !is_empty &&
                  !outcome->has_unusable_input;
    if (is_empty && outcome->has_unusable_input)
        return SF_RESULT_UNUSABLE;
    if (is_empty)
        sf_print_message("there are no snapshots to check");
    if (options->json) {
        struct sf_json json = sf_score_json(scorecard);
        sf_json_add_number(&json, "packs", true, (int64_t)pack_count);
        if (options->check.guest)
            sf_json_add(&json, "guest_skipped", skipped_json(scorecard));
        sf_json_add(&json, "failures", sf_json_share(outcome->failures.value));
        sf_json_add_flag(&json, "passed", passed);
        passed &= sf_print_json(json);
    } else if (!is_empty) {
        sf_score_print(scorecard, "snapshots");
        print_skipped(scorecard);
        puts(passed ? "\nPassed." : "\nFailed.");
    }
    if (outcome->has_unusable_input)
        return SF_RESULT_UNUSABLE;
    return passed ? SF_RESULT_OK : SF_RESULT_PARTIAL;
}

static enum sf_result check_shard(struct sf_check_options *options, struct sf_pack_paths *packs)
{
    struct sf_check_outcome outcome;
    size_t count = take_shard(options, packs);
    sf_check_packs(&options->check, packs->paths.items, count, options->jobs, &outcome);
    enum sf_result status = report(options, &outcome, count);
    json_object_put(outcome.failures.value);
    json_object_put(outcome.tests.value);
    return status;
}

enum sf_result sf_check_paths(struct sf_check_options *options, char **paths)
{
    struct sf_error error;
    struct sf_pack_paths packs = {0};
    struct sf_guest guest;
    struct sf_scorecard *scorecard =
        mmap(NULL, sizeof *scorecard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool is_ready =
        ((scorecard != MAP_FAILED && sf_scorer_init(&options->check.scorer, scorecard)) ||
         sf_fail_no_memory(&error)) &&
        load_guest(options, &guest, &error) && find_packs(paths, &packs, &error);
    enum sf_result status = is_ready ? check_shard(options, &packs) : sf_report_unusable(&error);
    sf_pack_paths_deinit(&packs);
    sf_scorer_deinit(&options->check.scorer);
    if (scorecard != MAP_FAILED)
        munmap(scorecard, sizeof *scorecard);
    return status;
}
