#include "walker/live/os_linux.h"
#include "walker/live/sampler/clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The kernel's name for it, which musl has and glibc lacks. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* The JDK, valgrind and qemu take real-time signals from the top, and programs from the bottom. */
#define FIRST_REAL_TIME_CHOICE (SIGRTMAX - 8)

static sf_clock_handler *clock_handler;
static _Atomic int tick_signal;
static char tags[SF_CLOCK_PROCESS + 1]; /* a timer's signal carries the address of its kind's */

SF_USUAL static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved_errno = errno;
    uintptr_t kind = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)tags;
    if (info->si_code == SI_TIMER && kind < sizeof tags)
        clock_handler(context, (enum sf_clock_kind)kind, 1 + (uint32_t)info->si_overrun);
    else if (info->si_code == POLL_IN)
        clock_handler(context, SF_CLOCK_USER, 1);
    errno = saved_errno;
}

/* Go runs code on stacks too small for any handler. It gives its threads an alternate stack, and
 * demands SA_ONSTACK of all handlers. Elsewhere an alternate stack may be the smaller one. */
static int flags_for_handler(void)
{
    struct sigaction segv = {0};
    sigaction(SIGSEGV, NULL, &segv);
    return SA_SIGINFO | SA_RESTART | (segv.sa_flags & SA_ONSTACK);
}

/* Whether the signal is now ours. */
static bool claim(int number)
{
    struct sigaction old;
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = flags_for_handler()};
    if (sigaction(number, NULL, &old) != 0 ||
        (old.sa_handler != SIG_DFL && old.sa_sigaction != on_signal))
        return false;
    if (old.sa_sigaction == on_signal && (old.sa_flags & ours.sa_flags) == ours.sa_flags)
        return true;
    sf_os_fill_asynchronous_signals(&ours.sa_mask);
    return sigaction(number, &ours, NULL) == 0;
}

/* Those that are ignored by default come first. 0 follows the last. */
static int choice_after(int number)
{
    if (number == SF_USUAL_TICK_SIGNAL)
        return SIGWINCH;
    if (number == SIGWINCH)
        return FIRST_REAL_TIME_CHOICE;
    return number > SIGRTMIN ? number - 1 : 0;
}

enum sf_signal_state sf_clocks_claim_signal(sf_clock_handler *handler)
{
    /* A signal that the program blocks in its threads is one that it waits for, or does not want.
     */
    static sigset_t blocked;
    if (!clock_handler)
        pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    clock_handler = handler;
    /* Resetting a real-time signal would be fatal, so one is kept only while no other is free. */
    if (tick_signal && tick_signal < SIGRTMIN && claim(tick_signal))
        return SF_SIGNAL_KEPT;
    int number = SF_USUAL_TICK_SIGNAL;
    while (number && (sigismember(&blocked, number) || !claim(number)))
        number = choice_after(number);
    if (number && number == tick_signal)
        return SF_SIGNAL_KEPT;
    tick_signal = number;
    return number ? SF_SIGNAL_NEW : SF_SIGNAL_NONE_FREE;
}

uint64_t sf_clocks_tick_ns(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

/* A signal that was sent in the kernel would end a sleep with EINTR. The mapping keeps the event
 * alive after its descriptor is closed. */
static bool open_user_clock(struct sf_clock *clock, int32_t tid, uint64_t period_ns)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = period_ns,
                                         .disabled = 1,
                                         .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    void *mapping = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    *clock = (struct sf_clock){.is_open = mapping != MAP_FAILED, .mapping = mapping};
    if (!clock->is_open || fcntl(fd, F_SETSIG, tick_signal) || fcntl(fd, F_SETOWN_EX, &owner) ||
        fcntl(fd, F_SETFL, O_ASYNC) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
        sf_clock_close(clock);
    close(fd);
    return clock->is_open;
}

/* Before Linux 6.4, a process's timer interrupts its first thread, whichever one is running. */
static bool signals_running_thread(void)
{
    struct utsname system;
    char *rest;
    long major = uname(&system) == 0 ? strtol(system.release, &rest, 10) : 0;
    errno = ENOTSUP;
    return major > 6 || (major == 6 && strtol(rest + 1, NULL, 10) >= 4);
}

/* The process's clock counts ticks. By the scheduler's, time that threads had used between two
 * ticks would all be charged to the processor whose tick comes first. */
bool sf_clock_open(struct sf_clock *clock, enum sf_clock_kind kind, int32_t tid, uint64_t first_ns,
                   uint64_t period_ns)
{
    *clock = (struct sf_clock){0};
    if (!tick_signal || (kind == SF_CLOCK_PROCESS && !signals_running_thread()))
        return false;
    if (kind == SF_CLOCK_USER)
        return open_user_clock(clock, tid, period_ns);
    struct sigevent event = {.sigev_notify =
                                 kind == SF_CLOCK_PROCESS ? SIGEV_SIGNAL : SIGEV_THREAD_ID,
                             .sigev_signo = tick_signal,
                             .sigev_value.sival_ptr = &tags[kind]};
    event.sigev_notify_thread_id = tid;
    clockid_t id = kind == SF_CLOCK_PROCESS
                       ? sf_cpu_clock(0, SF_CPUCLOCK_PROF)
                       : sf_cpu_clock(tid, SF_CPUCLOCK_PERTHREAD | SF_CPUCLOCK_SCHED);
    clock->is_open = syscall(SYS_timer_create, id, &event, &clock->timer) == 0;
    sf_clock_set(clock, first_ns, period_ns);
    return clock->is_open;
}

void sf_clock_set(const struct sf_clock *clock, uint64_t first_ns, uint64_t period_ns)
{
    const struct itimerspec times = {sf_timespec_of(period_ns), sf_timespec_of(first_ns)};
    if (clock->is_open)
        syscall(SYS_timer_settime, clock->timer, 0, &times, NULL);
}

void sf_clock_close(struct sf_clock *clock)
{
    bool was_open = clock->is_open;
    clock->is_open = false;
    if (was_open && clock->mapping)
        munmap(clock->mapping, (size_t)getpagesize());
    else if (was_open)
        syscall(SYS_timer_delete, clock->timer);
}

uint64_t sf_clocks_system_ns(void)
{
    return sf_read_clock(sf_cpu_clock(0, SF_CPUCLOCK_PERTHREAD | SF_CPUCLOCK_PROF)) -
           sf_read_clock(sf_cpu_clock(0, SF_CPUCLOCK_PERTHREAD | SF_CPUCLOCK_VIRT));
}
