/* The walkers under test, asked about a thread that is being stepped. One thread at a time may
 * ask, from a signal handler. */
#ifndef SF_ORACLE_STEP_WALKERS_H
#define SF_ORACLE_STEP_WALKERS_H

#include <jvmti.h>
#include <ucontext.h>

#include "oracle/judge/scorecard.h"
#include "walker/api/base.h"

struct sf_step_walks {
    struct sf_account accounts[SF_GRADED_COUNT]; /* valid until the next walk */
    int32_t statuses[SF_GRADED_COUNT];
    size_t count;                 /* the guest is last, and optional */
    enum sf_place place;          /* of the top frame, as Surefoot sees it */
    const char *misdescription;   /* how a frame of Surefoot's differs from its listings; or NULL */
    size_t misdescribed;          /* that frame */
    const char *early_difference; /* from the reference, if the scorecard lists it; or NULL */
};

bool sf_walkers_init(struct sf_error *error);

/* Reads the unwind tables of the libraries that were loaded since the last call. Not for signal
 * handlers. */
void sf_walkers_refresh(void);

/* The rest is safe in a signal handler. */
const struct sf_modules *sf_walkers_modules(void);

/* How much of the stack the accelerated routes are compared with the reference on. */
enum sf_compared_part {
    SF_COMPARE_NOTHING,
    SF_COMPARE_TOP,
    SF_COMPARE_STACK,
};

/* It counts the comparison, but not the verdicts. */
void sf_walkers_ask(const ucontext_t *context, enum sf_compared_part part,
                    struct sf_step_walks *walks);

#endif
