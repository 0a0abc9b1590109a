/* A walk of all frames, with their names copied out. All of it is signal-safe. */
#ifndef SF_AGENT_MIXED_WALK_H
#define SF_AGENT_MIXED_WALK_H

#include "walker/core/walk/describe.h"
#include "walker/live/agent/pool.h"

/* Walks the slot's thread into its `frames`, pruned and with their jmethodIDs. */
struct sf_trace sf_walk_mixed(struct sf_walker_slot *slot, size_t capacity, bool wants_lines);

/* Gives `trace` its end and outcome, when only so many of the walk's frames have found room. */
void sf_conclude_trace(struct surefoot_trace *trace, const struct sf_trace *walk, size_t kept);

/* Names the slot's first `count` frames, in the `size` bytes at trace->frames, and returns how many
 * of those it used. If the text does not fit, `trace` gets fewer frames. */
size_t sf_name_frames(struct sf_walker_slot *slot, size_t count, enum sf_detail detail,
                      struct surefoot_trace *trace, size_t size);

/* Walks and names into the `size` bytes that follow `trace`, and returns how many it used. */
size_t sf_walk_and_name(struct sf_walker_slot *slot, struct surefoot_trace *trace, size_t size);

#endif
