#ifndef SF_LIVE_CPU_ACCOUNT_H
#define SF_LIVE_CPU_ACCOUNT_H

#include <stdint.h>

/* Where the process's CPU time has gone since the sampler started. It lags by 50 ms at most. */
struct sf_cpu_account {
    _Atomic uint64_t process_ns;
    _Atomic uint64_t own_threads_ns;
    _Atomic uint64_t unreached_ns; /* used by threads that their clock's signal has not reached */
};

#endif
