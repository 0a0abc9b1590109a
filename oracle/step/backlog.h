/* Steps that wait for their verdict, because JVMTI has not yet listed some of the frames. */
#ifndef SF_ORACLE_STEP_BACKLOG_H
#define SF_ORACLE_STEP_BACKLOG_H

#include "oracle/judge/coverage.h"
#include "oracle/step/shadow.h"
#include "oracle/step/walkers.h"

#define SF_BACKLOG_STEPS 16384
#define SF_BACKLOG_CLAIMS (1U << 20)
#define SF_STEP_ACCOUNTS (SF_GRADED_COUNT + 1)

struct sf_step {
    uint64_t pc;
    struct sf_account truth; /* with a hole for the unknown frames */
    size_t revealed;         /* how many of those had been revealed by then */
    struct sf_step_walks walks;
    struct sf_routine_coverage *routine; /* where it is counted, or NULL */
    bool is_in[SF_SITUATION_COUNT];
};

struct sf_claim_run {
    const struct sf_claim *claims;
    size_t count;
};

/* One step differs from the next only at the top, so deep stacks share their older frames. */
struct sf_backlog {
    struct sf_waiting_step {
        struct sf_step step; /* its accounts lack their tails */
        struct sf_claim_run tails[SF_STEP_ACCOUNTS];
    } steps[SF_BACKLOG_STEPS];
    size_t step_count;
    struct sf_claim_run whole[SF_STEP_ACCOUNTS]; /* the last that were stored in full */
    struct sf_claim claims[SF_BACKLOG_CLAIMS];
    size_t claim_count;
};

/* Scratch space for all the accounts of one step. */
struct sf_step_claims {
    struct sf_claim of[SF_STEP_ACCOUNTS][SF_MAX_CLAIMS];
};

/* False if it is full. */
bool sf_backlog_add(struct sf_backlog *backlog, const struct sf_step *step);

void sf_backlog_clear(struct sf_backlog *backlog);

/* A step as it was added. If `unknown` is not NULL, it lists all the frames that were unknown, and
 * they take the hole's place in the truth. */
struct sf_step sf_backlog_step(const struct sf_backlog *backlog, size_t index,
                               const struct sf_claim_list *unknown, struct sf_step_claims *scratch);

#endif
