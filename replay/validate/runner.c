/* Runs `surefoot verify` for each run of the plan, several at a time. */
#include "replay/show/message.h"
#include "replay/validate/run_result.h"
#include "replay/validate/settings.h"
#include "replay/validate/shrink.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A run that never executed the code that it is meant to test is repeated, each time for twice as
 * long. */
#define MAX_REPEATS 5
#define MAX_SHRUNK 5
#define CRASH_LOG_HEAD 8192

struct slot {
    size_t run;
    unsigned repeats;
    unsigned crashes;
    bool asked_agct;
};

struct runner {
    struct sf_validation *validation;
    struct sf_plan plan;
    struct sf_json *results; /* by run */
    size_t finished;
    bool has_event_crash;
    struct sf_child children[SF_MAX_VALIDATE_JOBS];
    struct slot slots[SF_MAX_VALIDATE_JOBS];
};

static bool start(struct runner *runner, size_t index)
{
    const struct sf_validation *validation = runner->validation;
    struct slot *slot = &runner->slots[index];
    const struct sf_planned_run *run = &runner->plan.runs.items[slot->run];
    slot->asked_agct = sf_asks_agct(validation, run);
    return sf_start_run(validation, run, slot->repeats, &runner->children[index]);
}

/* Keeps the run's folder, with its hs_err log, under another name, and adds a finding. */
static void note_crash(struct sf_validation *validation, const struct sf_child *child,
                       const char *folder, bool is_fatal, const char *place)
{
    char kept[PATH_MAX + NAME_MAX];
    snprintf(kept, sizeof kept, "%s/%s", validation->folder, folder);
    sf_remove_folder(validation->folder, folder);
    rename(child->folder, kept);
    sf_add_finding(validation, SF_SUSPECT_JDK, is_fatal, "the JVM crashes %s; its log is in %s",
                   place, kept);
}

/* JDK-8173361: a method's class is unloaded while its event waits in the JVM's queue. */
static bool has_crashed_in_event(const struct sf_child *child)
{
    char *log = sf_read_text(child->folder, SF_CRASH_LOG, CRASH_LOG_HEAD);
    bool has_crashed = log && strstr(log, "JvmtiExport::post_compiled_method_load");
    free(log);
    return has_crashed;
}

static bool must_repeat(struct runner *runner, size_t index, json_object *output)
{
    struct sf_validation *validation = runner->validation;
    const struct sf_child *child = &runner->children[index];
    struct slot *slot = &runner->slots[index];
    const char *trouble = sf_json_get_text_or(output, "trouble", "");
    if (slot->asked_agct && strstr(trouble, "crashed inside AsyncGetCallTrace") &&
        !sf_has_wrong_walk(&validation->options->limits, output)) {
        if (!validation->skips_agct)
            note_crash(validation, child, "agct-crash", validation->options->requires_agct,
                       "inside AsyncGetCallTrace");
        validation->skips_agct = true;
        return true;
    }
    if (!sf_has_wrong_walk(&validation->options->limits, output) && has_crashed_in_event(child) &&
        slot->crashes++ < MAX_REPEATS) {
        if (!runner->has_event_crash)
            note_crash(validation, child, "event-crash", false, "as JVMTI reports compiled code");
        runner->has_event_crash = true;
        return true;
    }
    bool is_sound = output && !sf_has_wrong_walk(&validation->options->limits, output) &&
                    (!*trouble || strstr(trouble, "before anything could be judged"));
    return is_sound && !sf_has_reached_case(&runner->plan.runs.items[slot->run], output) &&
           slot->repeats++ < MAX_REPEATS;
}

static void show_progress(const struct runner *runner)
{
    size_t total = runner->plan.runs.count;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%zu of %zu runs\r", runner->finished, total);
    else if (runner->finished % 20 == 0)
        sf_print_message("%zu of %zu runs", runner->finished, total);
}

static void finish(struct runner *runner, size_t index)
{
    const struct sf_child *child = &runner->children[index];
    json_object *output = sf_child_json(child);
    size_t run = runner->slots[index].run;
    if (!sf_is_interrupted() && !(must_repeat(runner, index, output) && start(runner, index))) {
        runner->results[run] =
            sf_run_result(runner->validation, &runner->plan.runs.items[run], child, output);
        runner->finished++;
        show_progress(runner);
    }
    json_object_put(output);
}

static void run_all(struct runner *runner)
{
    size_t jobs = runner->validation->options->jobs;
    for (size_t next = 0;;) {
        size_t idle = 0;
        while (idle < jobs && runner->children[idle].pid)
            idle++;
        if (idle < jobs && next < runner->plan.runs.count && !sf_is_interrupted()) {
            const struct sf_planned_run *run = &runner->plan.runs.items[next];
            runner->slots[idle] = (struct slot){.run = next};
            if (run->skipped || !start(runner, idle)) {
                runner->results[next] =
                    sf_run_result(runner->validation, run, &runner->children[idle], NULL);
                runner->finished++;
            }
            next++;
            continue;
        }
        const struct sf_child *child = sf_child_wait(runner->children, jobs);
        if (!child)
            return;
        finish(runner, (size_t)(child - runner->children));
    }
}

static bool run_plan(struct runner *runner, struct sf_error *error)
{
    struct sf_validation *validation = runner->validation;
    runner->results = calloc(runner->plan.runs.count, sizeof *runner->results);
    if (!runner->results)
        return sf_fail_no_memory(error);
    if (validation->is_zero && validation->release < 17) {
        validation->skips_agct = true;
        sf_add_finding(validation, SF_SUSPECT_JDK, validation->options->requires_agct,
                       "AsyncGetCallTrace aborts Zero before JDK 17, so it was not called");
    }
    run_all(runner);
    struct sf_json runs = sf_json_array();
    for (size_t i = 0, shrunk = 0; i < runner->plan.runs.count; i++) {
        const struct sf_planned_run *run = &runner->plan.runs.items[i];
        if (run->is_drawn && sf_json_get_text(runner->results[i].value, "failure") &&
            shrunk++ < MAX_SHRUNK)
            sf_shrink_run(validation, run, &runner->results[i]);
        sf_json_add(&runs, NULL, runner->results[i]);
    }
    sf_json_add(&validation->report, "unresolved", sf_unresolved_code(runs.value));
    sf_json_add(&validation->report, "runs", runs);
    free(runner->results);
    return true;
}

bool sf_run_plan(struct sf_validation *validation, struct sf_error *error)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return sf_fail_no_memory(error);
    runner->validation = validation;
    bool has_run = sf_plan_init(&runner->plan, validation, error) && run_plan(runner, error);
    sf_remove_folder(validation->folder, SF_ARCHIVE_FOLDER);
    sf_plan_deinit(&runner->plan);
    free(runner);
    return has_run;
}
