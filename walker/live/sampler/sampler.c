#include "live/sampler/sampler.h"

#include "core/support/error.h"
#include "core/support/map.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#define SCAN_PERIOD_NS (50 * SF_NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sf_map clocks; /* by thread id */
static uint64_t interval;
static _Atomic bool is_running;
static pthread_t scanner;
static struct sf_os_bell stop_bell;

static void replace_clocks(struct sf_map replacement)
{
    for (size_t i = 0; i < clocks.capacity; i++)
        if (clocks.entries[i].used)
            sf_os_clock_close(clocks.entries[i].value);
    sf_map_deinit(&clocks);
    clocks = replacement;
}

/* Moves the thread's clock into the map, opening one if it has none. */
static void carry_clock(int32_t tid, void *map)
{
    if (sf_map_find(map, (uint64_t)tid))
        return;
    uint64_t *old = sf_map_find(&clocks, (uint64_t)tid);
    uint64_t clock = old && *old ? *old : sf_os_clock_open(tid, interval);
    if (old)
        *old = 0;
    if (!sf_map_put(map, (uint64_t)tid, clock))
        sf_os_clock_close(clock);
}

static void *keep_scanning(void *unused)
{
    while (is_running) {
        struct sf_map alive = {0};
        pthread_mutex_lock(&lock);
        if (sf_os_visit_threads(carry_clock, &alive))
            replace_clocks(alive);
        pthread_mutex_unlock(&lock);
        sf_os_bell_wait(&stop_bell, SCAN_PERIOD_NS);
    }
    return unused;
}

static bool is_slow(uint64_t spent_ns)
{
    return spent_ns > interval / 4;
}

/* A thread's CPU clock takes a system call, so it times only a handler that has seemed slow. */
SF_USUAL void sf_sampler_pace(sf_tick_handler *handler, const ucontext_t *context,
                              uint32_t intervals)
{
    static SF_HANDLER_LOCAL struct {
        uint64_t until_ns; /* 0 while the handler is quick */
        uint32_t intervals;
    } rest;
    if (!rest.until_ns) {
        uint64_t start = sf_os_now_ns();
        handler(context, intervals);
        rest.until_ns = is_slow(sf_os_now_ns() - start) ? sf_os_thread_cpu_ns() : 0;
        return;
    }
    uint64_t start = sf_os_thread_cpu_ns();
    if (start < rest.until_ns)
        return;
    handler(context, intervals > rest.intervals ? intervals : rest.intervals);
    uint64_t spent = sf_os_thread_cpu_ns() - start;
    rest.until_ns = is_slow(spent) ? start + 2 * spent : 0;
    rest.intervals = (uint32_t)(spent / interval);
}

static bool start_scanning(uint64_t interval_ns, struct sf_error *error)
{
    uint64_t trial = sf_os_clock_open(sf_os_thread_id(), interval_ns);
    if (!trial)
        return sf_fail(error, "cannot create a CPU timer: %s", strerror(errno));
    sf_os_clock_close(trial);
    sf_os_bell_init(&stop_bell);
    is_running = true;
    if (!sf_os_start_thread("surefoot-clocks", keep_scanning, &scanner, error))
        is_running = false;
    sf_sampler_add_this_thread();
    return is_running;
}

bool sf_sampler_start(uint64_t interval_ns, sf_tick_handler *handler, struct sf_error *error)
{
    /* The first tick may come at once, even from the trial clock. */
    if (!is_running)
        interval = interval_ns;
    if (!sf_os_handle_ticks(handler, error))
        return false;
    if (start_scanning(interval_ns, error))
        return true;
    (void)sf_os_handle_ticks(NULL, NULL);
    return false;
}

void sf_sampler_stop(void)
{
    if (!atomic_exchange(&is_running, false))
        return;
    (void)sf_os_handle_ticks(NULL, NULL);
    sf_os_bell_ring(&stop_bell);
    pthread_join(scanner, NULL);
    pthread_mutex_lock(&lock);
    replace_clocks((struct sf_map){0});
    pthread_mutex_unlock(&lock);
}

void sf_sampler_add_this_thread(void)
{
    if (!is_running)
        return;
    pthread_mutex_lock(&lock);
    if (is_running)
        carry_clock(sf_os_thread_id(), &clocks);
    pthread_mutex_unlock(&lock);
}
