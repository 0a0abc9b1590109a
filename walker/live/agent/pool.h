/* The agent's walkers. Each serves one signal handler at a time, which takes it without a lock. */
#ifndef SF_AGENT_POOL_H
#define SF_AGENT_POOL_H

#include "live/agent/libraries.h"
#include "live/message.h"

#define SF_SEAT_FRAMES (1U << 16)

/* Its buffers take memory only as far as a walk has reached into them. */
struct sf_seat {
    _Atomic bool is_taken;
    bool has_unblocked_faults;
    int saved_errno;
    struct sf_walker *walker;
    const struct sf_libraries *libraries;
    struct sf_modules modules; /* a copy of theirs, which the walker points to */
    sigset_t saved_signals;
    struct sf_frame frames[SF_SEAT_FRAMES];
    _Alignas(max_align_t) char scratch[SF_MAX_MESSAGE_SIZE];
};

/* One that is not in the pool. */
struct sf_seat *sf_seat_create(struct sf_memory view, bool is_spare, struct sf_error *error);
void sf_seat_destroy(struct sf_seat *seat);

/* Starts the threads that convert libraries and add walkers. */
bool sf_pool_prepare(struct sf_error *error);

/* Creates the first walkers. The JVM must have started. */
bool sf_pool_open(struct sf_error *error);

/* Whether the first conversion of libraries is over. */
bool sf_pool_is_converted(void);

/* NULL until the pool is open. */
const struct sf_vm *sf_pool_vm(void);

/* Signal-safe. NULL if none is free. Until it is given back, reads may fault and errno change. */
struct sf_seat *sf_pool_take(const ucontext_t *context);
void sf_pool_give_back(struct sf_seat *seat);

/* Signal-safe. Asks for a look at the libraries now. */
void sf_pool_report_unknown_code(void);

#endif
