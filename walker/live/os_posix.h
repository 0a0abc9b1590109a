/* What os_posix.c shares with the files for each system. */
#ifndef SF_LIVE_OS_POSIX_H
#define SF_LIVE_OS_POSIX_H

#include "walker/live/os.h"

#include <time.h>

#ifdef __APPLE__
/* The keys below it are the system's own: __pthread_tsd_start in libpthread's pthread_tsd.c. */
#define SF_FIRST_THREAD_KEY 256
#else
#define SF_FIRST_THREAD_KEY 0
/* It is ignored by default, so it does no harm if a library resets it or the program calls exec. */
#define SF_USUAL_TICK_SIGNAL SIGURG
#endif

void sf_name_this_thread(const char *name);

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
