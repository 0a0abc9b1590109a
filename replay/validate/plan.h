/* The runs of a validation: each workload, stepped and sampled, and some under each collector,
 * setting and drawn combination of flags. */
#ifndef SF_REPLAY_VALIDATE_PLAN_H
#define SF_REPLAY_VALIDATE_PLAN_H

#include "replay/validate/validation.h"

#define SF_SETTING_SIZE 1024
#define SF_WORKLOAD_TABLES 2

struct sf_planned_run {
    char name[128];
    const char *workload, *flags, *cases; /* from its table */
    char setting[SF_SETTING_SIZE];        /* more flags; or empty */
    bool is_drawn;                        /* those were drawn from the JVM's table */
    bool steps;
    const char *landmark; /* a regular expression for code that a stepped run must pass through */
    const char *skipped;  /* why it does not apply to this JVM, or NULL */
};

struct sf_plan {
    char *tables[SF_WORKLOAD_TABLES]; /* which the runs point into */
    SF_ARRAY(struct sf_planned_run) runs;
    SF_ARRAY(struct sf_planned_run) for_drawn_flags;
};

/* Deinitialise it whatever the result. */
bool sf_plan_init(struct sf_plan *plan, const struct sf_validation *validation,
                  struct sf_error *error);
void sf_plan_deinit(struct sf_plan *plan);

bool sf_regex_matches(const char *pattern, const char *text);

#endif
