/* What the files for Linux share. */
#ifndef SF_LIVE_OS_LINUX_H
#define SF_LIVE_OS_LINUX_H

#include "walker/live/os_posix.h"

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

#endif
