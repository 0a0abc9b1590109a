/* A walk of all frames, with their names copied out. */
#ifndef SF_AGENT_MIXED_WALK_H
#define SF_AGENT_MIXED_WALK_H

#include "live/agent/pool.h"

/* Signal-safe. Fills `trace` and the `size` bytes that follow it. Returns how many it used. */
size_t sf_mixed_walk(struct sf_seat *seat, const ucontext_t *context, struct surefoot_trace *trace,
                     size_t size);

#endif
