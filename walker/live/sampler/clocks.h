/* Clocks that interrupt a thread by the CPU time that it uses, and the signal that they use. None
 * keeps a descriptor, and none cuts a system call short. */
#ifndef SF_SAMPLER_CLOCKS_H
#define SF_SAMPLER_CLOCKS_H

#include "walker/live/os.h"

enum sf_clock_kind {
    /* One thread's CPU time. It fires only at the kernel's ticks. */
    SF_CLOCK_THREAD,
    /* The same, for a thread that has a user clock too. */
    SF_CLOCK_THREAD_IN_KERNEL,
    /* One thread's time in user mode, at any rate. It needs perf_event. */
    SF_CLOCK_USER,
    /* All threads' CPU time. It interrupts the one that is running at the tick. */
    SF_CLOCK_PROCESS,
};

struct sf_clock {
    bool is_open;
    int timer;
    void *mapping; /* of a user clock */
};

/* Runs in the signal handler. `periods` is 1 unless the clock fell behind. errno is saved. */
typedef void sf_clock_handler(const ucontext_t *context, enum sf_clock_kind kind, uint32_t periods);

enum sf_signal_state {
    SF_SIGNAL_KEPT,
    SF_SIGNAL_NEW, /* clocks that are open still send the old one */
    SF_SIGNAL_NONE_FREE,
};

/* Handles a signal that nobody else does. Call it again from time to time: a library may take the
 * signal, or reset it. The handler stays for good, since a signal may be on its way at any time. */
enum sf_signal_state sf_clocks_claim_signal(sf_clock_handler *handler);

/* The time between the kernel's ticks. */
uint64_t sf_clocks_tick_ns(void);

/* Leaves the clock closed, and sets errno, if the system has none of this kind to give. A user
 * clock first fires after a whole period. */
bool sf_clock_open(struct sf_clock *clock, enum sf_clock_kind kind, int32_t tid, uint64_t first_ns,
                   uint64_t period_ns);
void sf_clock_close(struct sf_clock *clock);

/* Signal-safe. Starts a clock again that is not a user clock. */
void sf_clock_set(const struct sf_clock *clock, uint64_t first_ns, uint64_t period_ns);

/* Signal-safe. The calling thread's time in the kernel. It may be a tick out either way. */
uint64_t sf_clocks_system_ns(void);

#endif
