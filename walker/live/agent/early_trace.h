/* Requests and samples that come before the JVM has started and the libraries are converted.
 * The handler copies the stack, and it is walked when it is delivered. */
#ifndef SF_AGENT_EARLY_TRACE_H
#define SF_AGENT_EARLY_TRACE_H

#include "walker/live/agent/pool.h"

/* Signal-safe. An SF_MESSAGE_EARLY in the slot's scratch, or NULL if the stack is unreadable. */
const struct sf_message *sf_early_trace_begin(struct sf_walker_slot *slot,
                                              const struct sf_trace_message *head);

const struct sf_trace_message *sf_early_trace_head(const struct sf_message *message);

/* The message that `head` began, which lasts until the next call; or NULL if the JVM has changed
 * too much since. For one thread at a time. */
struct sf_trace_message *sf_early_trace_finish(const struct sf_message *message);

/* Frees what sf_early_trace_finish() keeps between calls. */
void sf_early_trace_release(void);

#endif
