/* A walk of all frames, with their names copied out. */
#ifndef SF_AGENT_MIXED_WALK_H
#define SF_AGENT_MIXED_WALK_H

#include "walker/live/agent/pool.h"

/* Signal-safe. Walks the slot's thread into a message in its scratch, which starts as `head`. */
struct sf_message *sf_trace_message_fill(struct sf_walker_slot *slot,
                                         const struct sf_trace_message *head);

#endif
