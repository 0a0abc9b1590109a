#include "commands/command.h"
#include "core/support/error.h"
#include "judging/check_jobs.h"
#include "judging/guest.h"
#include "judging/pack_paths.h"
#include "judging/score_report.h"
#include "output/junit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    OPTION_JOBS = 256,
    OPTION_JSON,
    OPTION_JUNIT,
    OPTION_LIST,
    OPTION_SHARD,
    OPTION_SNAPSHOT,
    OPTION_UPDATE_BASELINE,
    OPTION_WALKER,
};

struct request {
    struct sf_check check;
    struct sf_probe_options guest;
    bool json;
    const char *junit_path;
    uint64_t jobs;
    uint64_t shard, shard_count; /* from 1 */
};

static bool parse_shard(char *text, struct request *request)
{
    char *slash = strchr(text, '/');
    if (!slash) {
        sf_usage_error("--shard takes I/N, such as 1/4, not '%s'", text);
        return false;
    }
    *slash = '\0';
    return sf_option_number("the N of --shard", slash + 1, 1, UINT16_MAX, &request->shard_count) &&
           sf_option_number("the I of --shard", text, 1, request->shard_count, &request->shard);
}

static bool take_option(int option, struct request *request)
{
    struct sf_check *check = &request->check;
    switch (option) {
    case OPTION_JOBS:
        return sf_option_number("--jobs", optarg, 1, SF_MAX_JOBS, &request->jobs);
    case OPTION_JSON:
        request->json = check->quiet = true;
        return true;
    case OPTION_JUNIT:
        request->junit_path = optarg;
        return true;
    case OPTION_LIST:
        check->list = true;
        return true;
    case OPTION_SHARD:
        return parse_shard(optarg, request);
    case OPTION_SNAPSHOT:
        return sf_option_number("--snapshot", optarg, 0, UINT32_MAX, &check->snapshot);
    case OPTION_UPDATE_BASELINE:
        check->update_baseline = true;
        return true;
    case OPTION_WALKER:
        return sf_guest_option(optarg, &request->guest);
    default:
        return false;
    }
}

static bool parse_options(int argc, char **argv, struct request *request)
{
    static const struct option known[] = {
        {"jobs", required_argument, NULL, OPTION_JOBS},
        {"json", no_argument, NULL, OPTION_JSON},
        {"junit", required_argument, NULL, OPTION_JUNIT},
        {"list", no_argument, NULL, OPTION_LIST},
        {"shard", required_argument, NULL, OPTION_SHARD},
        {"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
        {"update-baseline", no_argument, NULL, OPTION_UPDATE_BASELINE},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    for (int option; (option = sf_next_option(argc, argv, "", known)) != -1;)
        if (!take_option(option, request))
            return false;
    if (optind == argc)
        sf_usage_error("check needs a pack, or a folder of packs");
    else if (request->check.update_baseline && request->check.snapshot != SF_ALL_SNAPSHOTS)
        sf_usage_error("--update-baseline needs every snapshot, so it cannot go with --snapshot");
    else
        return true;
    return false;
}

static bool load_guest(struct request *request, struct sf_error *error)
{
    if (!request->guest.guest_library[0])
        return true;
    void *library = dlopen(request->guest.guest_library, RTLD_NOW);
    void *symbol = library ? dlsym(library, request->guest.guest_symbol) : NULL;
    memcpy(&request->check.guest, &symbol, sizeof symbol);
    return symbol || sf_fail(error, "cannot load the walker: %s", dlerror());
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
static size_t take_shard(const struct request *request, struct sf_pack_paths *packs)
{
    char **paths = packs->paths.items;
    size_t count = 0;
    for (size_t i = request->shard - 1; i < packs->paths.count; i += request->shard_count) {
        char *taken = paths[i];
        paths[i] = paths[count];
        paths[count++] = taken;
    }
    return count;
}

static int report(const struct request *request, const struct sf_check_outcome *outcome,
                  size_t pack_count)
{
    const struct sf_scorecard *scorecard = request->check.tally.scorecard;
    struct sf_error error;
    sf_fail_no_memory(&error);
    if (outcome->failures.failed || outcome->tests.failed ||
        (request->junit_path &&
         !sf_junit_write(request->junit_path, "surefoot check", outcome->tests.value, &error)))
        return sf_unusable(&error);

    bool is_empty = pack_count && !sf_score_total(scorecard, SF_GRADED_SUREFOOT);
    bool passed = !json_object_array_length(outcome->failures.value) && !is_empty &&
                  !outcome->has_unusable_input;
    if (is_empty && outcome->has_unusable_input)
        return SF_EXIT_UNUSABLE;
    if (is_empty)
        sf_message("there are no snapshots to check");
    if (request->json) {
        struct sf_json json = sf_score_json(scorecard);
        sf_json_add_number(&json, "packs", true, (int64_t)pack_count);
        sf_json_add(&json, "failures", sf_json_share(outcome->failures.value));
        sf_json_add_flag(&json, "passed", passed);
        passed &= sf_score_print_json(json);
    } else if (!is_empty) {
        sf_score_print(scorecard, "snapshots");
        puts(passed ? "\nPassed." : "\nFailed.");
    }
    if (outcome->has_unusable_input)
        return SF_EXIT_UNUSABLE;
    return passed ? SF_EXIT_OK : SF_EXIT_PARTIAL;
}

static int check_shard(struct request *request, struct sf_pack_paths *packs)
{
    struct sf_check_outcome outcome;
    size_t count = take_shard(request, packs);
    sf_check_packs(&request->check, packs->paths.items, count, request->jobs, &outcome);
    int status = report(request, &outcome, count);
    json_object_put(outcome.failures.value);
    json_object_put(outcome.tests.value);
    return status;
}

static int run(int argc, char **argv)
{
    struct request request = {.check.snapshot = SF_ALL_SNAPSHOTS,
                              .jobs = sf_default_jobs(SF_MAX_JOBS),
                              .shard = 1,
                              .shard_count = 1};
    if (!parse_options(argc, argv, &request))
        return SF_EXIT_USAGE;

    struct sf_error error;
    struct sf_pack_paths packs = {0};
    struct sf_scorecard *scorecard =
        mmap(NULL, sizeof *scorecard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool is_ready = ((scorecard != MAP_FAILED && sf_tally_init(&request.check.tally, scorecard)) ||
                     sf_fail_no_memory(&error)) &&
                    load_guest(&request, &error) && find_packs(argv + optind, &packs, &error);
    int status = is_ready ? check_shard(&request, &packs) : sf_unusable(&error);
    sf_pack_paths_deinit(&packs);
    sf_tally_deinit(&request.check.tally);
    if (scorecard != MAP_FAILED)
        munmap(scorecard, sizeof *scorecard);
    return status;
}

const struct sf_command sf_check_command = {
    "check",
    "replay packs against their recorded truth",
    "Usage: surefoot check [OPTION]... PATH...\n"
    "Walks every snapshot of the packs, or of each *.pack under a folder, and judges the walk.\n"
    "Fails on a wrong walk, and on a verdict worse than NAME.baseline beside NAME.pack has.\n\n"
    "  --list                print the verdict of every snapshot\n"
    "  --snapshot N          judge only this one, and show the stacks whatever the verdict\n"
    "  --update-baseline     write each pack's verdicts as its baseline\n"
    "  --walker LIB:SYMBOL   also grade a walker that follows surefoot_guest.h, as \"guest\"\n"
    "  --shard I/N           check only every Nth pack, starting with the Ith\n"
    "  --jobs N              packs to check at once (default: one for each processor)\n"
    "  --junit FILE          also write the outcome as JUnit XML\n"
    "  --json                print the report as JSON\n\n"
    "Examples:\n"
    "  surefoot check app.pack\n"
    "  surefoot check --shard 2/4 --junit results.xml corpus/packs\n"
    "  surefoot check --snapshot 17 app.pack\n"
    "  surefoot check --walker ./libmine.so:my_walk corpus/packs\n",
    run,
};
