/* The names that the agent has sent, for the samples that give only their keys. */
#ifndef SF_REPLAY_PROFILE_KNOWN_NAMES_H
#define SF_REPLAY_PROFILE_KNOWN_NAMES_H

#include "walker/api/base.h"
#include "walker/api/live.h"

/* Zero-initialise one to start. */
struct sf_known_names {
    struct sf_names_of_epoch {
        uint16_t epoch;
        struct sf_map by_key;
    } epochs[2]; /* a handler may still be writing a sample of the last one */
    struct surefoot_frame frames[SUREFOOT_MAX_FRAMES];
};

void sf_known_names_deinit(struct sf_known_names *known);

/* Gives the whole trace of a settled message. It lasts until the next call, and as long as the
 * message. False if memory ran out. */
bool sf_known_names_expand(struct sf_known_names *known, const struct sf_trace_message *message,
                           struct surefoot_trace *trace);

#endif
