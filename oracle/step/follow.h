/* Keeps a shadow stack in step with the instructions that really run. The definitions of where a
 * frame begins and ends, which docs/stepping.md gives in words, live here. */
#ifndef SF_ORACLE_STEP_FOLLOW_H
#define SF_ORACLE_STEP_FOLLOW_H

#include "oracle/step/shadow.h"

/* Each returns NULL, or why the truth is lost; the shadow stack is then of no further use. */

/* Gives the shadow stack a top frame for code that was already running. */
const char *sf_follow_from(struct sf_shadow *shadow, const struct sf_moment *now);

/* Applies the one instruction between two moments. */
const char *sf_follow(struct sf_shadow *shadow, const struct sf_moment *from,
                      const struct sf_moment *to);

#endif
