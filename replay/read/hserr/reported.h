#ifndef SF_REPLAY_READ_HSERR_REPORTED_H
#define SF_REPLAY_READ_HSERR_REPORTED_H

#include "replay/read/hserr/binaries.h"

/* Joins a thread's "Native frames:" and "Java frames:" into one stack, with a gap wherever the JVM
 * left frames out, and with inlined frames and native names added. False if memory ran out. */
bool sf_log_reported_stack(const struct sf_log *log, const struct sf_log_binaries *binaries,
                           const struct sf_log_thread *thread, struct sf_stack *stack);

#endif
