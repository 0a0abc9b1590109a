#include "replay/validate/plan.h"

#include "walker/api/base.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TABLE (1 << 20)

enum column {
    NAME,
    PROGRAM,
    MIN_JDK,
    FLAGS,
    CASES,
    COLUMNS
};

/* Code that a stepped run of each workload must execute, by its name in `verify --step --json`. Any
 * other workload must reach an nmethod. */
static const struct {
    const char *workloads;
    const char *landmark;
} landmarks[] = {
    {"^(mixed|jni)", "call_stub"},
    {"^entry-barriers$", "entry_barrier"},
    {"^deoptimization$", "DeoptimizationBlob|deopt_blob"},
    {"^frozen-caller$", "UncommonTrapBlob|uncommon_trap"},
    {"^exceptions$", "ExceptionBlob|ExceptionHandlerStub"},
    {"^exceptions-c1$", "_exception"},
    {"^exceptions-interpreted$", "throw exception"},
    {"^safepoints$", "SafepointBlob|polling_page"},
    {"^(interpreter|method-handles-interpreted|redefinition)$", "method entry point"},
    {"^adapters$", "adapters"},
    {"^dispatch$", "[vi]table"},
    {"^intrinsics$", "arraycopy"},
    {"^allocation", "new_"},
    {"^panama$", "upcall"},
    {"^virtual-threads", "return.?barrier"},
    {"^(threads|unloading|signals|stack-overflow|no-unwind-tables|clock)$", "^native$"},
};

/* Without --long, only these workloads run under every collector: those whose stacks the
 * collector's barriers and stack scanning affect. */
#define FOR_EVERY_COLLECTOR "^(javac|exceptions|virtual-threads)$"
#define FOR_ZERO "^(javac|mixed|interpreter|threads|(exceptions|jni|method-handles)-interpreted)$"

bool sf_regex_matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        return false;
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

static const char *landmark_of(const char *workload)
{
    for (size_t i = 0; i < SF_COUNT_OF(landmarks); i++)
        if (sf_regex_matches(landmarks[i].workloads, workload))
            return landmarks[i].landmark;
    return "^nmethod";
}

static const char *reason_to_skip(const struct sf_validation *validation, char **row)
{
    if (strtol(row[MIN_JDK], NULL, 10) > validation->release)
        return "this release lacks the feature";
    if (validation->is_zero && !sf_regex_matches(FOR_ZERO, row[NAME]))
        return "Zero has no compiler";
    if (strcmp(row[NAME], "javac") == 0 && !sf_has_tool(validation, "javac"))
        return "a JRE has no javac";
    for (size_t i = 0; i < SF_COLLECTOR_COUNT; i++)
        if (strstr(row[FLAGS], sf_collectors[i].flag) && !validation->has_collector[i])
            return "this build lacks the collector";
    return NULL;
}

static bool add_run(struct sf_plan *plan, const struct sf_validation *validation,
                    struct sf_planned_run run)
{
    snprintf(run.name, sizeof run.name, "%s%s%s-%s", run.workload, run.collector ? "-" : "",
             run.collector ? run.collector->name : "", run.steps ? "stepped" : "sampled");
    const char *only = validation->options->only;
    return (run.steps && validation->is_zero) || (only && !sf_regex_matches(only, run.name)) ||
           sf_array_push(&plan->runs, run);
}

static bool add_stepped_and_sampled(struct sf_plan *plan, const struct sf_validation *validation,
                                    struct sf_planned_run run)
{
    struct sf_planned_run stepped = run;
    stepped.steps = true;
    return add_run(plan, validation, stepped) && add_run(plan, validation, run);
}

static bool add_workload(struct sf_plan *plan, const struct sf_validation *validation, char **row)
{
    struct sf_planned_run run = {.workload = row[NAME],
                                 .flags = strcmp(row[FLAGS], "-") ? row[FLAGS] : "",
                                 .cases = strcmp(row[CASES], "-") ? row[CASES] : "",
                                 .landmark = landmark_of(row[NAME]),
                                 .skipped = reason_to_skip(validation, row)};
    bool has_room = add_stepped_and_sampled(plan, validation, run);
    if (run.skipped || sf_regex_matches("Use[A-Za-z0-9]+GC", run.flags) ||
        !(validation->options->is_long || sf_regex_matches(FOR_EVERY_COLLECTOR, run.workload)))
        return has_room;
    for (size_t i = 0; has_room && i < SF_COLLECTOR_COUNT; i++) {
        run.collector = &sf_collectors[i];
        has_room = !validation->has_collector[i] || add_stepped_and_sampled(plan, validation, run);
    }
    return has_room;
}

bool sf_plan_init(struct sf_plan *plan, const struct sf_validation *validation,
                  struct sf_error *error)
{
    *plan = (struct sf_plan){.table = sf_read_text(validation->data, "workloads.tsv", MAX_TABLE)};
    if (!plan->table)
        return sf_fail(error, "%s/workloads.tsv: %s", validation->data, strerror(errno));
    for (char *rest = plan->table, *line; (line = strsep(&rest, "\n"));) {
        char *row[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            row[i] = strsep(&line, "\t");
        if (row[CASES] && row[NAME][0] != '#' && !add_workload(plan, validation, row))
            return sf_fail_no_memory(error);
    }
    return plan->runs.count || sf_fail(error, "--only matches the name of no run");
}

void sf_plan_deinit(struct sf_plan *plan)
{
    free(plan->runs.items);
    free(plan->table);
}
