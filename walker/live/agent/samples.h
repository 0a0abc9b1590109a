/* The traces that go to `surefoot profile`. */
#ifndef SF_AGENT_SAMPLES_H
#define SF_AGENT_SAMPLES_H

#include "walker/core/walk/describe.h"
#include "walker/live/channel.h"

/* Sends them to the channel, or with NULL to none. A signal handler may still be writing to the old
 * one. */
void sf_samples_set_channel(struct sf_channel *replacement);

/* Signal-safe. Whether there is a channel. */
bool sf_samples_are_wanted(void);

/* Signal-safe. A sample of the calling thread, whose tag is its serial number. */
void sf_samples_take(const ucontext_t *context, uint32_t intervals, enum sf_detail detail);

/* For a task of the pool. Sends a copy of an embedder's trace. False if there is no channel. */
bool sf_samples_add_request(const struct sf_message *message);

#endif
