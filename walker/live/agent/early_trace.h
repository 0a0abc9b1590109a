/* Requests that come before the libraries are converted, in the agent's first tenths of a second.
 * The handler copies the stack, and it is walked when it is delivered. */
#ifndef SF_AGENT_EARLY_TRACE_H
#define SF_AGENT_EARLY_TRACE_H

#include "live/agent/pool.h"

/* Signal-safe. An SF_MESSAGE_EARLY in the seat's scratch, or NULL if the stack is too large. */
const struct sf_message *sf_early_trace_begin(struct sf_seat *seat, const struct sf_thread *thread,
                                              const struct sf_trace_message *head);

/* The message that `head` began, which lasts until the next call; or NULL if the JVM has changed
 * too much since. For one thread at a time. */
struct sf_message *sf_early_trace_finish(const struct sf_message *message);

/* Frees what sf_early_trace_finish() keeps between calls. */
void sf_early_trace_release(void);

#endif
