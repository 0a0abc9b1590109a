#include "replay/check/check.h"

#include "oracle/session/subprocess.h"
#include "replay/batch/file_list.h"
#include "replay/check/score_report.h"
#include "replay/show/junit.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

static bool find_guest_baselines(const struct sf_check *check, struct sf_error *error)
{
    const char *folder = check->guest_baselines;
    if (folder && check->update_baseline)
        mkdir(folder, 0777);
    DIR *entries = folder ? opendir(folder) : NULL;
    if (entries)
        closedir(entries);
    return !folder || entries || sf_fail(error, "%s: %s", folder, strerror(errno));
}

static bool find_packs(char **paths, struct sf_file_list *packs, struct sf_error *error)
{
    for (; *paths; paths++) {
        size_t known = packs->paths.count;
        if (!sf_file_list_add(packs, *paths, ".pack", error))
            return false;
        if (packs->paths.count == known)
            return sf_fail(error, "%s: the folder holds no *.pack file", *paths);
    }
    return true;
}

/* Moves the shard's packs to the front, and returns how many there are. */
static size_t take_shard(const struct sf_check_options *options, struct sf_file_list *packs)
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

/* One snapshot, or a pack of Surefoot's failures, may well have no whole walk. */
static bool answers_enough(const struct sf_check *check, struct sf_error *why)
{
    bool has_guest = check->guest || check->gates_recorded_guest;
    enum sf_graded tested = has_guest ? SF_GRADED_GUEST : SF_GRADED_SUREFOOT;
    struct sf_answer_counts counts = sf_answer_counts_of(check->scorer.scorecard, tested);
    if (check->gates_recorded_guest && !counts.total)
        return sf_fail(why, "no answer of a guest is recorded there");
    return (!has_guest || check->snapshot != SF_ALL_SNAPSHOTS ||
            sf_ever_answers(tested, counts, why)) &&
           sf_is_within_limit(&check->limits, tested, counts, why);
}

static void add_failed_test(struct sf_json *tests, const char *name, const char *failure)
{
    struct sf_json test = sf_json_object();
    sf_json_add_text(&test, "name", name);
    sf_json_add_text(&test, "failure", failure);
    sf_json_add(tests, NULL, test);
}

static enum sf_result report(const struct sf_check_options *options,
                             struct sf_check_outcome *outcome, size_t pack_count)
{
    const struct sf_scorecard *scorecard = options->check.scorer.scorecard;
    struct sf_error error, shortfall = {0};
    if (pack_count && !answers_enough(&options->check, &shortfall))
        add_failed_test(&outcome->tests, "incomplete walks", shortfall.message);
    sf_fail_no_memory(&error);
    if (outcome->failures.failed || outcome->tests.failed ||
        (options->junit_path &&
         !sf_junit_write(options->junit_path, "surefoot check", outcome->tests.value, &error)))
        return sf_report_unusable(&error);

    bool is_empty = pack_count && !sf_score_total(scorecard, SF_GRADED_SUREFOOT);
    bool passed = !json_object_array_length(outcome->failures.value) && !is_empty &&
                  !outcome->has_unusable_input && !shortfall.message[0];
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
        sf_json_add_text(&json, "too_incomplete", shortfall.message);
        sf_json_add_flag(&json, "passed", passed);
        passed &= sf_print_json(json);
    } else if (!is_empty) {
        sf_score_print(scorecard, "snapshots");
        print_skipped(scorecard);
        sf_print_outcome(passed, shortfall.message);
    }
    if (outcome->has_unusable_input)
        return SF_RESULT_UNUSABLE;
    return passed ? SF_RESULT_OK : SF_RESULT_PARTIAL;
}

static enum sf_result check_shard(struct sf_check_options *options, struct sf_file_list *packs)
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
    struct sf_file_list packs = {0};
    struct sf_guest guest;
    struct sf_scorecard *scorecard =
        mmap(NULL, sizeof *scorecard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool is_ready =
        ((scorecard != MAP_FAILED && sf_scorer_init(&options->check.scorer, scorecard)) ||
         sf_fail_no_memory(&error)) &&
        load_guest(options, &guest, &error) && find_packs(paths, &packs, &error) &&
        find_guest_baselines(&options->check, &error);
    enum sf_result status = is_ready ? check_shard(options, &packs) : sf_report_unusable(&error);
    sf_file_list_deinit(&packs);
    sf_scorer_deinit(&options->check.scorer);
    if (scorecard != MAP_FAILED)
        munmap(scorecard, sizeof *scorecard);
    return status;
}
