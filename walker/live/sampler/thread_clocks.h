/* The clocks that each thread of the program has to itself. For one thread at a time, except where
 * marked. */
#ifndef SF_SAMPLER_THREAD_CLOCKS_H
#define SF_SAMPLER_THREAD_CLOCKS_H

#include "walker/live/sampler/clocks.h"

/* Gives the calling thread its clocks. */
bool sf_thread_clocks_start(uint64_t interval_ns, struct sf_error *error);
void sf_thread_clocks_stop(void);

/* Gives clocks to new threads, and closes those of threads that have ended. */
void sf_thread_clocks_scan(void);

/* Closes all clocks, for the next scan to open new ones. */
void sf_thread_clocks_close(void);

void sf_thread_clocks_add(int32_t tid);

/* The CPU time of threads whose signal is overdue, or was when they ended. It takes a system call
 * for each thread. */
uint64_t sf_thread_clocks_find_unreached_ns(void);

/* Signal-safe. The period of a thread's clock, which need not be the interval. */
uint64_t sf_thread_clocks_period_ns(enum sf_clock_kind kind);

/* Signal-safe. Notes that a signal has reached the thread. Returns whether it has a clock. */
bool sf_thread_clocks_note_signal(int32_t tid, enum sf_clock_kind kind);

/* Signal-safe. True once for each thread that has started since the sampler did. */
bool sf_thread_clocks_is_first_sample(int32_t tid);

#endif
