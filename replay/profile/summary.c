#include "replay/profile/summary.h"

#include "walker/api/base.h"

/* Less than this prints as 0.00 s. */
#define LEAST_SHOWN 0.005

static double seconds(uint64_t ns)
{
    return (double)ns / (double)SF_NS_PER_SECOND;
}

static void add_counts(uint64_t *sums, const uint64_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += counts[i];
}

void sf_summary_add(struct sf_summary *summary, const struct sf_received *received,
                    const struct sf_channel *channel)
{
    struct surefoot_counts *counts = &summary->counts;
    counts->requests += received->counts.requests;
    add_counts(counts->outcomes, received->counts.outcomes, SF_COUNT_OF(counts->outcomes));
    add_counts(counts->incomplete, received->counts.incomplete, SF_COUNT_OF(counts->incomplete));
    for (size_t i = 0; i < SUREFOOT_DROP_COUNT; i++) {
        uint64_t dropped = channel->dropped[i];
        counts->dropped[i] += dropped;
        counts->outcomes[SUREFOOT_DROPPED] += dropped;
        counts->requests += dropped;
    }
    summary->intervals += received->intervals;
    summary->dropped_intervals += channel->dropped_intervals;
    summary->before_ns += channel->before_ns;
    summary->process_ns += channel->cpu.process_ns;
    summary->unreached_ns += channel->cpu.unreached_ns;
    summary->own_threads_ns += channel->cpu.own_threads_ns;
    summary->jvms++;
}

void sf_summary_print(const struct sf_summary *summary, uint32_t interval_us, FILE *out)
{
    if (summary->jvms > 1)
        fprintf(out, "surefoot: the profile is of %zu JVMs together\n", summary->jvms);
    sf_counts_print(&summary->counts, "samples", out);
    if (summary->intervals == 0)
        fputs("surefoot: the profile is empty: no thread was sampled while it used the CPU\n", out);

    double interval = seconds(interval_us * UINT64_C(1000));
    double sampled = (double)summary->intervals * interval;
    double used = seconds(summary->before_ns) + seconds(summary->process_ns);
    double missing = used > sampled ? used - sampled : 0;
    fprintf(out,
            "surefoot: the samples stand for %.2f s, and the %s used %.2f s of CPU time: "
            "%.2f s (%.0f%%) is unaccounted for\n",
            sampled, summary->jvms > 1 ? "processes" : "process", used, missing,
            missing > 0 ? 100 * missing / used : 0);
    const struct {
        double time;
        const char *reason;
    } causes[] = {
        {seconds(summary->unreached_ns), "in threads that blocked the sampling signal"},
        {(double)summary->dropped_intervals * interval, "in the samples that were dropped"},
        {seconds(summary->own_threads_ns), "in Surefoot's own threads"},
        {seconds(summary->before_ns), "before the JVM loaded the agent"},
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
