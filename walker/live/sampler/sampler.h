/* Interrupts the threads of this process in proportion to the CPU time that each uses. There is one
 * sampler to a library that links it. docs/profiling.md explains its clocks. */
#ifndef SF_LIVE_SAMPLER_H
#define SF_LIVE_SAMPLER_H

#include "walker/live/cpu_account.h"
#include "walker/live/os.h"

/* Runs in the signal handler, and stands for so many intervals of CPU time. errno is saved. */
typedef void sf_tick_handler(const ucontext_t *context, uint32_t intervals);

/* A thread's clock runs during the handler too, so one that takes longer than an interval would
 * leave the program no time. This lets the thread run for as long as the handler last took before
 * it calls it again, with the intervals that have passed meanwhile. */
void sf_sampler_pace(sf_tick_handler *handler, const ucontext_t *context, uint32_t intervals);

/* `account` may be NULL. Otherwise it is written until sf_sampler_stop() returns. */
bool sf_sampler_start(uint64_t interval_ns, sf_tick_handler *handler,
                      struct sf_cpu_account *account, struct sf_error *error);

/* A signal that is already on its way is ignored. */
void sf_sampler_stop(void);

/* A new thread gets a clock of its own within 50 ms. This gives the calling thread one at once. */
void sf_sampler_add_this_thread(void);

#endif
