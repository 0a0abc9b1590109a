/* Keeps a shadow stack in step with the instructions that really run. The definitions of where a
 * frame begins and ends, which docs/stepping.md gives in words, live here. */
#ifndef SF_ORACLE_STEP_FOLLOW_H
#define SF_ORACLE_STEP_FOLLOW_H

#include "oracle/step/shadow.h"

bool sf_is_continuation_entry(const struct sf_shadow_frame *frame);

/* Each of these returns NULL, or why the truth is lost; the shadow stack is then of no further use.
 */

/* Gives the shadow stack a top frame for code that was already running. */
const char *sf_follow_from(struct sf_shadow *shadow, const struct sf_cpu_state *now);

/* Applies the one instruction that led from one state to the other. */
const char *sf_follow(struct sf_shadow *shadow, const struct sf_cpu_state *from,
                      const struct sf_cpu_state *to);

#endif
