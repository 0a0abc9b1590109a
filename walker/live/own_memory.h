/* The process's own memory as a view whose reads fail instead of faulting. */
#ifndef SF_LIVE_OWN_MEMORY_H
#define SF_LIVE_OWN_MEMORY_H

#include "surefoot.h"

/* Puts a handler in front of those for SIGSEGV and SIGBUS. It takes the faults of the view's own
 * reads and passes every other on, so call this after the JVM has installed its own. Reads are
 * safe in a signal handler, as long as it leaves those two signals unblocked. */
bool sf_own_memory_open(struct sf_memory *memory, struct sf_error *error);

#endif
