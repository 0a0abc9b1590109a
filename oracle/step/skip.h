/* Lets a native function run to its end at full speed, by replacing its return address with that
 * of a breakpoint. The shadow stack stays true, since the frames beneath it are left alone. */
#ifndef SF_ORACLE_STEP_SKIP_H
#define SF_ORACLE_STEP_SKIP_H

#include "oracle/step/thread.h"

/* Skips the innermost function that can be, and makes its frame the top one. False if none can. */
bool sf_skip_begin(struct sf_stepped_thread *thread, ucontext_t *context);

bool sf_is_skip_breakpoint(uint64_t pc);

/* Whether the return address can be put back before the function has returned. A link register is
 * saved out of reach. */
bool sf_skip_can_end_early(void);

/* Undoes the replacement. */
void sf_skip_end(struct sf_stepped_thread *thread, ucontext_t *context);

#endif
