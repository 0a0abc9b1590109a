/* Times walkers on the same signal contexts, for ci/bench. Its options are INTERVAL_US and then, if
 * there is another walker to compare, a comma and LIBRARY:SYMBOL. */
#include "walker/core/base/error.h"
#include "walker/core/walk/inspect.h"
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
#define SAMPLES_PER_COLD_WALK 16

struct series {
    size_t count;
    uint64_t values[MAX_SAMPLES];
};

struct contestant {
    const char *name;
    call_trace_function *walk;
    struct series first, repeat;
};

enum {
    AGCT,
    DROP_IN,
    MIXED,
    GUEST,
    MAX_CONTESTANTS
};

static struct contestant contestants[MAX_CONTESTANTS];
static unsigned contestant_count = GUEST;
static struct series depths, unnamed_walks, cold_walks, misses;
static uint64_t interval_us;
static struct sf_walker *own_walker;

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

static uint64_t time_own_walk(const struct sf_thread *thread, struct sf_trace *trace)
{
    uint64_t start = sf_os_now_ns();
    sf_walk(own_walker, thread, trace);
    test_forget_memory();
    return sf_os_now_ns() - start;
}

/* What a walk with an empty cache takes over a repeat, for each frame that the cache can hold. */
static void time_misses(const ucontext_t *context)
{
    static struct sf_frame frames[DEPTH];
    struct sf_trace trace = {.frames = frames, .capacity = DEPTH};
    struct sf_thread thread = test_thread(context);
    sf_walker_forget(own_walker);
    uint64_t cold = time_own_walk(&thread, &trace);
    uint64_t warm = time_own_walk(&thread, &trace);
    uint64_t sites = 0;
    for (size_t i = 0; i < trace.count; i++) {
        size_t same = 0;
        while (frames[same].pc != frames[i].pc)
            same++;
        sites += same == i && frames[i].kind != SF_FRAME_NATIVE;
    }
    add(&cold_walks, cold);
    add(&unnamed_walks, warm);
    if (sites > 0 && cold > warm)
        add(&misses, (cold - warm) / sites);
}

/* A walker that follows another finds the stack and the metadata in the processor's caches, so only
 * the leader's first walk counts. Contexts count if AGCT and the drop-in find as many frames. */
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
    if (found[AGCT] <= 0 || found[AGCT] != found[DROP_IN])
        return;
    add(&depths, (uint64_t)found[AGCT]);
    add(&contestants[leader].first, first[leader]);
    for (unsigned who = 0; who < contestant_count; who++)
        add(&contestants[who].repeat, repeat[who]);
    if (++turn % (SAMPLES_PER_COLD_WALK + 1) == 0)
        time_misses(context);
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
    return surefoot_start(vm, NULL, error) &&
           enter(AGCT, RTLD_DEFAULT, "AsyncGetCallTrace", error) &&
           (*options != ',' || enter_guest(options + 1, error));
}

bool test_begin(jvmtiEnv *jvmti, struct sf_error *error)
{
    (void)jvmti;
    own_walker = test_walker_create(error);
    return own_walker && sf_sampler_start(interval_us * 1000, on_tick, NULL, error);
}

static double percentile(struct series *series, size_t percent)
{
    qsort(series->values, series->count, sizeof *series->values, sf_compare_first_words);
    size_t rank = series->count * percent / 100;
    return (double)series->values[rank];
}

static void print_times(struct series *times, struct series *agct)
{
    printf(" %9.2f %8.2f", percentile(times, 50) / 1000, percentile(times, 99) / 1000);
    if (agct)
        printf(" %6.2f", percentile(times, 50) / percentile(agct, 50));
}

static void print_own(const char *name, struct series *times)
{
    printf("%-30s", name);
    print_times(times, NULL);
    putchar('\n');
}

bool test_end(void)
{
    sf_sampler_stop();
    printf("%zu contexts, with a median of %.0f Java frames; times in microseconds\n", depths.count,
           percentile(&depths, 50));
    printf("%-30s %9s %8s %6s %9s %8s %6s\n", "", "first", "99%", "/AGCT", "repeat", "99%",
           "/AGCT");
    for (unsigned who = 0; who < contestant_count; who++) {
        printf("%-30s", contestants[who].name);
        print_times(&contestants[who].first, &contestants[AGCT].first);
        print_times(&contestants[who].repeat, &contestants[AGCT].repeat);
        putchar('\n');
    }
    print_own("sf_walk (mixed), repeated", &unnamed_walks);
    print_own("sf_walk with an empty cache", &cold_walks);
    print_own("one cache miss", &misses);
    return depths.count > 0;
}
