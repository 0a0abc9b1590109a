#include "replay/check/live_report.h"
#include "replay/cli/command.h"
#include "replay/cli/live_options.h"

static int run(int argc, char **argv)
{
    struct sf_live_options options = {0};
    if (!sf_live_options_parse(argc, argv, &options))
        return SF_EXIT_USAGE;
    return sf_exit_status(sf_live_run(&options, sf_report_verification));
}

const struct sf_command sf_verify_command = {
    "verify",
    "judge the walker, and AGCT, on a running Java program",
    "Usage: surefoot verify [OPTION]... -- java ARGUMENT...\n"
    "Runs a Java program, and judges a walk of each sample against the JVM's own answers.\n"
    "Fails if a walk by Surefoot is wrong, if --walker has a false or missing frame or never\n"
    "answers, if the fast path differs from the reference walker, or if the program fails.\n\n"
    "  --step                judge after every instruction, against a shadow stack\n"
    "  --delay TIME          CPU time for the program to warm up before --step begins\n"
    "  --seed N              vary where --step starts its bursts\n"
    "  --count N             end the program after N samples or steps (default: let it finish)\n"
    "  --interval TIME       CPU time between samples of a thread (default: 1ms)\n"
    "  --walker LIB:SYMBOL   also grade a walker with AGCT's signature, as \"guest\"\n"
    "  --strict              fail the guest for a difference of position too\n"
    "  --max-incomplete P    fail if over P% of the guest's walks are incomplete; with no guest,\n"
    "                        of Surefoot's\n"
    "  -o, --output PACK     keep a snapshot of each distinct wrong or incomplete walk\n"
    "  --raw                 keep them unscrubbed, secrets and all\n"
    "  --no-agct             never call AsyncGetCallTrace, for a JVM that it crashes\n"
    "  --json                print the report as JSON; the program's output goes to stderr\n\n"
    "Examples:\n"
    "  surefoot verify -- java -jar app.jar\n"
    "  surefoot verify --step --count 300000 -o failures.pack -- java -jar app.jar\n"
    "  surefoot verify --walker ./libmine.so:my_call_trace -- java -jar app.jar\n",
    run,
};
