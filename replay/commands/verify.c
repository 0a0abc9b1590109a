#include "commands/command.h"
#include "judging/coverage_report.h"
#include "judging/live_run.h"
#include "judging/score_report.h"

#include <stdio.h>

static int report(const struct sf_live_options *options, const struct sf_live_result *result)
{
    const struct sf_shared *shared = sf_session_shared(result->session);
    const struct sf_scorecard *scorecard = &shared->scorecard;
    const char *trouble = result->trouble.message;
    if (!*trouble && !sf_score_total(scorecard, SF_GRADED_SUREFOOT))
        trouble = "the program ended before anything could be judged";
    bool passed = !*trouble && !scorecard->verdicts[SF_GRADED_SUREFOOT][SF_VERDICT_WRONG] &&
                  !scorecard->verdicts[SF_GRADED_GUEST][SF_VERDICT_WRONG];
    const char *unit = options->session.probe.step ? "steps" : "samples";

    if (options->json) {
        struct sf_json json = sf_score_json(scorecard);
        sf_json_add_text(&json, "unit", unit);
        sf_json_add_text(&json, "vm_version", shared->vm.version);
        sf_json_add_text(&json, "trouble", trouble);
        sf_json_add_flag(&json, "passed", passed);
        if (options->session.probe.step)
            sf_coverage_add_json(&shared->coverage, &json);
        passed &= sf_score_print_json(json);
    } else {
        sf_score_print(scorecard, unit);
        if (options->session.probe.step)
            sf_coverage_print(&shared->coverage);
        puts(passed ? "\nPassed." : "\nFailed.");
    }
    if (*trouble)
        sf_message("%s", trouble);
    if (options->pack_path)
        sf_message("kept %zu snapshots in %s", result->kept, options->pack_path);
    return passed ? SF_EXIT_OK : SF_EXIT_PARTIAL;
}

static int run(int argc, char **argv)
{
    struct sf_live_options options = {0};
    if (!sf_live_options_parse(argc, argv, &options))
        return SF_EXIT_USAGE;
    return sf_live_run(&options, report);
}

const struct sf_command sf_verify_command = {
    "verify",
    "judge the walker, and AGCT, on a running Java program",
    "Usage: surefoot verify [OPTION]... -- java ARGUMENT...\n"
    "Runs a Java program, and judges a walk of each sample against the JVM's own answers.\n"
    "Fails if a walk by Surefoot or by --walker is wrong, or if the program fails.\n\n"
    "  --step                judge after every instruction, against a shadow stack\n"
    "  --delay TIME          CPU time for the program to warm up before --step begins\n"
    "  --seed N              vary where --step starts its bursts\n"
    "  --count N             end the program after N samples or steps (default: let it finish)\n"
    "  --interval TIME       CPU time between samples of a thread (default: 1ms)\n"
    "  --walker LIB:SYMBOL   also grade a walker with AGCT's signature, as \"guest\"\n"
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
