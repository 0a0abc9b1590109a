#include "walker/live/tests/clock_hook.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static _Thread_local __attribute__((tls_model("initial-exec"))) void (*hook)(void);

void hook_next_clock_call(void (*function)(void))
{
    hook = function;
}

static void run_hook(void)
{
    void (*function)(void) = hook;
    hook = NULL;
    if (function)
        function();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock == CLOCK_REALTIME)
        run_hook();
    return (int)syscall(SYS_clock_gettime, clock, time);
}

int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    run_hook();
    return (int)syscall(SYS_gettimeofday, time, zone);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
