#include "walker/live/sampler/sampler.h"

#include "walker/core/base/error.h"
#include "walker/live/sampler/thread_clocks.h"

#include <stdatomic.h>

#define SCAN_PERIOD_NS (50 * SF_NS_PER_MS)
/* How long the process's clock stays quick after it has caught a thread without a clock. */
#define QUICK_SCANS 20
/* For how much of the process's running time a shortfall may wait for a new thread's sample. */
#define OWED_FOR_NS (3 * SF_NS_PER_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(sf_tick_handler *) tick_handler; /* NULL unless the sampler runs */
static uint64_t interval;
static _Atomic unsigned starts;
static pthread_t scanner;
static struct sf_os_wakeup stop_wakeup;

/* It samples the threads that have no clock yet, and so those that never live to get one. */
static struct {
    struct sf_clock clock;
    uint64_t quick_ns, slow_ns;
    _Atomic uint64_t period_ns;
    _Atomic unsigned quick_scans_left;
} process;

static struct {
    struct sf_cpu_account *published;
    uint64_t process_start_ns, own_threads_start_ns;
    _Atomic uint64_t intervals;
    int64_t shortfall_ns;    /* when threads were last checked */
    int64_t unexplained_ns;  /* at the last scan */
    _Atomic int64_t owed_ns; /* to new threads, or by them */
    _Atomic int64_t repaid_ns;
} account;

static void set_process_period(uint64_t period_ns)
{
    process.period_ns = period_ns;
    sf_clock_set(&process.clock, period_ns, period_ns);
}

/* Threads with a clock ignore these signals, so they come seldom until one has been of use. A
 * period in golden ratio to the tick and the interval keeps step with nothing. */
static void open_process_clock(void)
{
    uint64_t by_tick = sf_clocks_tick_ns() * 1618 / 1000;
    uint64_t by_interval = interval * 618 / 1000;
    process.quick_ns = by_tick > by_interval ? by_tick : by_interval;
    process.slow_ns = process.quick_ns * 4236 / 1000;
    process.quick_scans_left = QUICK_SCANS;
    process.period_ns = process.quick_ns;
    (void)sf_clock_open(&process.clock, SF_CLOCK_PROCESS, 0, process.quick_ns, process.quick_ns);
}

/* What is left over counts towards the next sample, whichever thread's that is. */
static uint64_t intervals_in(uint64_t time_ns)
{
    static _Atomic uint64_t total_ns;
    if (time_ns == interval)
        return 1;
    uint64_t before = atomic_fetch_add(&total_ns, time_ns);
    return (before + time_ns) / interval - before / interval;
}

/* A timer is noticed only at a tick, and on a busy machine a short thread meets fewer of those than
 * its share. The process's CPU time tells by how much, so new threads' samples make up for it. */
static uint64_t weigh_new_thread(uint64_t time_ns)
{
    int64_t time = (int64_t)time_ns;
    int64_t owed = account.owed_ns;
    int64_t extra = owed > 2 * time ? 2 * time : owed < -time ? -time : owed;
    account.owed_ns -= extra;
    account.repaid_ns += extra;
    return intervals_in((uint64_t)(time + extra));
}

static uint64_t weigh_process_tick(uint32_t periods)
{
    uint64_t time = periods * process.period_ns;
    process.quick_scans_left = QUICK_SCANS;
    if (process.period_ns != process.quick_ns)
        set_process_period(process.quick_ns);
    return weigh_new_thread(time);
}

/* A user clock has sampled the rest of the thread's time. This signal comes as it leaves the
 * kernel.
 */
static uint64_t weigh_time_in_kernel(void)
{
    static SF_HANDLER_LOCAL struct {
        uint64_t weighed_ns;
        unsigned start;
    } kernel;
    uint64_t used = sf_clocks_system_ns();
    if (kernel.start != starts) {
        kernel.start = starts;
        kernel.weighed_ns = used;
    }
    uint64_t intervals = used > kernel.weighed_ns ? (used - kernel.weighed_ns) / interval : 0;
    kernel.weighed_ns += intervals * interval;
    return intervals;
}

SF_USUAL static void on_clock(const ucontext_t *context, enum sf_clock_kind kind, uint32_t periods)
{
    static SF_HANDLER_LOCAL int32_t tid;
    sf_tick_handler *handler = tick_handler;
    if (!handler)
        return;
    if (!tid)
        tid = sf_os_thread_id();
    bool has_clock = sf_thread_clocks_note_signal(tid, kind);
    uint64_t intervals;
    if (kind == SF_CLOCK_PROCESS)
        intervals = has_clock || sf_os_is_own_thread(tid) ? 0 : weigh_process_tick(periods);
    else if (kind == SF_CLOCK_THREAD_IN_KERNEL)
        intervals = weigh_time_in_kernel();
    else if (sf_thread_clocks_is_first_sample(tid))
        intervals = weigh_new_thread(periods * sf_thread_clocks_period_ns(kind));
    else
        intervals = intervals_in(periods * sf_thread_clocks_period_ns(kind));
    if (intervals == 0)
        return;
    account.intervals += intervals;
    handler(context, (uint32_t)intervals);
}

/* Without the process's clock, the time may be that of threads that cannot be sampled. */
static void update_owed(int64_t unexplained_ns, uint64_t used_ns)
{
    double share = (double)(used_ns < SCAN_PERIOD_NS ? used_ns : SCAN_PERIOD_NS) / OWED_FOR_NS;
    int64_t forgotten = (int64_t)((double)account.owed_ns * share);
    if (process.clock.is_open)
        account.owed_ns += unexplained_ns - account.unexplained_ns - forgotten;
    account.unexplained_ns = unexplained_ns;
}

static void update_account(bool is_last)
{
    struct sf_cpu_account *published = account.published;
    if (!published)
        return;
    uint64_t earlier_ns = published->process_ns;
    published->own_threads_ns = sf_os_own_threads_cpu_ns() - account.own_threads_start_ns;
    published->process_ns = sf_os_process_cpu_ns() - account.process_start_ns;
    int64_t shortfall =
        (int64_t)(published->process_ns - published->own_threads_ns - account.intervals * interval);
    int64_t change = shortfall - account.shortfall_ns;
    if (is_last || (uint64_t)(change < 0 ? -change : change) > SCAN_PERIOD_NS / 4 + interval) {
        published->unreached_ns = sf_thread_clocks_find_unreached_ns();
        account.shortfall_ns = shortfall;
    }
    update_owed(shortfall - (int64_t)published->unreached_ns + account.repaid_ns,
                published->process_ns - earlier_ns);
}

static void scan(void)
{
    if (sf_clocks_claim_signal(on_clock) != SF_SIGNAL_KEPT) {
        sf_thread_clocks_close();
        sf_clock_close(&process.clock);
        open_process_clock();
    }
    if (process.quick_scans_left > 0 && --process.quick_scans_left == 0)
        set_process_period(process.slow_ns);
    sf_thread_clocks_scan();
    update_account(false);
}

static void keep_scanning(void)
{
    while (tick_handler) {
        sf_os_wakeup_wait(&stop_wakeup, SCAN_PERIOD_NS);
        pthread_mutex_lock(&lock);
        if (tick_handler)
            scan();
        pthread_mutex_unlock(&lock);
    }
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
    rest.intervals += intervals;
    if (start < rest.until_ns)
        return;
    handler(context, rest.intervals);
    uint64_t spent = sf_os_thread_cpu_ns() - start;
    rest.until_ns = is_slow(spent) ? start + 2 * spent : 0;
    rest.intervals = 0;
}

static void close_clocks(void)
{
    tick_handler = (sf_tick_handler *)NULL;
    sf_clock_close(&process.clock);
    sf_thread_clocks_stop();
}

static bool start(uint64_t interval_ns, sf_tick_handler *handler, struct sf_error *error)
{
    if (sf_clocks_claim_signal(on_clock) == SF_SIGNAL_NONE_FREE)
        return sf_fail(error, "this process has no signal that is free for sampling");
    interval = interval_ns;
    starts++;
    sf_os_wakeup_init(&stop_wakeup);
    if (sf_thread_clocks_start(interval_ns, error)) {
        tick_handler = handler;
        sf_thread_clocks_scan();
        open_process_clock();
        if (sf_os_start_thread("surefoot-clocks", keep_scanning, &scanner, error))
            return true;
    }
    close_clocks();
    return false;
}

bool sf_sampler_start(uint64_t interval_ns, sf_tick_handler *handler,
                      struct sf_cpu_account *published, struct sf_error *error)
{
    pthread_mutex_lock(&lock);
    bool is_idle = !tick_handler || sf_fail(error, "the sampler is running already");
    if (is_idle) {
        account.published = published;
        account.process_start_ns = sf_os_process_cpu_ns();
        account.own_threads_start_ns = sf_os_own_threads_cpu_ns();
        account.intervals = 0;
        account.shortfall_ns = account.unexplained_ns = 0;
        account.owed_ns = account.repaid_ns = 0;
    }
    bool has_started = is_idle && start(interval_ns, handler, error);
    pthread_mutex_unlock(&lock);
    return has_started;
}

void sf_sampler_stop(void)
{
    pthread_mutex_lock(&lock);
    bool was_running = tick_handler;
    if (was_running) {
        update_account(true);
        close_clocks();
    }
    pthread_mutex_unlock(&lock);
    if (was_running) {
        sf_os_wakeup_signal(&stop_wakeup);
        pthread_join(scanner, NULL);
    }
}

void sf_sampler_add_this_thread(void)
{
    if (!tick_handler)
        return;
    pthread_mutex_lock(&lock);
    if (tick_handler)
        sf_thread_clocks_add(sf_os_thread_id());
    pthread_mutex_unlock(&lock);
}
