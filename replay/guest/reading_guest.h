/* Runs an sf_guest_walker, which reads through a callback, in a fork of this process. */
#ifndef SF_REPLAY_GUEST_READING_GUEST_H
#define SF_REPLAY_GUEST_READING_GUEST_H

#include "corpus/pack/reader.h"
#include "replay/guest/host/protocol.h"
#include "replay/guest/process.h"

struct sf_reading_guest {
    sf_guest_walker *walk;
    struct sf_pack *pack;
    struct sf_walk_report *report; /* in memory that the child shares */
    int output;                    /* for what the guest prints; or SF_INHERIT */
};

bool sf_reading_guest_start(const struct sf_reading_guest *guest, struct sf_guest_process *child,
                            struct sf_error *error);

#endif
