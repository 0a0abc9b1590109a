/* Asks the walkers at a step, and puts their verdicts on the scorecard. Safe in signal handlers,
 * which it serialises. */
#ifndef SF_ORACLE_STEP_GRADING_H
#define SF_ORACLE_STEP_GRADING_H

#include "oracle/step/backlog.h"

struct sf_step_outcome {
    const char *lost; /* why the burst cannot go on, or NULL */
    bool is_new_pc;
};

bool sf_grading_init(struct sf_error *error);

/* While the shadow stack has an unknown frame, the step goes to the backlog. */
struct sf_step_outcome sf_grade_step(const ucontext_t *context, const struct sf_cpu_state *now,
                                     const struct sf_shadow *shadow, struct sf_backlog *backlog);

/* A step at which the truth was lost. It is counted, with no truth to compare against. */
void sf_grade_lost_step(const ucontext_t *context, const char *cause);

/* Empties the backlog. `unknown` is NULL if, for `cause`, those frames will never be known; the
 * others can still show a walk to be wrong. */
void sf_grade_backlog(struct sf_backlog *backlog, const struct sf_claim_list *unknown,
                      const char *cause);

/* How many steps the walkers have been asked about. */
uint64_t sf_graded_steps(void);

/* Sets the breakpoints of triggers.h. The next graded step removes them before any walker reads the
 * code. */
void sf_grading_arm_triggers(void);

#endif
