/* Traces that are asked for in a signal handler, delivered outside it, and counted. */
#ifndef SF_AGENT_REQUESTS_H
#define SF_AGENT_REQUESTS_H

#include "walker/core/walk/describe.h"
#include "walker/live/channel.h"

/* Sends samples, and a copy of each request's trace, to the channel, or with NULL to none. The old
 * one first gets those that are waiting. A signal handler may still be writing to it. */
bool sf_requests_set_channel(struct sf_channel *channel, struct sf_error *error);

/* Signal-safe. A sample for the channel, whose tag is its serial number. */
void sf_requests_sample(const ucontext_t *context, uint32_t intervals, enum sf_detail detail);

/* Delivers what is waiting. Later requests are dropped. */
void sf_requests_close(void);

#endif
