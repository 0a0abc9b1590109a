#include "replay/validate/validate.h"
#include "replay/cli/command.h"
#include "replay/cli/walker_option.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONG_COMBINATIONS 100

enum {
    OPTION_BASELINE = 256,
    OPTION_COMBINATIONS,
    OPTION_SEED,
    OPTION_JOBS,
    OPTION_JSON,
    OPTION_LONG,
    OPTION_MAX_INCOMPLETE,
    OPTION_STRICT,
    OPTION_ONLY,
    OPTION_REQUIRE,
    OPTION_WALKER,
};

struct validate_arguments {
    struct sf_validate_options options;
    char walker[PATH_MAX + 256];
    bool has_combinations;
};

/* Each run has its own working folder, so the library's path must be absolute. */
static bool take_walker(const char *text, struct validate_arguments *arguments)
{
    struct sf_probe_options guest;
    char path[PATH_MAX];
    if (!sf_guest_option(text, &guest))
        return false;
    snprintf(arguments->walker, sizeof arguments->walker, "%s:%s",
             realpath(guest.guest_library, path) ? path : guest.guest_library, guest.guest_symbol);
    arguments->options.walker = arguments->walker;
    return true;
}

static bool take_option(int option, struct validate_arguments *arguments)
{
    struct sf_validate_options *options = &arguments->options;
    switch (option) {
    case 'o':
        options->folder = optarg;
        return true;
    case OPTION_BASELINE:
        options->baseline = optarg;
        return true;
    case OPTION_COMBINATIONS:
        arguments->has_combinations = true;
        return sf_option_number("--combinations", optarg, 0, 10000, &options->combinations);
    case OPTION_SEED:
        return sf_option_number("--seed", optarg, 0, UINT32_MAX, &options->seed);
    case OPTION_JOBS:
        return sf_option_number("--jobs", optarg, 1, SF_MAX_VALIDATE_JOBS, &options->jobs);
    case OPTION_JSON:
        options->json = true;
        return true;
    case OPTION_MAX_INCOMPLETE:
        return sf_max_incomplete_option(optarg, &options->limits);
    case OPTION_STRICT:
        options->limits.is_strict = true;
        return true;
    case OPTION_LONG:
        options->is_long = true;
        return true;
    case OPTION_ONLY:
        options->only = optarg;
        return true;
    case OPTION_REQUIRE:
        options->requires_agct = strcmp(optarg, "agct") == 0;
        if (!options->requires_agct)
            sf_usage_error("--require takes 'agct', not '%s'", optarg);
        return options->requires_agct;
    case OPTION_WALKER:
        return take_walker(optarg, arguments);
    default:
        return false;
    }
}

static int run(int argc, char **argv)
{
    static const struct option known[] = {
        {"baseline", required_argument, NULL, OPTION_BASELINE},
        {"combinations", required_argument, NULL, OPTION_COMBINATIONS},
        {"seed", required_argument, NULL, OPTION_SEED},
        {"jobs", required_argument, NULL, OPTION_JOBS},
        {"json", no_argument, NULL, OPTION_JSON},
        {"long", no_argument, NULL, OPTION_LONG},
        {"max-incomplete", required_argument, NULL, OPTION_MAX_INCOMPLETE},
        {"strict", no_argument, NULL, OPTION_STRICT},
        {"only", required_argument, NULL, OPTION_ONLY},
        {"output", required_argument, NULL, 'o'},
        {"require", required_argument, NULL, OPTION_REQUIRE},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    struct validate_arguments arguments = {.options.jobs = sf_default_jobs(SF_MAX_VALIDATE_JOBS),
                                           .options.seed = 1,
                                           .options.folder = "surefoot-validation"};
    for (int option; (option = sf_next_option(argc, argv, "o:", known)) != -1;)
        if (!take_option(option, &arguments))
            return SF_EXIT_USAGE;
    if (argc - optind != 1)
        return sf_usage_error("validate needs the home folder of one JDK or JRE");
    if (arguments.options.is_long && !arguments.has_combinations)
        arguments.options.combinations = LONG_COMBINATIONS;

    return sf_exit_status(sf_validate(&arguments.options, argv[optind]));
}

const struct sf_command sf_validate_command = {
    "validate",
    "test whether stack walking works on a JDK",
    "Usage: surefoot validate [OPTION]... JAVA_HOME\n"
    "Checks a JDK's VMStructs, steps and samples every hard case, reads back a crash, and grades\n"
    "the JDK's own AsyncGetCallTrace and JFR. Fails on a wrong walk, a missing field, a case that\n"
    "was not reached, or more than 0.1% of walks incomplete.\n\n"
    "  -o, --output FOLDER   for report.html, report.json, junit.xml and the failures' packs\n"
    "                        (default: surefoot-validation)\n"
    "  --baseline PATH       show only what has changed since an earlier report, or another JDK\n"
    "  --walker LIB:SYMBOL   also grade a walker with AGCT's signature, as \"guest\", and fail\n"
    "                        if it has a false or missing frame, or never answers\n"
    "  --strict              fail the guest for a difference of position too\n"
    "  --max-incomplete P    fail if over P% of the guest's walks are incomplete; with no guest,\n"
    "                        of Surefoot's (default: 0.1)\n"
    "  --require agct        also fail if the JDK's AsyncGetCallTrace crashes or never works\n"
    "  --long                run four times as long, every workload under every collector, and\n"
    "                        100 combinations of flags\n"
    "  --combinations N      try so many combinations of flags, drawn from the JVM's own table\n"
    "  --seed N              the number of the first combination (default: 1)\n"
    "  --only PATTERN        run only those whose names match a regular expression\n"
    "  --jobs N              JVMs to run at once (default: one for each processor)\n"
    "  --json                print the report as JSON\n\n"
    "Examples:\n"
    "  surefoot validate /opt/jdk-25\n"
    "  surefoot validate --baseline /opt/jdk-24 /opt/jdk-25\n"
    "  surefoot validate --only 'virtual-threads|deoptimization' /opt/jdk-25\n",
    run,
};
