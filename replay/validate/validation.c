#include "replay/validate/validation.h"

#include "replay/check/score_report.h"
#include "replay/validate/run_result.h"
#include "walker/api/base.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* Above this share of incomplete walks, a validation fails. */
#define MAX_INCOMPLETE_PERCENT 0.1

void sf_add_finding(struct sf_validation *validation, enum sf_suspect suspect, bool is_fatal,
                    const char *format, ...)
{
    static const char *const suspects[] = {"jdk", "surefoot", "guest"};
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct sf_json finding = sf_json_object();
    sf_json_add_text(&finding, "suspect", suspects[suspect]);
    sf_json_add_flag(&finding, "fatal", is_fatal);
    sf_json_add_text(&finding, "text", text);
    sf_json_add(&validation->findings, NULL, finding);
}

const char *sf_first_fatal_finding(json_object *report)
{
    json_object *findings = sf_json_get(report, "findings");
    for (size_t i = 0; i < sf_json_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        if (json_object_get_boolean(sf_json_get(finding, "fatal")))
            return sf_json_get_text(finding, "text");
    }
    return NULL;
}

bool sf_has_tool(const struct sf_validation *validation, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/bin/%s", validation->home, name);
    return access(path, X_OK) == 0;
}

bool sf_lacks_collector_of(const struct sf_validation *validation, const char *flags)
{
    for (size_t i = 0; i < SF_COLLECTOR_COUNT; i++)
        if (strstr(flags, sf_collectors[i].flag) && !validation->has_collector[i])
            return true;
    return false;
}

static bool take_flag(const char **flags, const char *flag)
{
    bool is_first = strncmp(*flags, flag, strlen(flag)) == 0;
    *flags += is_first ? strlen(flag) : 0;
    return is_first;
}

void sf_add_java(const struct sf_validation *validation, struct sf_child *child, const char *flags)
{
    if (take_flag(&flags, SF_PRIMORDIAL_FLAG)) {
        sf_child_add(child, "%s", validation->primordial_launcher);
        sf_child_add(child, "--libjvm=%s", validation->libjvm);
    } else {
        sf_child_add(child, "%s/bin/java", validation->home);
    }
    if (take_flag(&flags, SF_AGENT_FLAG))
        sf_child_add(child, "-agentpath:%s/libworkloads.so", validation->data);
    sf_child_add_words(child, flags);
}

void sf_add_workload(const struct sf_validation *validation, struct sf_child *child,
                     const char *workload, double seconds)
{
    sf_child_add(child, "-jar");
    sf_child_add(child, "%s/workloads.jar", validation->data);
    sf_child_add(child, "%s", workload);
    sf_child_add(child, "%.2f", seconds);
}

json_object *sf_counts_of(json_object *holder, enum sf_graded walker)
{
    return sf_json_get(sf_json_get(holder, "walkers"), sf_graded_name(walker));
}

const char *sf_walker_title(json_object *report, enum sf_graded walker)
{
    return walker == SF_GRADED_GUEST ? sf_json_get_text_or(report, "guest", "guest")
                                     : sf_graded_name(walker);
}

bool sf_is_blamed(json_object *run, enum sf_graded walker)
{
    json_object *names = sf_json_get(run, "failing_walkers");
    for (size_t i = 0; i < sf_json_length(names); i++)
        if (strcmp(json_object_get_string(json_object_array_get_idx(names, i)),
                   sf_graded_name(walker)) == 0)
            return true;
    return false;
}

size_t sf_order_walkers(json_object *report, enum sf_graded walkers[SF_GRADED_COUNT])
{
    json_object *runs = sf_json_get(report, "runs");
    bool ours_fails = false, guest_fails = false;
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        ours_fails |= sf_is_blamed(json_object_array_get_idx(runs, i), SF_GRADED_SUREFOOT);
        guest_fails |= sf_is_blamed(json_object_array_get_idx(runs, i), SF_GRADED_GUEST);
    }
    bool guest_leads = guest_fails && !ours_fails;
    size_t count = 0;
    if (guest_leads)
        walkers[count++] = SF_GRADED_GUEST;
    walkers[count++] = SF_GRADED_SUREFOOT;
    if (!guest_leads && sf_counts_of(report, SF_GRADED_GUEST))
        walkers[count++] = SF_GRADED_GUEST;
    walkers[count++] = SF_GRADED_AGCT;
    return count;
}

uint64_t sf_failing_walks(const struct sf_limits *limits, json_object *holder,
                          enum sf_graded walker)
{
    uint64_t count = 0;
    for (enum sf_rank rank = sf_worst_allowed(limits, walker) + 1; rank < SF_RANK_COUNT; rank++)
        count += sf_json_count(sf_counts_of(holder, walker), rank);
    return count;
}

bool sf_answers_enough(const struct sf_validate_options *options, json_object *holder,
                       enum sf_graded walker, struct sf_error *why)
{
    json_object *json = sf_counts_of(holder, walker);
    struct sf_answer_counts counts = {sf_verdict_total(json),
                                      sf_json_get_number(json, "incomplete"),
                                      sf_json_get_number(json, "answered")};
    struct sf_limits limits = options->limits;
    if (walker == SF_GRADED_SUREFOOT && (options->walker || !limits.has_max_incomplete))
        limits = (struct sf_limits){.has_max_incomplete = true,
                                    .max_incomplete = MAX_INCOMPLETE_PERCENT};
    return sf_ever_answers(walker, counts, why) && sf_is_within_limit(&limits, walker, counts, why);
}

uint64_t sf_verdict_total(json_object *counts)
{
    uint64_t total = 0;
    for (enum sf_verdict verdict = 0; verdict < SF_VERDICT_COUNT; verdict++)
        total += sf_json_get_number(counts, sf_verdict_name(verdict));
    return total;
}

/* Adds to `sums` the sum of one number over all runs. `path` is a JSON pointer to its object. */
static void add_sum(struct sf_json *sums, json_object *runs, const char *path, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        json_object *counts = NULL;
        if (json_pointer_get(json_object_array_get_idx(runs, i), path, &counts) == 0)
            sum += sf_json_get_number(counts, key);
    }
    sf_json_add_number(sums, key, true, (int64_t)sum);
}

static struct sf_json sum_pair(json_object *runs, const char *path, const char *first,
                               const char *second)
{
    struct sf_json sums = sf_json_object();
    add_sum(&sums, runs, path, first);
    add_sum(&sums, runs, path, second);
    return sums;
}

static struct sf_json sum_over_runs(json_object *runs, enum sf_graded walker)
{
    char path[64];
    snprintf(path, sizeof path, "/walkers/%s", sf_graded_name(walker));
    uint64_t counts[SF_RANK_COUNT] = {0};
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        json_object *run = json_object_array_get_idx(runs, i);
        if (walker == SF_GRADED_AGCT && !json_object_get_boolean(sf_json_get(run, "asked_agct")))
            continue;
        for (enum sf_rank rank = 0; rank < SF_RANK_COUNT; rank++)
            counts[rank] += sf_json_count(sf_counts_of(run, walker), rank);
    }
    struct sf_json sums = sf_counts_json(counts);
    add_sum(&sums, runs, path, "answered");
    return sums;
}

double sf_verdict_percent(json_object *counts, const char *verdict)
{
    return sf_percent(sf_json_get_number(counts, verdict), sf_verdict_total(counts));
}

static void judge_rates(struct sf_validation *validation)
{
    json_object *report = validation->report.value;
    struct sf_error why;
    if (!sf_answers_enough(validation->options, report, SF_GRADED_SUREFOOT, &why))
        sf_add_finding(validation, SF_SUSPECT_SUREFOOT, true, "%s", why.message);
    if (!sf_answers_enough(validation->options, report, SF_GRADED_GUEST, &why))
        sf_add_finding(validation, SF_SUSPECT_GUEST, true, "%s: %s",
                       sf_walker_title(report, SF_GRADED_GUEST), why.message);
    /* Every JDK's AGCT fails at many instructions. One that never succeeds is broken. */
    json_object *agct = sf_counts_of(report, SF_GRADED_AGCT);
    if (!validation->skips_agct && sf_verdict_total(agct) && !sf_json_get_number(agct, "exact"))
        sf_add_finding(validation, SF_SUSPECT_JDK, validation->options->requires_agct,
                       "AsyncGetCallTrace never gives a true stack");
}

void sf_conclude(struct sf_validation *validation)
{
    json_object *runs = sf_json_get(validation->report.value, "runs");
    struct sf_json walkers = sf_json_object();
    sf_json_add(&walkers, "surefoot", sum_over_runs(runs, SF_GRADED_SUREFOOT));
    sf_json_add(&walkers, "agct", sum_over_runs(runs, SF_GRADED_AGCT));
    if (validation->options->walker)
        sf_json_add(&walkers, "guest", sum_over_runs(runs, SF_GRADED_GUEST));
    sf_json_add(&validation->report, "walkers", walkers);
    judge_rates(validation);
    for (size_t i = 0; i < sf_json_length(runs) && !sf_is_interrupted(); i++)
        sf_settle_run(validation, json_object_array_get_idx(runs, i));
    sf_json_add(&validation->report, "fast_path",
                sum_pair(runs, "/fast_path", "compared", "differ"));
    sf_json_add(&validation->report, "physical_frames",
                sum_pair(runs, "/physical_frames", "walked", "compared"));
    add_sum(&validation->report, runs, "", "steps_not_judged");

    sf_json_add(&validation->report, "abilities", sf_json_share(validation->abilities.value));
    sf_json_add(&validation->report, "findings", sf_json_share(validation->findings.value));
    sf_json_add_flag(&validation->report, "passed",
                     !validation->findings.failed && !validation->abilities.failed &&
                         !sf_first_fatal_finding(validation->report.value));
}
