#include "replay/validate/run_result.h"

#include "replay/check/score_report.h"
#include "replay/validate/evidence.h"
#include "walker/api/base.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MIN_SAMPLES 50

static uint64_t judged_at_landmark(const struct sf_planned_run *run, json_object *output)
{
    uint64_t steps = 0;
    json_object *stepped = sf_json_get(output, "stepped");
    for (size_t i = 0; i < sf_json_length(stepped); i++) {
        json_object *routine = json_object_array_get_idx(stepped, i);
        if (sf_regex_matches(run->landmark, sf_json_get_text_or(routine, "code", "")))
            steps += sf_json_get_number(routine, "judged");
    }
    return steps + sf_json_get_number(sf_json_get(output, "judged_in"), run->landmark);
}

bool sf_has_reached_case(const struct sf_planned_run *run, json_object *output)
{
    if (run->steps)
        return judged_at_landmark(run, output) > 0;
    json_object *counts = sf_counts_of(output, SF_GRADED_SUREFOOT);
    uint64_t samples = sf_verdict_total(counts);
    return samples >= MIN_SAMPLES && samples > sf_json_get_number(counts, "unjudged");
}

static uint64_t count_differences(json_object *output)
{
    return sf_json_get_number(sf_json_get(output, "fast_path"), "differ");
}

bool sf_has_wrong_walk(const struct sf_limits *limits, json_object *output)
{
    return sf_failing_walks(limits, output, SF_GRADED_SUREFOOT) ||
           sf_failing_walks(limits, output, SF_GRADED_GUEST) || count_differences(output);
}

/* Causes are listed worst and commonest first. */
static void describe_wrong(const struct sf_validation *validation, json_object *output,
                           enum sf_graded walker, char *text, size_t size)
{
    json_object *counts = sf_counts_of(output, walker), *causes = sf_json_get(counts, "causes");
    json_object *first = sf_json_length(causes) ? json_object_array_get_idx(causes, 0) : NULL;
    snprintf(text, size,
             "%s is wrong in %" PRIu64 " walks (%" PRIu64 " with a false frame, %" PRIu64
             " with a missing one), at worst in %s: %s",
             sf_walker_title(validation->report.value, walker), sf_json_get_number(counts, "wrong"),
             sf_json_count(counts, SF_RANK_FALSE_FRAME),
             sf_json_count(counts, SF_RANK_MISSING_FRAME), sf_json_get_text_or(first, "code", "?"),
             sf_json_get_text_or(first, "cause", "?"));
}

static void describe_differences(json_object *output, char *text, size_t size)
{
    json_object *listed = sf_json_get(output, "differences");
    json_object *first = sf_json_length(listed) ? json_object_array_get_idx(listed, 0) : NULL;
    snprintf(text, size, "the fast path differs from the reference in %" PRIu64 " walks: %s",
             count_differences(output), sf_json_get_text_or(first, "cause", "?"));
}

/* Leaves `text` empty if the run has passed. */
static enum sf_suspect find_failure(const struct sf_validation *validation,
                                    const struct sf_planned_run *run, const struct sf_child *child,
                                    json_object *output, char *text, size_t size)
{
    const char *trouble = sf_json_get_text(output, "trouble");
    if (trouble && strstr(trouble, "crashed inside") &&
        !sf_has_wrong_walk(&validation->options->limits, output)) {
        snprintf(text, size, "%s", trouble);
        return SF_SUSPECT_GUEST;
    }
    if (sf_failing_walks(&validation->options->limits, output, SF_GRADED_SUREFOOT)) {
        describe_wrong(validation, output, SF_GRADED_SUREFOOT, text, size);
    } else if (count_differences(output)) {
        describe_differences(output, text, size);
    } else if (sf_failing_walks(&validation->options->limits, output, SF_GRADED_GUEST)) {
        describe_wrong(validation, output, SF_GRADED_GUEST, text, size);
        return SF_SUSPECT_GUEST;
    } else if (child->has_hung || trouble) {
        snprintf(text, size, "%s", child->has_hung ? "the JVM hung" : trouble);
        return sf_fails_without_probe(validation, run) ? SF_SUSPECT_JDK : SF_SUSPECT_SUREFOOT;
    } else if (!output) {
        sf_child_last_error(child, text, size);
        if (strstr(text, "cannot load the walker"))
            return SF_SUSPECT_GUEST;
        return sf_fails_without_probe(validation, run) ? SF_SUSPECT_JDK : SF_SUSPECT_SUREFOOT;
    } else if (!sf_has_reached_case(run, output)) {
        snprintf(text, size, "the case was not reached: %s%s",
                 run->steps ? "no step was judged in " : "too few samples, or none judged",
                 run->steps ? run->landmark : "");
    }
    return SF_SUSPECT_SUREFOOT;
}

struct sf_json sf_run_result(struct sf_validation *validation, const struct sf_planned_run *run,
                             const struct sf_child *child, json_object *output)
{
    struct sf_json result = sf_json_object();
    sf_json_add_text(&result, "name", run->name);
    sf_json_add_text(&result, "cases", run->cases);
    sf_json_add_text(&result, "flags", run->setting);
    sf_json_add_flag(&result, "asked_agct", sf_asks_agct(validation, run));
    sf_json_add_text(&result, "skipped", run->skipped);
    if (run->skipped)
        return result;

    char failure[512] = "";
    enum sf_suspect suspect = find_failure(validation, run, child, output, failure, sizeof failure);
    if (run->is_drawn && *failure && suspect == SF_SUSPECT_JDK) {
        sf_json_add_text(&result, "skipped",
                         "the JVM refuses these flags, or fails with them alone");
        sf_remove_folder(validation->folder, run->name);
        return result;
    }
    sf_json_add_text(&result, "failure", failure);
    static const char *const counts[] = {"walkers", "fast_path", "physical_frames",
                                         "steps_not_judged"};
    for (size_t i = 0; i < SF_COUNT_OF(counts); i++)
        sf_json_add(&result, counts[i], sf_json_share(sf_json_get(output, counts[i])));
    sf_json_add_text(&result, "landmark", run->steps ? run->landmark : NULL);
    sf_json_add_number(&result, "judged_at_landmark", run->steps,
                       run->steps ? (int64_t)judged_at_landmark(run, output) : 0);
    if (*failure)
        sf_add_finding(validation, suspect, true, "%s: %s", run->name, failure);
    sf_json_add_text(&result, "folder", child->folder);

    struct sf_json blamed = sf_json_array();
    const struct sf_limits *limits = &validation->options->limits;
    if (sf_failing_walks(limits, output, SF_GRADED_SUREFOOT) || count_differences(output))
        sf_json_add_text(&blamed, NULL, sf_graded_name(SF_GRADED_SUREFOOT));
    if (sf_failing_walks(limits, output, SF_GRADED_GUEST) || suspect == SF_SUSPECT_GUEST)
        sf_json_add_text(&blamed, NULL, sf_graded_name(SF_GRADED_GUEST));
    sf_json_add(&result, "failing_walkers", blamed);
    return result;
}

/* A limit holds for all runs together. Once it is passed, those runs fail that pass it alone. */
static bool blame_for_incomplete_walks(const struct sf_validation *validation, json_object *run,
                                       enum sf_graded walker)
{
    struct sf_error why;
    if (sf_answers_enough(validation->options, validation->report.value, walker, &why) ||
        sf_answers_enough(validation->options, run, walker, &why))
        return false;
    if (!sf_is_blamed(run, walker))
        sf_json_add_text(&(struct sf_json){sf_json_get(run, "failing_walkers"), false}, NULL,
                         sf_graded_name(walker));
    if (!sf_json_get_text(run, "failure"))
        sf_json_add_text(&(struct sf_json){run, false}, "failure", why.message);
    return true;
}

void sf_settle_run(const struct sf_validation *validation, json_object *run)
{
    static const enum sf_graded walkers[] = {SF_GRADED_SUREFOOT, SF_GRADED_GUEST};
    if (!sf_json_get_text(run, "folder"))
        return;
    for (size_t i = 0; i < SF_COUNT_OF(walkers); i++)
        if (sf_is_blamed(run, walkers[i]))
            sf_add_evidence(validation, run, walkers[i],
                            sf_worst_allowed(&validation->options->limits, walkers[i]) + 1,
                            SF_RANK_FALSE_FRAME);
    for (size_t i = 0; i < SF_COUNT_OF(walkers); i++)
        if (blame_for_incomplete_walks(validation, run, walkers[i]))
            sf_add_evidence(validation, run, walkers[i], SF_RANK_INCOMPLETE, SF_RANK_INCOMPLETE);
    if (sf_json_get_text(run, "failure"))
        return;
    if (sf_json_get_number(sf_counts_of(run, SF_GRADED_SUREFOOT), "incomplete")) {
        sf_add_evidence(validation, run, SF_GRADED_SUREFOOT, SF_RANK_INCOMPLETE,
                        SF_RANK_INCOMPLETE);
        return;
    }
    sf_remove_folder(validation->folder, sf_json_get_text(run, "name"));
    json_object_object_del(run, "folder");
}

struct sf_json sf_unresolved_code(json_object *results)
{
    struct sf_json counts = sf_json_object();
    for (size_t i = 0; i < sf_json_length(results); i++) {
        json_object *walkers = sf_json_get(json_object_array_get_idx(results, i), "walkers");
        json_object *causes = sf_json_get(sf_json_get(walkers, "surefoot"), "causes");
        for (size_t j = 0; j < sf_json_length(causes); j++) {
            json_object *cause = json_object_array_get_idx(causes, j);
            const char *code = sf_json_get_text_or(cause, "code", "?");
            if (strstr(sf_json_get_text_or(cause, "cause", ""), sf_end_name(SF_END_NO_UNWIND_RULE)))
                sf_json_add_number(&counts, code, true,
                                   (int64_t)(sf_json_get_number(counts.value, code) +
                                             sf_json_get_number(cause, "count")));
        }
    }
    return counts;
}
