#include "walker/live/sampler/thread_clocks.h"

#include "walker/core/base/error.h"
#include "walker/core/base/map.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREAD_IDS (1U << 22)
#define GOLDEN_RATIO UINT64_C(0x9e3779b9) /* less one, in units of 2^-32 */

enum {
    HAS_CLOCK = 1,
    IS_REACHED = 2,
    IS_NEW = 4,
};

struct thread {
    int32_t tid;
    struct sf_clock timer, user;
    uint64_t reached_cpu_ns; /* its CPU time when it was last known to take signals */
    uint64_t unreached_ns;
};

/* By thread id, for the signal handler. Only the pages around live ids take memory. */
static _Atomic uint8_t *flags;
static struct sf_map threads;
static uint64_t interval, tick;
static uint64_t ended_unreached_ns;
static bool is_first_scan;

static _Atomic uint8_t *flags_of(int32_t tid)
{
    return &flags[(uint32_t)tid % MAX_THREAD_IDS];
}

/* A thread that lives for less than an interval gets its share of samples only if its clock starts
 * anywhere in one. Multiples of the golden ratio spread the starts more evenly than chance does.
 * An expiry is noticed at the next tick, which the thread may not live to see. So the start is
 * rounded down to whole ticks, and that tick then stands for the whole time that it ends. */
static uint64_t choose_first_expiry(void)
{
    /* A timer that had expired before it was set would signal a thread that may be asleep. */
    const uint64_t least_ns = 20000;
    static uint32_t fraction;
    fraction += GOLDEN_RATIO;
    uint64_t start = (uint64_t)((double)interval * fraction / 0x1p32);
    return start - start % tick + least_ns;
}

/* A user clock must not keep step with the tick: if each tick met its signal on the way, all the
 * thread's time would count as the kernel's too. If a timer were quicker than the tick, the first
 * would stand only for the time up to it, and nothing for the time after the last. */
uint64_t sf_thread_clocks_period_ns(enum sf_clock_kind kind)
{
    if (kind == SF_CLOCK_USER)
        return interval + interval / 37;
    return interval > tick ? interval : tick;
}

static void open_clocks(struct thread *thread)
{
    int32_t tid = thread->tid;
    uint64_t period = sf_thread_clocks_period_ns(SF_CLOCK_USER);
    bool has_user_clock =
        interval < tick && sf_clock_open(&thread->user, SF_CLOCK_USER, tid, period, period);
    if (sf_clock_open(&thread->timer, has_user_clock ? SF_CLOCK_THREAD_IN_KERNEL : SF_CLOCK_THREAD,
                      tid, choose_first_expiry(), sf_thread_clocks_period_ns(SF_CLOCK_THREAD)) ||
        has_user_clock)
        *flags_of(tid) |= HAS_CLOCK;
}

static void close_clocks(struct thread *thread)
{
    sf_clock_close(&thread->user);
    sf_clock_close(&thread->timer);
    *flags_of(thread->tid) = 0;
}

static void destroy(struct thread *thread)
{
    close_clocks(thread);
    ended_unreached_ns += thread->unreached_ns;
    free(thread);
}

static struct thread *find(const struct sf_map *map, int32_t tid)
{
    const uint64_t *found = sf_map_find(map, (uint64_t)tid);
    return found ? (struct thread *)*found : NULL;
}

static struct thread *thread_at(size_t index)
{
    return threads.entries[index].used ? (struct thread *)threads.entries[index].value : NULL;
}

static struct thread *find_or_add(int32_t tid)
{
    struct thread *thread = find(&threads, tid);
    if (thread)
        return thread;
    thread = calloc(1, sizeof *thread);
    if (!thread || !sf_map_put(&threads, (uint64_t)tid, (uint64_t)thread)) {
        free(thread);
        return NULL;
    }
    thread->tid = tid;
    thread->reached_cpu_ns = is_first_scan ? sf_os_cpu_ns_of(tid) : 0;
    if (!is_first_scan)
        *flags_of(tid) |= IS_NEW;
    return thread;
}

void sf_thread_clocks_add(int32_t tid)
{
    struct thread *thread = find_or_add(tid);
    if (thread && !(*flags_of(tid) & HAS_CLOCK))
        open_clocks(thread);
}

static void carry_over(int32_t tid, void *alive)
{
    if (sf_os_is_own_thread(tid))
        return;
    sf_thread_clocks_add(tid);
    (void)sf_map_put(alive, (uint64_t)tid, (uint64_t)find(&threads, tid));
}

static void keep_only(struct sf_map alive)
{
    for (size_t i = 0; i < threads.capacity; i++)
        if (thread_at(i) && !find(&alive, thread_at(i)->tid))
            destroy(thread_at(i));
    sf_map_deinit(&threads);
    threads = alive;
}

void sf_thread_clocks_scan(void)
{
    struct sf_map alive = {0};
    if (sf_os_visit_threads(carry_over, &alive))
        keep_only(alive);
    is_first_scan = false;
}

void sf_thread_clocks_close(void)
{
    for (size_t i = 0; i < threads.capacity; i++)
        if (thread_at(i))
            close_clocks(thread_at(i));
}

bool sf_thread_clocks_start(uint64_t interval_ns, struct sf_error *error)
{
    if (!flags && !(flags = sf_os_map(MAX_THREAD_IDS)))
        return sf_fail_no_memory(error);
    interval = interval_ns;
    tick = sf_clocks_tick_ns();
    ended_unreached_ns = 0;
    is_first_scan = true;
    int32_t tid = sf_os_thread_id();
    sf_thread_clocks_add(tid);
    return (*flags_of(tid) & HAS_CLOCK) ||
           sf_fail(error, "cannot create a CPU timer: %s", strerror(errno));
}

void sf_thread_clocks_stop(void)
{
    keep_only((struct sf_map){0});
}

/* A timer's signal that comes late stands for all that it missed. */
uint64_t sf_thread_clocks_find_unreached_ns(void)
{
    uint64_t sum = ended_unreached_ns;
    for (size_t i = 0; i < threads.capacity; i++) {
        struct thread *thread = thread_at(i);
        if (!thread)
            continue;
        uint64_t used = sf_os_cpu_ns_of(thread->tid);
        if (used && (atomic_fetch_and(flags_of(thread->tid), (uint8_t)~IS_REACHED) & IS_REACHED)) {
            thread->reached_cpu_ns = used;
            thread->unreached_ns = 0;
        } else if (used > thread->reached_cpu_ns + interval + 2 * tick) {
            thread->unreached_ns = used - thread->reached_cpu_ns;
        }
        sum += thread->unreached_ns;
    }
    return sum;
}

SF_USUAL bool sf_thread_clocks_is_first_sample(int32_t tid)
{
    _Atomic uint8_t *own = flags_of(tid);
    return (*own & IS_NEW) && (atomic_fetch_and(own, (uint8_t)~IS_NEW) & IS_NEW);
}

SF_USUAL bool sf_thread_clocks_note_signal(int32_t tid, enum sf_clock_kind kind)
{
    _Atomic uint8_t *own = flags_of(tid);
    uint8_t now = *own;
    /* The process's signal may have been meant for a thread that blocks it. */
    if (!(now & IS_REACHED) && (kind != SF_CLOCK_PROCESS || !(now & HAS_CLOCK)))
        *own |= IS_REACHED;
    return now & HAS_CLOCK;
}
