/* Tells how far a profile can be trusted: its samples by outcome, and the CPU time that it lacks.
 */
#ifndef SF_REPLAY_PROFILE_SUMMARY_H
#define SF_REPLAY_PROFILE_SUMMARY_H

#include "replay/profile/receiver.h"
#include "walker/api/live.h"

/* Sums over the JVMs. Zero-initialise one to start. */
struct sf_summary {
    size_t jvms;
    struct surefoot_counts counts;
    uint64_t intervals, dropped_intervals;
    uint64_t before_ns, process_ns, unreached_ns, own_threads_ns;
};

void sf_summary_add(struct sf_summary *summary, const struct sf_received *received,
                    const struct sf_channel *channel);
void sf_summary_print(const struct sf_summary *summary, uint32_t interval_us, FILE *out);

#endif
