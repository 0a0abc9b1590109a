/* Lets a native function run to its end at full speed, by replacing its return address with that
 * of a breakpoint. The shadow stack stays true, since the frames beneath it are left alone. */
#ifndef SF_STEP_SKIP_H
#define SF_STEP_SKIP_H

#include "step/thread.h"

/* Skips the innermost function that can be, and makes its frame the top one. False if none can. */
bool sf_skip_begin(struct sf_stepped_thread *thread);

bool sf_is_skip_breakpoint(uint64_t pc);

/* Undoes the replacement, whether or not the function has returned. */
void sf_skip_end(struct sf_stepped_thread *thread, ucontext_t *context);

#endif
