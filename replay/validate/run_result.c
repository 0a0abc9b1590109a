#include "replay/validate/run_result.h"

#include "walker/api/base.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MIN_SAMPLES 50
#define SECONDS 60
#define MAX_EXPLANATION 40000

bool sf_has_reached_case(const struct sf_planned_run *run, json_object *output)
{
    if (!run->steps)
        return sf_verdict_total(sf_json_get(sf_json_get(output, "walkers"), "surefoot")) >=
               MIN_SAMPLES;
    json_object *stepped = sf_json_get(output, "stepped");
    for (size_t i = 0; i < sf_json_length(stepped); i++)
        if (sf_regex_matches(run->landmark, sf_json_get_text_or(
                                                json_object_array_get_idx(stepped, i), "code", "")))
            return true;
    return false;
}

static uint64_t count_of(json_object *output, const char *walker, const char *verdict)
{
    return sf_json_get_number(sf_json_get(sf_json_get(output, "walkers"), walker), verdict);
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

static void describe_wrong(json_object *output, const char *walker, char *text, size_t size)
{
    json_object *causes =
        sf_json_get(sf_json_get(sf_json_get(output, "walkers"), walker), "causes");
    json_object *commonest = sf_json_length(causes) ? json_object_array_get_idx(causes, 0) : NULL;
    snprintf(text, size, "%s is wrong in %" PRIu64 " walks, most often in %s: %s", walker,
             count_of(output, walker, "wrong"), sf_json_get_text_or(commonest, "code", "?"),
             sf_json_get_text_or(commonest, "cause", "?"));
}

static void describe_differences(json_object *output, char *text, size_t size)
{
    json_object *listed = sf_json_get(output, "differences");
    json_object *first = sf_json_length(listed) ? json_object_array_get_idx(listed, 0) : NULL;
    snprintf(text, size, "the fast path differs from the reference in %" PRIu64 " walks: %s",
             count_differences(output), sf_json_get_text_or(first, "cause", "?"));
}

/* Runs the workload without our agent. If it fails even so, the JDK is at fault. */
static bool fails_without_probe(const struct sf_validation *validation,
                                const struct sf_planned_run *run)
{
    struct sf_child child = {0};
    sf_add_java(validation, &child, run->flags);
    sf_child_add_words(&child, run->collector ? "-XX:+UnlockExperimentalVMOptions" : "");
    sf_child_add_words(&child, run->collector ? run->collector->flag : "");
    sf_add_workload(validation, &child, run->workload, 2);
    return sf_child_run(&child, validation->folder, run->name, SECONDS) != 0;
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
    if (count_of(output, "surefoot", "wrong")) {
        describe_wrong(output, "surefoot", text, size);
    } else if (count_differences(output)) {
        describe_differences(output, text, size);
    } else if (sf_failing_walks(&validation->options->limits, output, SF_GRADED_GUEST)) {
        describe_wrong(output, "guest", text, size);
        return SF_SUSPECT_GUEST;
    } else if (child->has_hung || trouble) {
        snprintf(text, size, "%s", child->has_hung ? "the JVM hung" : trouble);
        return fails_without_probe(validation, run) ? SF_SUSPECT_JDK : SF_SUSPECT_SUREFOOT;
    } else if (!output) {
        sf_child_last_error(child, text, size);
        return strstr(text, "cannot load the walker") ? SF_SUSPECT_GUEST : SF_SUSPECT_SUREFOOT;
    } else if (!sf_has_reached_case(run, output)) {
        snprintf(text, size, "the case was not reached: %s%s",
                 run->steps ? "no stepped code matches " : "too few samples",
                 run->steps ? run->landmark : "");
    }
    return SF_SUSPECT_SUREFOOT;
}

static void add_output_of(struct sf_json *result, const char *key,
                          const struct sf_validation *validation, const struct sf_planned_run *run,
                          const char *command, uint64_t snapshot)
{
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, command);
    sf_child_add(&child, "--snapshot=%" PRIu64, snapshot);
    sf_child_add(&child, SF_FAILURES_PACK);
    sf_child_run(&child, validation->folder, run->name, SECONDS);
    char *text = sf_read_text(child.folder, "out", MAX_EXPLANATION);
    sf_json_add_text(result, key, text);
    free(text);
}

/* Shows the first wrong walk in the pack, or else its first snapshot. */
static void add_evidence(struct sf_json *result, const struct sf_validation *validation,
                         const struct sf_planned_run *run)
{
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, "check --json " SF_FAILURES_PACK);
    sf_child_run(&child, validation->folder, run->name, SECONDS);
    json_object *checked = sf_child_json(&child);
    json_object *failures = sf_json_get(checked, "failures");
    uint64_t snapshot = sf_json_length(failures)
                            ? sf_json_get_number(json_object_array_get_idx(failures, 0), "snapshot")
                            : 0;
    if (sf_verdict_total(sf_json_get(sf_json_get(checked, "walkers"), "surefoot"))) {
        char replay[PATH_MAX + 128];
        snprintf(replay, sizeof replay, "surefoot check --snapshot %" PRIu64 " '%s/%s'", snapshot,
                 child.folder, SF_FAILURES_PACK);
        sf_json_add_text(result, "replay", replay);
        add_output_of(result, "stacks", validation, run, "check", snapshot);
        add_output_of(result, "explanation", validation, run, "explain", snapshot);
    }
    json_object_put(checked);
}

struct sf_json sf_run_result(struct sf_validation *validation, const struct sf_planned_run *run,
                             const struct sf_child *child, json_object *output)
{
    struct sf_json result = sf_json_object();
    sf_json_add_text(&result, "name", run->name);
    sf_json_add_text(&result, "cases", run->cases);
    sf_json_add_text(&result, "skipped", run->skipped);
    if (run->skipped)
        return result;

    char failure[512] = "";
    enum sf_suspect suspect = find_failure(validation, run, child, output, failure, sizeof failure);
    sf_json_add_text(&result, "failure", failure);
    static const char *const counts[] = {"walkers", "fast_path", "physical_frames",
                                         "steps_not_judged"};
    for (size_t i = 0; i < SF_COUNT_OF(counts); i++)
        sf_json_add(&result, counts[i], sf_json_share(sf_json_get(output, counts[i])));
    if (*failure)
        sf_add_finding(validation, suspect, true, "%s: %s", run->name, failure);
    if (*failure || count_of(output, "surefoot", "incomplete")) {
        sf_json_add_text(&result, "folder", child->folder);
        add_evidence(&result, validation, run);
    } else {
        sf_remove_folder(validation->folder, run->name);
    }
    return result;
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
