#include "replay/cli/live_options.h"

#include "replay/cli/command.h"
#include "replay/cli/walker_option.h"

#include <string.h>

#define DEFAULT_INTERVAL_US 1000

enum {
    OPTION_COUNT = 256,
    OPTION_DELAY,
    OPTION_INTERVAL,
    OPTION_JSON,
    OPTION_MAX_INCOMPLETE,
    OPTION_STRICT,
    OPTION_NO_AGCT,
    OPTION_RAW,
    OPTION_SEED,
    OPTION_STEP,
    OPTION_WALKER,
};

static bool take_option(int option, struct sf_live_options *options)
{
    struct sf_probe_options *probe = &options->session.probe;
    switch (option) {
    case 'o':
        options->pack_path = optarg;
        return true;
    case OPTION_COUNT:
        return sf_option_number("--count", optarg, 1, UINT64_MAX, &probe->limit);
    case OPTION_DELAY:
        return sf_option_time("--delay", optarg, &probe->delay_us);
    case OPTION_INTERVAL:
        return sf_option_time("--interval", optarg, &probe->interval_us);
    case OPTION_MAX_INCOMPLETE:
        return sf_max_incomplete_option(optarg, &options->limits);
    case OPTION_STRICT:
        options->limits.is_strict = true;
        return true;
    case OPTION_JSON:
        options->json = true;
        return true;
    case OPTION_NO_AGCT:
        probe->skip_agct = true;
        return true;
    case OPTION_RAW:
        options->raw = true;
        return true;
    case OPTION_SEED:
        return sf_option_number("--seed", optarg, 0, UINT64_MAX, &probe->seed);
    case OPTION_STEP:
        probe->step = true;
        return true;
    case OPTION_WALKER:
        return sf_guest_option(optarg, probe);
    default:
        return false;
    }
}

bool sf_live_options_parse(int argc, char **argv, struct sf_live_options *options)
{
    static const struct option known[] = {
        {"count", required_argument, NULL, OPTION_COUNT},
        {"delay", required_argument, NULL, OPTION_DELAY},
        {"interval", required_argument, NULL, OPTION_INTERVAL},
        {"json", no_argument, NULL, OPTION_JSON},
        {"max-incomplete", required_argument, NULL, OPTION_MAX_INCOMPLETE},
        {"strict", no_argument, NULL, OPTION_STRICT},
        {"no-agct", no_argument, NULL, OPTION_NO_AGCT},
        {"output", required_argument, NULL, 'o'},
        {"raw", no_argument, NULL, OPTION_RAW},
        {"seed", required_argument, NULL, OPTION_SEED},
        {"step", no_argument, NULL, OPTION_STEP},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    options->session.probe.interval_us = DEFAULT_INTERVAL_US;
    for (int option; (option = sf_next_option(argc, argv, "+o:", known)) != -1;)
        if (!take_option(option, options))
            return false;
    if (optind == argc) {
        sf_usage_error("%s needs a Java command, as in: -- java -jar app.jar", argv[0]);
        return false;
    }
    options->session.command = argv + optind;
    struct sf_probe_options *probe = &options->session.probe;
    for (int i = optind; i < argc; i++)
        probe->command_starts_guest |=
            strstr(argv[i], "-agentpath:") && strstr(argv[i], basename(probe->guest_library));
    options->session.output_to_stderr = options->json;
    probe->keep = options->pack_path || !options->json;
    return true;
}
