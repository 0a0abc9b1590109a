#include "replay/check/live_report.h"
#include "replay/cli/command.h"
#include "replay/cli/live_options.h"

static int run(int argc, char **argv)
{
    struct sf_live_options options = {.session.probe.recording = true};
    if (!sf_live_options_parse(argc, argv, &options))
        return SF_EXIT_USAGE;
    if (options.limits.is_strict || options.limits.has_max_incomplete)
        return sf_usage_error("record judges nothing: --strict and --max-incomplete are for check");
    if (!options.pack_path)
        return sf_usage_error("record needs -o PACK");
    return sf_exit_status(sf_live_run(&options, sf_report_recording));
}

const struct sf_command sf_record_command = {
    "record",
    "take snapshots of a Java program, with the truth for each",
    "Usage: surefoot record -o PACK [OPTION]... -- java ARGUMENT...\n"
    "Runs a Java program, and stores samples of its threads with the JVM's own answers.\n"
    "The pack replays without a JDK. It holds no paths and no application data.\n\n"
    "  -o, --output PACK     the file to write\n"
    "  --count N             end the program after N snapshots (default: let it finish)\n"
    "  --interval TIME       CPU time between samples of a thread (default: 1ms)\n"
    "  --step                single-step in bursts, with a shadow stack as the truth\n"
    "  --delay TIME          CPU time for the program to warm up before --step begins\n"
    "  --seed N              vary where --step starts its bursts\n"
    "  --walker LIB:SYMBOL   also store the answers of a walker with AGCT's signature\n"
    "  --raw                 keep stacks and registers unscrubbed, secrets and all\n"
    "  --no-agct             never call AsyncGetCallTrace, for a JVM that it crashes\n"
    "  --json                print a summary as JSON; the program's output goes to stderr\n\n"
    "Examples:\n"
    "  surefoot record -o app.pack -- java -jar app.jar\n"
    "  surefoot record -o app.pack --count 5000 --interval 500us -- java -jar server.jar\n",
    run,
};
