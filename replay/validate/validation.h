/* One validation of one JDK. Each stage adds its part to a JSON report (docs/validate.md), from
 * which every other form of the report is made. */
#ifndef SF_REPLAY_VALIDATE_VALIDATION_H
#define SF_REPLAY_VALIDATE_VALIDATION_H

#include "replay/validate/child.h"
#include "replay/validate/validate.h"
#include "replay/validate/vm_flags.h"
#include "surefoot.h"

#include <stdio.h>

#define SF_UNLOCK_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions"

struct sf_collector {
    const char *name;
    const char *flag;
};
#define SF_COLLECTOR_COUNT 5
extern const struct sf_collector sf_collectors[SF_COLLECTOR_COUNT];

struct sf_validation {
    const struct sf_validate_options *options;
    const char *folder; /* for the report, and the files of failures */
    char home[PATH_MAX];
    char data[PATH_MAX]; /* the folder of the workloads */
    char primordial_launcher[PATH_MAX];
    char libjvm[PATH_MAX];
    int release;
    bool is_zero;
    bool has_collector[SF_COLLECTOR_COUNT];
    struct sf_vm_flags flags;
    bool skips_agct;
    struct sf_json report;
    struct sf_json findings, abilities;
};

/* Whose fault a finding seems to be. */
enum sf_suspect {
    SF_SUSPECT_JDK,
    SF_SUSPECT_SUREFOOT,
    SF_SUSPECT_GUEST,
};

void sf_add_finding(struct sf_validation *validation, enum sf_suspect suspect, bool is_fatal,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Its text, or NULL. */
const char *sf_first_fatal_finding(json_object *report);

bool sf_has_tool(const struct sf_validation *validation, const char *name);
/* Whether the flags choose a collector that the build does not have. */
bool sf_lacks_collector_of(const struct sf_validation *validation, const char *flags);

/* In hosted.tsv: the first flag of a workload that needs another launcher than `java`, and that of
 * one whose library must be an agent. */
#define SF_PRIMORDIAL_FLAG "--primordial"
#define SF_AGENT_FLAG "-agentlib:workloads"

/* Append to a command line: the launcher with flags, which may be empty; and the arguments that run
 * a workload. */
void sf_add_java(const struct sf_validation *validation, struct sf_child *child, const char *flags);
void sf_add_workload(const struct sf_validation *validation, struct sf_child *child,
                     const char *workload, double seconds);

/* The stages, in order. The first fails if this is no HotSpot JVM, and the second returns false if
 * the walker cannot read it. */
bool sf_identify_jdk(struct sf_validation *validation, const char *home, struct sf_error *error);
bool sf_survey_jdk(struct sf_validation *validation);
bool sf_run_plan(struct sf_validation *validation, struct sf_error *error);
typedef void sf_stage(struct sf_validation *validation);
sf_stage sf_check_staged_process, sf_count_jfr_samples, sf_check_crash_round_trip;
/* Each of the last two keeps one processor busy, so the audit takes another meanwhile. */
void sf_audit_code_caches(struct sf_validation *validation, sf_stage *while_filling,
                          sf_stage *while_checking);
void sf_conclude(struct sf_validation *validation);

/* What differs between two reports, as an array of sentences. */
struct sf_json sf_compare_reports(json_object *baseline, json_object *report);

/* With a baseline, what has not changed is left out. Without the report's `folder`, so are the
 * runs, which the page has in a grid. */
void sf_print_validation(FILE *stream, json_object *report, const char *folder);
void sf_print_conclusion(FILE *stream, json_object *report);
bool sf_write_validation_page(json_object *report, const char *path, struct sf_error *error);

/* Prints the report and writes its files. */
enum sf_result sf_publish_validation(const struct sf_validate_options *options,
                                     json_object *report);

/* Writes report.json, junit.xml and report.html, and says so. */
bool sf_write_validation_files(json_object *report, const char *folder, struct sf_error *error);

/* The guest goes by its symbol. */
const char *sf_walker_title(json_object *report, enum sf_graded walker);
bool sf_is_blamed(json_object *run, enum sf_graded walker);
/* The walkers of a report, with one that fails first and AGCT last. Returns how many there are. */
size_t sf_order_walkers(json_object *report, enum sf_graded walkers[SF_GRADED_COUNT]);

/* `holder` is anything with "walkers": the report, a run's entry, or the output of `verify`. */
json_object *sf_counts_of(json_object *holder, enum sf_graded walker);
uint64_t sf_failing_walks(const struct sf_limits *limits, json_object *holder,
                          enum sf_graded walker);
/* False, with the reason, if the walker never answers or is over its limit for incomplete walks. */
bool sf_answers_enough(const struct sf_validate_options *options, json_object *holder,
                       enum sf_graded walker, struct sf_error *why);

/* For an object that has a count for each verdict: their sum, and one verdict's share of it. */
uint64_t sf_verdict_total(json_object *counts);
double sf_verdict_percent(json_object *counts, const char *verdict);

#endif
