/* Triggers: breakpoints at the entries of the JVM's runtime and intrinsic stubs, so that a burst
 * can begin at one that runs too seldom to be met by chance. */
#ifndef SF_ORACLE_STEP_TRIGGERS_H
#define SF_ORACLE_STEP_TRIGGERS_H

#include "oracle/step/shadow.h"

/* These two must not run at the same time. Both are safe in a signal handler. */
void sf_triggers_arm(void);
void sf_triggers_disarm(void);

/* If `pc` is a trigger, removes its breakpoint so that the instruction there can run. A trigger
 * fires only a few times. Safe in a signal handler. */
bool sf_trigger_fire(uint64_t pc);

/* Lets the trigger at `pc` fire once more, because its last firing found new code or went unused.
 */
void sf_trigger_refund(uint64_t pc);

/* Starts a shadow stack at the entry of a stub, above unknown frames. False unless compiled code
 * has called the stub, or it deoptimises. */
bool sf_trigger_shadow(struct sf_shadow *shadow, const struct sf_cpu_state *now);

#endif
