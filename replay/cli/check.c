#include "replay/check/check.h"
#include "replay/cli/command.h"
#include "replay/cli/walker_option.h"

#include <string.h>

enum {
    OPTION_JOBS = 256,
    OPTION_JSON,
    OPTION_JUNIT,
    OPTION_LIST,
    OPTION_MAX_INCOMPLETE,
    OPTION_STRICT,
    OPTION_GUEST_BASELINES,
    OPTION_RECORDED_GUEST,
    OPTION_SHARD,
    OPTION_SNAPSHOT,
    OPTION_UPDATE_BASELINE,
    OPTION_TIMEOUT,
    OPTION_WALKER,
};

static bool parse_shard(char *text, struct sf_check_options *options)
{
    char *slash = strchr(text, '/');
    if (!slash) {
        sf_usage_error("--shard takes I/N, such as 1/4, not '%s'", text);
        return false;
    }
    *slash = '\0';
    return sf_option_number("the N of --shard", slash + 1, 1, UINT16_MAX, &options->shard_count) &&
           sf_option_number("the I of --shard", text, 1, options->shard_count, &options->shard);
}

static bool take_option(int option, struct sf_check_options *options)
{
    struct sf_check *check = &options->check;
    switch (option) {
    case OPTION_JOBS:
        return sf_option_number("--jobs", optarg, 1, SF_MAX_JOBS, &options->jobs);
    case OPTION_JSON:
        options->json = check->quiet = true;
        return true;
    case OPTION_JUNIT:
        options->junit_path = optarg;
        return true;
    case OPTION_MAX_INCOMPLETE:
        return sf_max_incomplete_option(optarg, &check->limits);
    case OPTION_GUEST_BASELINES:
        check->guest_baselines = optarg;
        return true;
    case OPTION_RECORDED_GUEST:
        check->gates_recorded_guest = true;
        return true;
    case OPTION_STRICT:
        check->limits.is_strict = true;
        return true;
    case OPTION_LIST:
        check->list = true;
        return true;
    case OPTION_SHARD:
        return parse_shard(optarg, options);
    case OPTION_SNAPSHOT:
        return sf_option_number("--snapshot", optarg, 0, UINT32_MAX, &check->snapshot);
    case OPTION_UPDATE_BASELINE:
        check->update_baseline = true;
        return true;
    case OPTION_TIMEOUT:
        return sf_option_number("--timeout", optarg, 1, 86400, &options->walk_seconds);
    case OPTION_WALKER:
        return sf_guest_option(optarg, &options->guest);
    default:
        return false;
    }
}

static bool parse_options(int argc, char **argv, struct sf_check_options *options)
{
    static const struct option known[] = {
        {"guest-baselines", required_argument, NULL, OPTION_GUEST_BASELINES},
        {"recorded-guest", no_argument, NULL, OPTION_RECORDED_GUEST},
        {"jobs", required_argument, NULL, OPTION_JOBS},
        {"json", no_argument, NULL, OPTION_JSON},
        {"junit", required_argument, NULL, OPTION_JUNIT},
        {"list", no_argument, NULL, OPTION_LIST},
        {"max-incomplete", required_argument, NULL, OPTION_MAX_INCOMPLETE},
        {"strict", no_argument, NULL, OPTION_STRICT},
        {"shard", required_argument, NULL, OPTION_SHARD},
        {"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
        {"timeout", required_argument, NULL, OPTION_TIMEOUT},
        {"update-baseline", no_argument, NULL, OPTION_UPDATE_BASELINE},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    for (int option; (option = sf_next_option(argc, argv, "", known)) != -1;)
        if (!take_option(option, options))
            return false;
    if (optind == argc)
        sf_usage_error("check needs a pack, or a folder of packs");
    else if (options->check.update_baseline && options->check.snapshot != SF_ALL_SNAPSHOTS)
        sf_usage_error("--update-baseline needs every snapshot, so it cannot go with --snapshot");
    else if (options->check.guest_baselines && !options->guest.guest_library[0])
        sf_usage_error("--guest-baselines needs --walker");
    else if (options->check.gates_recorded_guest && options->guest.guest_library[0])
        sf_usage_error("there is one guest: --walker or --recorded-guest");
    else
        return true;
    return false;
}

static int run(int argc, char **argv)
{
    struct sf_check_options options = {.check.snapshot = SF_ALL_SNAPSHOTS,
                                       .walk_seconds = SF_DEFAULT_WALK_SECONDS,
                                       .jobs = sf_default_jobs(SF_MAX_JOBS),
                                       .shard = 1,
                                       .shard_count = 1};
    if (!parse_options(argc, argv, &options))
        return SF_EXIT_USAGE;

    return sf_exit_status(sf_check_paths(&options, argv + optind));
}

const struct sf_command sf_check_command = {
    "check",
    "replay packs against their recorded truth",
    "Usage: surefoot check [OPTION]... PATH...\n"
    "Walks every snapshot of the packs, or of each *.pack under a folder, and judges the walk.\n"
    "Fails on a wrong walk, on a verdict worse than NAME.baseline beside NAME.pack has, and if\n"
    "the fast path differs from the reference walker. A guest fails if it never answers, and on a\n"
    "walk that is worse than its own baseline has; without one, on a false or missing frame.\n\n"
    "  --list                print the verdict of every snapshot\n"
    "  --snapshot N          judge only this one, and show the stacks whatever the verdict\n"
    "  --update-baseline     write each pack's verdicts as its baseline\n"
    "  --walker LIB:SYMBOL   also grade a walker that follows surefoot_guest.h, as \"guest\"\n"
    "  --timeout SECONDS     how long the guest may take over one walk (default: 10)\n"
    "  --recorded-guest      take the answers that a live --walker left in the packs as the guest\n"
    "  --guest-baselines DIR keep the guest's baselines there, and not beside the packs\n"
    "  --strict              fail the guest for a difference of position too\n"
    "  --max-incomplete P    fail if over P% of the guest's walks are incomplete; with no guest,\n"
    "                        of Surefoot's\n"
    "  --shard I/N           check only every Nth pack, starting with the Ith\n"
    "  --jobs N              packs to check at once (default: one for each processor)\n"
    "  --junit FILE          also write the outcome as JUnit XML\n"
    "  --json                print the report as JSON\n\n"
    "Examples:\n"
    "  surefoot check app.pack\n"
    "  surefoot check --shard 2/4 --junit results.xml corpus/packs\n"
    "  surefoot check --snapshot 17 app.pack\n"
    "  surefoot check --walker ./libmine.so:my_walk corpus/packs\n"
    "  surefoot check --walker ./libmine.so:my_walk --guest-baselines known corpus/packs\n",
    run,
};
