#include "replay/validate/plan.h"

#include "replay/validate/settings.h"
#include "walker/api/base.h"

#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TABLE (1 << 20)
#define LOADING_SECONDS 60

enum column {
    NAME,
    PROGRAM,
    MIN_JDK,
    FLAGS,
    CASES,
    COLUMNS
};

/* The code or situation in which a stepped run of each workload must have steps judged, by its name
 * in `verify --step --json`. Any other workload must reach an nmethod. */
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
    {"^adapters$", "adapters|^stub: [LIJFD]+$"}, /* from an AOT cache, the signature alone */
    {"^dispatch$", "[vi]table"},
    {"^intrinsics$", "arraycopy"},
    {"^allocation", "new_"},
    {"^panama$", "upcall"},
    {"^virtual-threads", "return.?barrier"},
    {"^preemption", "preempt"},
    {"^pop-frame$", "pop_frame"},
    {"^early-return$", "earlyret"},
    {"^primordial", "primordial_thread"},
    {"^(threads|unloading|signals|stack-overflow|no-unwind-tables|clock)$", "^native$"},
};

/* Without --long, only these workloads run under every collector: those whose stacks the
 * collector's barriers and stack scanning affect. */
#define FOR_EVERY_COLLECTOR "^(javac|exceptions|virtual-threads)$"
#define FOR_DRAWN_FLAGS                                                                            \
    "^(javac|mixed|exceptions|deoptimization|intrinsics|method-handles|virtual-threads)$"
#define FOR_ZERO                                                                                   \
    "^(javac|mixed|interpreter|threads|primordial|(exceptions|jni|method-handles)-interpreted)$"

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

/* It cannot where the JDK brings its own C library, or needs an emulator. */
static bool launcher_loads_jvm(const struct sf_validation *validation)
{
    struct sf_child child = {0};
    sf_add_java(validation, &child, SF_PRIMORDIAL_FLAG);
    return sf_child_run(&child, validation->folder, SF_ARCHIVE_FOLDER, LOADING_SECONDS) == 0;
}

static const char *reason_to_skip(const struct sf_validation *validation, char **row)
{
    if (strtol(row[MIN_JDK], NULL, 10) > validation->release)
        return "this release lacks the feature";
    if (validation->is_zero && !sf_regex_matches(FOR_ZERO, row[NAME]))
        return "Zero has no compiler";
    if (strcmp(row[NAME], "javac") == 0 && !sf_has_tool(validation, "javac"))
        return "a JRE has no javac";
    if (strstr(row[FLAGS], SF_PRIMORDIAL_FLAG) && !launcher_loads_jvm(validation))
        return "only the JDK's own launcher can load this libjvm";
    return sf_lacks_collector_of(validation, row[FLAGS]) ? "this build lacks the collector" : NULL;
}

static bool is_chosen(const struct sf_validation *validation, const struct sf_planned_run *run)
{
    const char *only = validation->options->only;
    return !(run->steps && validation->is_zero) && (!only || sf_regex_matches(only, run->name));
}

static void name_run(struct sf_planned_run *run, const char *variant, bool steps)
{
    run->steps = steps;
    snprintf(run->name, sizeof run->name, "%s%s%s-%s", run->workload, *variant ? "-" : "", variant,
             steps ? "stepped" : "sampled");
}

static bool add_stepped_and_sampled(struct sf_plan *plan, const struct sf_validation *validation,
                                    struct sf_planned_run run, const char *variant)
{
    for (int steps = 1; steps >= 0; steps--) {
        name_run(&run, variant, steps);
        if (is_chosen(validation, &run) && !sf_array_push(&plan->runs, run))
            return false;
    }
    return true;
}

/* The JVM's own choice has had its runs. */
static bool add_collectors(struct sf_plan *plan, const struct sf_validation *validation,
                           struct sf_planned_run run)
{
    for (size_t i = 0; i < SF_COLLECTOR_COUNT; i++) {
        const char *flag = sf_collectors[i].flag;
        const char *is_default = sf_vm_flag_value(&validation->flags, flag + strlen("-XX:+"));
        snprintf(run.setting, sizeof run.setting, "-Xmx512m %s", flag);
        if (validation->has_collector[i] && !(is_default && strcmp(is_default, "true") == 0) &&
            !add_stepped_and_sampled(plan, validation, run, sf_collectors[i].name))
            return false;
    }
    return true;
}

static bool add_settings(struct sf_plan *plan, const struct sf_validation *validation,
                         struct sf_planned_run run)
{
    for (const struct sf_setting *setting = sf_settings; setting->name; setting++) {
        name_run(&run, setting->name, true);
        if (strcmp(setting->workload, run.workload) != 0 ||
            !sf_setting_applies(validation, setting) || !is_chosen(validation, &run))
            continue;
        snprintf(run.setting, sizeof run.setting, "%s", setting->flags);
        run.skipped = sf_prepare_setting(validation, setting);
        if (!sf_array_push(&plan->runs, run))
            return false;
    }
    return true;
}

static bool add_workload(struct sf_plan *plan, const struct sf_validation *validation, char **row)
{
    struct sf_planned_run run = {.workload = row[NAME],
                                 .flags = strcmp(row[FLAGS], "-") ? row[FLAGS] : "",
                                 .cases = strcmp(row[CASES], "-") ? row[CASES] : "",
                                 .landmark = landmark_of(row[NAME]),
                                 .skipped = reason_to_skip(validation, row)};
    if (!add_stepped_and_sampled(plan, validation, run, ""))
        return false;
    if (run.skipped)
        return true;
    bool tries_collectors =
        !sf_regex_matches("Use[A-Za-z0-9]+GC", run.flags) &&
        (validation->options->is_long || sf_regex_matches(FOR_EVERY_COLLECTOR, run.workload));
    return (!tries_collectors || add_collectors(plan, validation, run)) &&
           add_settings(plan, validation, run) &&
           (!sf_regex_matches(FOR_DRAWN_FLAGS, run.workload) ||
            sf_array_push(&plan->for_drawn_flags, run));
}

/* A combination's number is its seed, and chooses its workload too. Any code will do as a landmark,
 * since the flags may take the workload's own away. */
static bool add_drawn_runs(struct sf_plan *plan, const struct sf_validation *validation)
{
    const struct sf_validate_options *options = validation->options;
    for (uint64_t i = 0; plan->for_drawn_flags.count && i < options->combinations; i++) {
        uint64_t seed = options->seed + i;
        struct sf_planned_run run = plan->for_drawn_flags.items[seed % plan->for_drawn_flags.count];
        char variant[32];
        snprintf(variant, sizeof variant, "flags-%" PRIu64, seed);
        name_run(&run, variant, true);
        run.is_drawn = true;
        run.landmark = ".";
        if (!is_chosen(validation, &run))
            continue;
        sf_draw_vm_flags(&validation->flags, seed, run.setting, sizeof run.setting);
        if (!sf_array_push(&plan->runs, run))
            return false;
    }
    return true;
}

static bool add_table(struct sf_plan *plan, const struct sf_validation *validation, char *table)
{
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        char *row[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            row[i] = strsep(&line, "\t");
        if (row[CASES] && row[NAME][0] != '#' && !add_workload(plan, validation, row))
            return false;
    }
    return true;
}

bool sf_plan_init(struct sf_plan *plan, const struct sf_validation *validation,
                  struct sf_error *error)
{
    static const char *const names[SF_WORKLOAD_TABLES] = {"workloads.tsv", "hosted.tsv"};
    *plan = (struct sf_plan){0};
    for (size_t i = 0; i < SF_WORKLOAD_TABLES; i++) {
        plan->tables[i] = sf_read_text(validation->data, names[i], MAX_TABLE);
        if (!plan->tables[i])
            return sf_fail(error, "%s/%s: %s", validation->data, names[i], strerror(errno));
        if (!add_table(plan, validation, plan->tables[i]))
            return sf_fail_no_memory(error);
    }
    if (!add_drawn_runs(plan, validation))
        return sf_fail_no_memory(error);
    return plan->runs.count || sf_fail(error, "--only matches the name of no run");
}

void sf_plan_deinit(struct sf_plan *plan)
{
    free(plan->runs.items);
    free(plan->for_drawn_flags.items);
    for (size_t i = 0; i < SF_WORKLOAD_TABLES; i++)
        free(plan->tables[i]);
}
