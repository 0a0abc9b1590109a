/* Traces that are asked for in a signal handler, delivered outside it, and counted. */
#ifndef SF_AGENT_REQUESTS_H
#define SF_AGENT_REQUESTS_H

#include "core/walk/describe.h"
#include "live/message.h"

/* Gets every message, where the public receiver gets those of surefoot_request(). */
struct sf_listener {
    void (*take)(const struct sf_message *message);
    void (*flush)(void); /* no more are waiting */
};

/* As surefoot_set_receiver(). */
bool sf_requests_set_listener(const struct sf_listener *listener, struct sf_error *error);

/* Signal-safe. A request of the agent's own sampler, whose tag is its serial number. */
void sf_requests_sample(const ucontext_t *context, uint32_t intervals, enum sf_detail detail);

/* Queues a message for the listener, in order with the traces, if there is room. */
void sf_requests_post(const struct sf_message *message);

/* Delivers what is waiting. Later requests are dropped. */
void sf_requests_close(void);

#endif
