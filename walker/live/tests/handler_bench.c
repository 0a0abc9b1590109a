/* Times the signal handlers that profilers have installed, for ci/bench. Its option is INTERVAL_US.
 *
 * The profilers must have intervals so long that their own clocks are all but silent. Each tick of
 * this agent's goes to one of their handlers, in turn, which so finds the processor's caches as the
 * program left them. */
#include "walker/core/base/array.h"
#include "walker/image/sort.h"
#include "walker/live/sampler/sampler.h"
#include "walker/live/tests/test_agent.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_SAMPLES (1U << 16)
/* A handler that took longer was preempted. */
#define LONGEST_NS SF_NS_PER_MS

enum thread_kind {
    JAVA_THREADS,
    OTHER_THREADS,
    THREAD_KINDS,
};

static struct profiler {
    const char *name;
    int signal;
    struct sigaction action;
    struct series {
        _Atomic size_t count;
        uint64_t times[MAX_SAMPLES];
    } series[THREAD_KINDS];
} profilers[] = {{.name = "surefoot profile", .signal = SIGURG},
                 {.name = "SIGPROF's handler", .signal = SIGPROF}};

static uint64_t interval_us;

static void on_tick(const ucontext_t *context, uint32_t intervals)
{
    static SF_HANDLER_LOCAL unsigned turn;
    (void)intervals;
    struct profiler *profiler = &profilers[turn++ % SF_COUNT_OF(profilers)];
    struct series *series = &profiler->series[test_env() ? JAVA_THREADS : OTHER_THREADS];
    siginfo_t info = {.si_signo = profiler->signal, .si_code = POLL_IN}; /* as from perf_event */
    if (!(profiler->action.sa_flags & SA_SIGINFO))
        return;
    uint64_t start = sf_os_now_ns();
    profiler->action.sa_sigaction(profiler->signal, &info, (void *)context);
    uint64_t time = sf_os_now_ns() - start;
    if (time < LONGEST_NS)
        series->times[series->count++ % MAX_SAMPLES] = time;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other agents split their options */
bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    (void)vm;
    (void)error;
    interval_us = strtoull(options, NULL, 10);
    return true;
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    (void)jvmti;
    for (size_t i = 0; i < SF_COUNT_OF(profilers); i++)
        sigaction(profilers[i].signal, NULL, &profilers[i].action);
    return sf_sampler_start(interval_us * 1000, on_tick, NULL, error);
}

struct summary {
    size_t count;
    double median, mean, tail;
};

static struct summary summarise(struct series *series)
{
    struct summary summary = {.count = series->count < MAX_SAMPLES ? series->count : MAX_SAMPLES};
    size_t middle = summary.count / 2;
    size_t late = summary.count * 99 / 100;
    qsort(series->times, summary.count, sizeof *series->times, sf_compare_first_words);
    for (size_t i = 0; i < summary.count; i++)
        summary.mean += (double)series->times[i] / 1000 / (double)summary.count;
    summary.median = (double)series->times[middle] / 1000;
    summary.tail = (double)series->times[late] / 1000;
    return summary;
}

bool test_end(void)
{
    static const char *const kinds[] = {"Java threads", "The JVM's own threads"};
    sf_sampler_stop();
    for (size_t kind = 0; kind < THREAD_KINDS; kind++) {
        struct summary of[SF_COUNT_OF(profilers)];
        printf("%-24s %8s %8s %8s %8s\n", kinds[kind], "samples", "median", "mean", "99%");
        for (size_t i = 0; i < SF_COUNT_OF(profilers); i++) {
            of[i] = summarise(&profilers[i].series[kind]);
            if (of[i].count > 0)
                printf("  %-22s %8zu %8.2f %8.2f %8.2f us\n", profilers[i].name, of[i].count,
                       of[i].median, of[i].mean, of[i].tail);
        }
        if (of[1].count > 0)
            printf("  %-31s %8.2f %8.2f %8.2f\n", "ratio", of[0].median / of[1].median,
                   of[0].mean / of[1].mean, of[0].tail / of[1].tail);
    }
    return profilers[0].series[JAVA_THREADS].count > 0;
}
