/* A burst: a run of single steps on one thread, which goes on while it finds new code. These
 * functions run in the thread's signal handler, and leave it in the state STEPPING if it is to take
 * another step. */
#ifndef SF_ORACLE_STEP_BURST_H
#define SF_ORACLE_STEP_BURST_H

#include "oracle/step/thread.h"

/* Begins on a suspended thread, with the shadow stack seeded from JVMTI's stack trace. */
void sf_burst_begin_seeded(struct sf_stepped_thread *thread, ucontext_t *context);

/* Begins at the first instruction of a runtime stub, and leaves the stack trace for later. */
void sf_burst_begin_triggered(struct sf_stepped_thread *thread, ucontext_t *context);

/* The next instruction has run. `effect`, unless it is NONE, replaces the effect that was decoded
 * from it. */
void sf_burst_step(struct sf_stepped_thread *thread, ucontext_t *context,
                   enum sf_step_effect effect);

/* Steps that are still in the backlog are judged on what is known, with `cause` as the reason. */
void sf_burst_end(struct sf_stepped_thread *thread, const char *cause);

#endif
