/* Steps that wait for their verdict, because JVMTI has not yet listed some of the frames. */
#ifndef SF_STEP_BACKLOG_H
#define SF_STEP_BACKLOG_H

#include "step/shadow.h"
#include "step/walkers.h"

#define SF_BACKLOG_STEPS 16384
#define SF_BACKLOG_CLAIMS (1U << 20)

struct sf_waiting_step {
    uint64_t pc;
    struct sf_account truth; /* with a hole for the unknown frames */
    size_t learned;          /* how many of those had come to light by then */
    struct sf_attempts attempts;
};

struct sf_backlog {
    struct sf_waiting_step steps[SF_BACKLOG_STEPS];
    size_t step_count;
    struct sf_claim claims[SF_BACKLOG_CLAIMS];
    size_t claim_count;
};

/* False if it is full. */
bool sf_backlog_add(struct sf_backlog *backlog, const struct sf_waiting_step *step);

void sf_backlog_clear(struct sf_backlog *backlog);

/* The step's whole truth, given all the frames that were unknown. `claims` needs room for
 * step->truth.count + unknown->count. */
struct sf_account sf_backlog_truth(const struct sf_waiting_step *step,
                                   const struct sf_scopes *unknown, struct sf_claim *claims);

#endif
