/* A burst: a run of single steps on one thread, which goes on while it finds new code. These
 * functions run in the thread's signal handler, and set or clear the trap flag in `context`. */
#ifndef SF_STEP_BURST_H
#define SF_STEP_BURST_H

#include "step/thread.h"

/* Begins on a thread that is suspended, with its stack trace ready. */
void sf_burst_begin_seeded(struct sf_stepped_thread *thread, ucontext_t *context);

/* Begins at the first instruction of a runtime stub, and leaves the stack trace for later. */
void sf_burst_begin_triggered(struct sf_stepped_thread *thread, ucontext_t *context);

/* The instruction after the last step has had `effect`. */
void sf_burst_step(struct sf_stepped_thread *thread, ucontext_t *context, enum sf_effect effect);

void sf_burst_set_trap_flag(ucontext_t *context, bool on);

#endif
