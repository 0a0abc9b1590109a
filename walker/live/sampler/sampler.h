/* Interrupts each thread of this process whenever it has used an interval of CPU time. It takes a
 * perf_event software clock where that is permitted, and otherwise a CPU timer, which the kernel
 * fires no faster than its tick. There is one sampler to a process, and it uses SIGPROF. */
#ifndef SF_LIVE_SAMPLER_H
#define SF_LIVE_SAMPLER_H

#include "live/os.h"

/* A thread's clock runs during the handler too, so one that takes longer than an interval would
 * leave the program no time. This lets the thread run for as long as the handler last took before
 * it calls it again, with the intervals that have passed meanwhile. */
void sf_sampler_pace(sf_tick_handler *handler, const ucontext_t *context, uint32_t intervals);

bool sf_sampler_start(uint64_t interval_ns, sf_tick_handler *handler, struct sf_error *error);

/* A signal that is already on its way is ignored. */
void sf_sampler_stop(void);

/* New threads are found within 50 ms. This starts on the calling one at once. */
void sf_sampler_add_this_thread(void);

#endif
