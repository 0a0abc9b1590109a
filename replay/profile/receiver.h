/* Turns the bytes that the agent sends into a profile. */
#ifndef SF_REPLAY_PROFILE_RECEIVER_H
#define SF_REPLAY_PROFILE_RECEIVER_H

#include "replay/profile/sample.h"

struct sf_receiver;

/* NULL if memory ran out. */
struct sf_receiver *sf_receiver_create(const struct sf_profile_format *format,
                                       const struct sf_profile_settings *settings);

/* A receiver for the stream of one more JVM, whose samples go to the host's writer. Addresses, ids
 * and totals are each JVM's own. A guest is destroyed before its host, and is not finished. */
struct sf_receiver *sf_receiver_create_guest(struct sf_receiver *host);

void sf_receiver_destroy(struct sf_receiver *receiver);

/* Takes the stream's next bytes, in pieces of any size. Fails if the agent has failed. */
bool sf_receiver_take(struct sf_receiver *receiver, const void *bytes, size_t size,
                      struct sf_error *error);

/* Writes what has come. */
bool sf_receiver_finish(struct sf_receiver *receiver, struct sf_error *error);

struct sf_received {
    struct surefoot_counts counts; /* without those that the agent dropped */
    uint64_t intervals, frames;
    bool has_program_code; /* some sample is not the JVM's own, or its launcher's */
};

const struct sf_received *sf_receiver_totals(const struct sf_receiver *receiver);

#endif
