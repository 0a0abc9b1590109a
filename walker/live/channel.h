/* The memory that the agent shares with `surefoot profile`. A signal handler puts its sample
 * straight into it, so that the sample outlives the JVM, and the JVM never waits for the command.
 * The command trusts none of it. */
#ifndef SF_LIVE_CHANNEL_H
#define SF_LIVE_CHANNEL_H

#include "walker/live/cpu_account.h"
#include "walker/live/queue.h"

struct sf_channel {
    _Atomic bool has_ended;     /* the agent has stopped in good order */
    _Atomic uint64_t before_ns; /* CPU time that a new JVM used before it loaded the agent */
    _Atomic uint64_t dropped[SUREFOOT_DROP_COUNT];
    _Atomic uint64_t dropped_intervals;
    struct sf_cpu_account cpu;
    struct sf_queue queue;
};

#endif
