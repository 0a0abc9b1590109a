/* Times walkers on the same signal contexts, for ci/bench. Its options are INTERVAL_US and then,
 * for each other walker to compare, a comma and LIBRARY:SYMBOL. */
#include "walker/core/base/error.h"
#include "walker/image/sort.h"
#include "walker/live/sampler/sampler.h"
#include "walker/live/tests/test_agent.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH 4096
#define MAX_SAMPLES (1U << 17)

struct series {
    size_t count;
    uint64_t values[MAX_SAMPLES];
};

struct contestant {
    const char *name;
    call_trace_function *walk;
    struct series first, repeat, frames;
};

enum {
    AGCT,
    DROP_IN,
    MIXED,
    GUEST,
    MAX_CONTESTANTS = 16
};

static struct contestant contestants[MAX_CONTESTANTS];
static unsigned contestant_count = GUEST;
static uint64_t interval_us;

static void add(struct series *series, uint64_t value)
{
    if (series->count < MAX_SAMPLES)
        series->values[series->count++] = value;
}

static void walk_mixed(struct surefoot_call_trace *trace, jint depth, void *context)
{
    static _Alignas(max_align_t) char buffer[DEPTH * 512];
    (void)depth;
    const struct surefoot_trace *mixed = surefoot_walk(context, buffer, sizeof buffer);
    trace->num_frames = mixed ? (jint)mixed->count : 0;
}

static uint64_t time_walk(unsigned who, const ucontext_t *context, jint *found)
{
    static struct surefoot_call_frame frames[MAX_CONTESTANTS][DEPTH];
    struct surefoot_call_trace trace = {test_env(), 0, frames[who]};
    uint64_t start = sf_os_now_ns();
    contestants[who].walk(&trace, DEPTH, (void *)context);
    uint64_t time = sf_os_now_ns() - start;
    *found = trace.num_frames;
    return time;
}

/* A walker that follows another finds the stack and the metadata in the processor's caches, so only
 * the leader's first walk counts. Contexts count if AGCT has an answer, and the drop-in's is no
 * shorter: it gives more of a virtual thread. */
static void race(const ucontext_t *context)
{
    static unsigned turn;
    unsigned leader = turn % contestant_count;
    uint64_t first[MAX_CONTESTANTS] = {0}, repeat[MAX_CONTESTANTS] = {0};
    jint found[MAX_CONTESTANTS] = {0};
    for (unsigned i = 0; i < contestant_count; i++) {
        unsigned who = (leader + i) % contestant_count;
        first[who] = time_walk(who, context, &found[who]);
        repeat[who] = time_walk(who, context, &found[who]);
    }
    if (found[AGCT] <= 0 || found[AGCT] > found[DROP_IN])
        return;
    add(&contestants[leader].first, first[leader]);
    for (unsigned who = 0; who < contestant_count; who++) {
        add(&contestants[who].repeat, repeat[who]);
        add(&contestants[who].frames, found[who] > 0 ? (uint64_t)found[who] : 0);
    }
    turn++;
}

static void on_tick(const ucontext_t *context, uint32_t intervals)
{
    static atomic_flag is_busy;
    (void)intervals;
    if (test_env() && !atomic_flag_test_and_set(&is_busy)) {
        race(context);
        atomic_flag_clear(&is_busy);
    }
}

static bool enter(unsigned who, void *library, const char *symbol, struct sf_error *error)
{
    void *address = dlsym(library, symbol);
    contestants[who].name = symbol;
    memcpy(&contestants[who].walk, &address, sizeof address);
    return address || sf_fail(error, "cannot find the walker: %s", dlerror());
}

static bool enter_guest(char *walker, struct sf_error *error)
{
    char *colon = strrchr(walker, ':');
    if (!colon)
        return sf_fail(error, "%s is not LIBRARY:SYMBOL", walker);
    if (contestant_count == MAX_CONTESTANTS)
        return sf_fail(error, "too many walkers");
    *colon = '\0';
    void *library = dlopen(walker, RTLD_NOW);
    return library ? enter(contestant_count++, library, colon + 1, error)
                   : sf_fail(error, "cannot load the walker: %s", dlerror());
}

bool test_load(JavaVM *vm, char *options, struct sf_error *error)
{
    interval_us = strtoull(options, &options, 10);
    contestants[DROP_IN].name = "surefoot_AsyncGetCallTrace";
    contestants[DROP_IN].walk = surefoot_AsyncGetCallTrace;
    contestants[MIXED].name = "surefoot_walk (mixed, named)";
    contestants[MIXED].walk = walk_mixed;
    if (!surefoot_start(vm, NULL, error) || !enter(AGCT, RTLD_DEFAULT, "AsyncGetCallTrace", error))
        return false;
    for (char *guest; (guest = strtok_r(NULL, ",", &options));)
        if (!enter_guest(guest, error))
            return false;
    return true;
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    (void)jvmti;
    return sf_sampler_start(interval_us * 1000, on_tick, NULL, error);
}

static double percentile(struct series *series, size_t percent)
{
    qsort(series->values, series->count, sizeof *series->values, sf_compare_first_words);
    size_t rank = series->count * percent / 100;
    return (double)series->values[rank];
}

static void print_times(struct series *times, struct series *yardstick)
{
    for (size_t percent = 50; percent < 100; percent += 49)
        printf(" %8.2f (%5.2f)", percentile(times, percent) / 1000,
               percentile(times, percent) / percentile(yardstick, percent));
}

bool test_end(void)
{
    sf_sampler_stop();
    struct contestant *yardstick = &contestants[contestant_count > GUEST ? GUEST : AGCT];
    printf("%zu contexts; microseconds (and over those of %s)\n", yardstick->frames.count,
           yardstick->name);
    printf("%-30s %6s %16s %16s %16s %16s\n", "", "frames", "first: median", "99%",
           "repeat: median", "99%");
    for (unsigned who = 0; who < contestant_count; who++) {
        printf("%-30s %6.0f", contestants[who].name, percentile(&contestants[who].frames, 50));
        print_times(&contestants[who].first, &yardstick->first);
        print_times(&contestants[who].repeat, &yardstick->repeat);
        putchar('\n');
    }
    return yardstick->frames.count > 0;
}
