#include "live/sampler/sampler.h"

#include "core/support/error.h"
#include "core/support/map.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SCAN_PERIOD_NS 50000000
#define NS_PER_SECOND 1000000000

/* A thread's clock is one word: a kind, and a descriptor or kernel timer id below it. */
#define CLOCK_NONE UINT64_C(0)
#define CLOCK_PERF (UINT64_C(1) << 32)
#define CLOCK_TIMER (UINT64_C(2) << 32)

static _Atomic(sf_sample_handler *) sample_handler;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sf_map clocks; /* by thread id */
static uint64_t interval;
static pthread_t scanner;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved_errno = errno;
    sf_sample_handler *handler = sample_handler;
    if (handler)
        handler(context, 1 + (info->si_code == SI_TIMER ? (uint32_t)info->si_overrun : 0));
    errno = saved_errno;
}

static int open_perf_event(pid_t tid, bool user_only)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = interval,
                                         .disabled = 1,
                                         .exclude_kernel = user_only};
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static uint64_t open_perf_clock(pid_t tid)
{
    int fd = open_perf_event(tid, false);
    if (fd < 0 && errno == EACCES)
        fd = open_perf_event(tid, true);
    if (fd < 0)
        return CLOCK_NONE;
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (fcntl(fd, F_SETSIG, SIGPROF) || fcntl(fd, F_SETOWN_EX, &owner) ||
        fcntl(fd, F_SETFL, O_ASYNC) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)) {
        close(fd);
        return CLOCK_NONE;
    }
    return CLOCK_PERF | (uint32_t)fd;
}

/* glibc names the CPU clock of a pthread only, so this uses the kernel's interface. */
static uint64_t open_timer_clock(pid_t tid)
{
    const uint32_t thread_cpu_time = 6; /* CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED */
    clockid_t cpu_clock = (clockid_t)(~(uint32_t)tid << 3 | thread_cpu_time);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = tid;
    int timer = 0;
    if (syscall(SYS_timer_create, cpu_clock, &event, &timer))
        return CLOCK_NONE;
    struct timespec period = {(time_t)(interval / NS_PER_SECOND), (long)(interval % NS_PER_SECOND)};
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    return CLOCK_TIMER | (uint32_t)timer;
}

static uint64_t open_clock(pid_t tid)
{
    uint64_t clock = open_perf_clock(tid);
    return clock != CLOCK_NONE ? clock : open_timer_clock(tid);
}

static void close_clock(uint64_t clock)
{
    if (clock & CLOCK_PERF)
        close((int)(uint32_t)clock);
    else if (clock & CLOCK_TIMER)
        syscall(SYS_timer_delete, (int)(uint32_t)clock);
}

static void replace_clocks(struct sf_map replacement)
{
    for (size_t i = 0; i < clocks.capacity; i++)
        if (clocks.entries[i].used)
            close_clock(clocks.entries[i].value);
    sf_map_deinit(&clocks);
    clocks = replacement;
}

/* Moves the thread's clock into `into`, opening one if it has none. */
static void carry_clock(pid_t tid, struct sf_map *into)
{
    if (sf_map_find(into, (uint64_t)tid))
        return;
    uint64_t *old = sf_map_find(&clocks, (uint64_t)tid);
    uint64_t clock = old && *old != CLOCK_NONE ? *old : open_clock(tid);
    if (old)
        *old = CLOCK_NONE;
    if (!sf_map_put(into, (uint64_t)tid, clock))
        close_clock(clock);
}

static void scan_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    struct sf_map alive = {0};
    pthread_mutex_lock(&lock);
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && tid != gettid())
            carry_clock(tid, &alive);
    }
    replace_clocks(alive);
    pthread_mutex_unlock(&lock);
    closedir(tasks);
}

static void *keep_scanning(void *unused)
{
    pthread_setname_np(pthread_self(), "surefoot-clocks");
    while (sample_handler) {
        scan_threads();
        nanosleep(&(struct timespec){0, SCAN_PERIOD_NS}, NULL);
    }
    return unused;
}

bool sf_sampler_start(uint64_t interval_ns, sf_sample_handler *handler, struct sf_error *error)
{
    struct sigaction action;
    sigaction(SIGPROF, NULL, &action);
    if (sample_handler || (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
                           action.sa_sigaction != on_signal))
        return sf_fail(error, "another profiler in this process is using SIGPROF");
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);

    interval = interval_ns;
    uint64_t trial = open_clock(gettid());
    if (trial == CLOCK_NONE)
        return sf_fail(error, "cannot create a CPU timer: %s", strerror(errno));
    close_clock(trial);

    sample_handler = handler;
    int failure = pthread_create(&scanner, NULL, keep_scanning, NULL);
    if (failure) {
        sample_handler = NULL;
        return sf_fail(error, "cannot start the sampler's thread: %s", strerror(failure));
    }
    return true;
}

void sf_sampler_stop(void)
{
    if (!atomic_exchange(&sample_handler, NULL))
        return;
    pthread_join(scanner, NULL);
    pthread_mutex_lock(&lock);
    replace_clocks((struct sf_map){0});
    pthread_mutex_unlock(&lock);
}

void sf_sampler_add_this_thread(void)
{
    pthread_mutex_lock(&lock);
    if (sample_handler)
        carry_clock(gettid(), &clocks);
    pthread_mutex_unlock(&lock);
}
