/* The probe's view of its own process. Stepping walks at every instruction, which leaves no time
 * for the system calls of the agent's view, and it wraps the JVM's fault handlers in any case. */
#ifndef SF_ORACLE_STEP_GUARDED_MEMORY_H
#define SF_ORACLE_STEP_GUARDED_MEMORY_H

#include "surefoot.h"

#include <ucontext.h>

/* It may be used once the stepper's signal handlers are installed. */
extern const struct sf_memory sf_guarded_memory;

/* For a fault: if it is one of that view's reads, makes the read fail and returns true. */
bool sf_guarded_memory_recover(ucontext_t *context);

#endif
