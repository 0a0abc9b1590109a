/* A walk of all frames, with their names copied out. */
#ifndef SF_AGENT_MIXED_WALK_H
#define SF_AGENT_MIXED_WALK_H

#include "live/agent/pool.h"

/* Signal-safe. */
struct sf_thread sf_interrupted_thread(const struct sf_seat *seat, const ucontext_t *context);

/* Signal-safe. Walks into a message in the seat's scratch, which starts as a copy of `head`. */
struct sf_message *sf_trace_message_fill(struct sf_seat *seat, const struct sf_thread *thread,
                                         const struct sf_trace_message *head);

#endif
