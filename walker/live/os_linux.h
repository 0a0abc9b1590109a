/* What the files for Linux share. */
#ifndef SF_LIVE_OS_LINUX_H
#define SF_LIVE_OS_LINUX_H

#include "walker/live/os.h"

#include <time.h>

/* It is ignored by default, so it does no harm if a library resets it or the program calls exec. */
#define SF_USUAL_TICK_SIGNAL SIGURG

/* The kernel's kinds of CPU clock, from include/linux/posix-timers_types.h. glibc names only the
 * scheduler's, and only for a pthread. */
enum {
    SF_CPUCLOCK_PROF = 0, /* user and system time, which mostly advance by whole ticks */
    SF_CPUCLOCK_VIRT = 1, /* user time alone */
    SF_CPUCLOCK_SCHED = 2,
    SF_CPUCLOCK_PERTHREAD = 4,
};

/* An id of 0 means the caller. */
static inline clockid_t sf_cpu_clock(int32_t id, uint32_t kind)
{
    return (clockid_t)(~(uint32_t)id << 3 | kind);
}

static inline struct timespec sf_timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SF_NS_PER_SECOND), (long)(ns % SF_NS_PER_SECOND)};
}

static inline uint64_t sf_read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SF_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

#endif
