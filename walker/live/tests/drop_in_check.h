/* Judges the drop-in's answers, each at its first try. */
#ifndef SF_TESTS_DROP_IN_CHECK_H
#define SF_TESTS_DROP_IN_CHECK_H

#include "surefoot_agent.h"
#include "walker/live/os.h"

#define CHECKED_DEPTH 256

bool drop_in_check_init(JavaVM *vm, struct sf_error *error);

/* Signal-safe. Asks the drop-in once, about the calling Java thread. An error is a failure. So is,
 * with `compares`, a difference from walks with empty caches. `context` may be NULL. */
void drop_in_check(const ucontext_t *context, struct surefoot_call_frame frames[CHECKED_DEPTH],
                   bool compares);

/* Prints the counts and the first failures, and returns whether there was none. No check may be
 * under way. */
bool drop_in_check_report(void);

#endif
