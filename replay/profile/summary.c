#include "replay/profile/summary.h"

#include "walker/api/base.h"

/* Less than this prints as 0.00 s. */
#define LEAST_SHOWN 0.005

static double seconds(uint64_t ns)
{
    return (double)ns / (double)SF_NS_PER_SECOND;
}

static void print_counts(struct surefoot_counts counts, const struct sf_channel *channel, FILE *out)
{
    for (size_t i = 0; i < SUREFOOT_DROP_COUNT; i++) {
        counts.dropped[i] = channel->dropped[i];
        counts.outcomes[SUREFOOT_DROPPED] += counts.dropped[i];
    }
    counts.requests += counts.outcomes[SUREFOOT_DROPPED];
    sf_counts_print(&counts, "samples", out);
}

void sf_profile_print_summary(const struct sf_received *received, const struct sf_channel *channel,
                              uint32_t interval_us, FILE *out)
{
    print_counts(received->counts, channel, out);

    double interval = seconds(interval_us * UINT64_C(1000));
    double sampled = (double)received->intervals * interval;
    double used = seconds(channel->before_ns) + seconds(channel->cpu.process_ns);
    double missing = used > sampled ? used - sampled : 0;
    fprintf(out,
            "surefoot: the samples stand for %.2f s, and the process used %.2f s of CPU time: "
            "%.2f s (%.0f%%) is unaccounted for\n",
            sampled, used, missing, missing > 0 ? 100 * missing / used : 0);
    const struct {
        double time;
        const char *reason;
    } causes[] = {
        {seconds(channel->cpu.unreached_ns), "in threads that blocked the sampling signal"},
        {(double)channel->dropped_intervals * interval, "in the samples that were dropped"},
        {seconds(channel->cpu.own_threads_ns), "in Surefoot's own threads"},
        {seconds(channel->before_ns), "before the JVM loaded the agent"},
        {missing,
         "between samples: by chance, or in threads that ended before a clock reached them"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(causes); i++) {
        double time = causes[i].time < missing ? causes[i].time : missing;
        if (time >= LEAST_SHOWN)
            fprintf(out, "%10.2f s not sampled: %s\n", time, causes[i].reason);
        missing -= time;
    }
}
