/* `surefoot audit`. */
#include "replay/audit/report.h"
#include "replay/cli/input_options.h"
#include "replay/show/input.h"

#include <inttypes.h>
#include <unistd.h>

#define MAX_JOBS 16

static void show_progress(uint64_t done, uint64_t all)
{
    static uint64_t shown;
    uint64_t percent = all ? done * 100 / all : 0;
    if (percent != shown)
        fprintf(stderr, "Auditing %.1f MB of code: %" PRIu64 "%%\r", (double)all / 1e6, percent);
    shown = percent;
}

static bool print(struct sf_json report, bool as_json)
{
    if (as_json || report.failed)
        return sf_print_json(report);
    sf_print_audit(stdout, report.value);
    json_object_put(report.value);
    return true;
}

static enum sf_result audit_input(struct sf_input *input, bool as_json)
{
    struct sf_error error;
    bool is_watched = isatty(STDERR_FILENO);
    struct sf_audit *audit = sf_audit_create(input, &error);
    bool is_done = audit && sf_audit_run(audit, (unsigned)sf_default_jobs(MAX_JOBS),
                                         is_watched ? show_progress : NULL, &error);
    if (is_watched)
        fputs("\033[K", stderr);
    enum sf_result result = SF_RESULT_UNUSABLE;
    if (!is_done)
        sf_report_unusable(&error);
    else if (print(sf_audit_to_json(audit), as_json))
        result = sf_audit_passed(audit) ? SF_RESULT_OK : SF_RESULT_PARTIAL;
    sf_audit_destroy(audit);
    return result;
}

static int run_audit(int argc, char **argv)
{
    struct sf_input_arguments arguments;
    if (!sf_input_arguments_parse(&arguments, argc, argv, SF_TAKES_JSON))
        return SF_EXIT_USAGE;
    const struct sf_selection *selection = &arguments.selection;
    if (selection->thread || selection->crashed_only || selection->has_snapshot ||
        arguments.options.virtual_threads)
        return sf_usage_error("audit reads code, and takes no option that chooses threads");
    struct sf_input *input = sf_input_arguments_open(&arguments);
    if (!input)
        return SF_EXIT_UNUSABLE;
    return sf_exit_status(sf_close_and_print_notes(input, audit_input(input, arguments.json)));
}

const struct sf_command sf_audit_command = {
    "audit",
    "check the walker's rule at every instruction that a JVM has generated",
    "Usage: surefoot audit [OPTION]... CORE\n"
    "       surefoot audit [--json] --pid N\n"
    "Visits every reachable instruction of the compiled methods, interpreter, adapters and stubs.\n"
    "Each must have a rule, and the rules at both ends of every edge must agree with the\n"
    "instruction between them, and with the entries and frame sizes that HotSpot declares.\n\n"
    "  --json             print JSON, which lists more findings\n"
    "  --pid N            a running JVM, which is held still only while its code is "
    "copied\n" SF_FINDING_OPTIONS_HELP "\n"
    "Examples:\n"
    "  surefoot audit --pid 4711\n"
    "  surefoot audit --json core.4711\n\n"
    "Exit status: 1 if an edge is inconsistent, more than 1 instruction in 100,000 has no rule,\n"
    "or code is missing from the input; 2 for unusable input; otherwise 0.\n",
    run_audit,
};
