/* A Java thread that may be stepped. The controller and the thread's signal handlers share it. */
#ifndef SF_ORACLE_STEP_THREAD_H
#define SF_ORACLE_STEP_THREAD_H

#include <pthread.h>

#include "oracle/step/backlog.h"
#include "oracle/step/older_frames.h"
#include "oracle/step/processor.h"

enum sf_thread_state {
    SF_THREAD_IDLE,
    SF_THREAD_RESERVED, /* the controller is taking its stack trace */
    SF_THREAD_SEEDED,   /* the signal that starts its burst is on its way */
    SF_THREAD_STEPPING,
    SF_THREAD_SKIPPING, /* in a burst, but running freely until a native function returns */
};

enum sf_trace_state {
    SF_TRACE_NONE,
    SF_TRACE_WANTED,
    SF_TRACE_READY,
};

struct sf_burst {
    struct sf_cpu_state last;
    bool is_resuming; /* from suspension: it is not yet back in Java code */
    bool is_judged;   /* false while it resumes, if its physical frames could not be found */
    uint64_t trigger; /* where it began, or 0 */
    uint32_t steps;
    uint32_t new_pcs;
    uint32_t stale_steps;     /* steps since the last new pc */
    uint32_t max_stale_steps; /* the burst ends beyond this */
    uint32_t pauses, waits;
};

/* A return address that has been replaced, to regain control after a native function. */
struct sf_skip {
    uint64_t *place; /* NULL if there is none */
    uint64_t return_address;
};

/* Tens of megabytes, of which a thread touches a few pages. */
struct sf_stepped_thread {
    _Atomic(enum sf_thread_state) state;
    _Atomic(enum sf_trace_state) trace_state;
    _Atomic bool has_ended;
    _Atomic uint64_t skips;

    /* Used by the controller thread */
    struct sf_stepped_thread *next;
    pthread_t pthread;
    jthread object;
    uint64_t cpu_time; /* when it was last looked at */
    uint64_t skips_at_last_check;

    /* Used by the thread itself */
    struct sf_burst burst;
    struct sf_skip skip;
    struct sf_processor processor;
    bool has_faulted;
    bool is_primordial;

    struct sf_scopes trace;  /* from JVMTI; the states say which thread may use it */
    struct sf_chunks chunks; /* of the same moment */
    struct sf_shadow shadow;
    struct sf_older_frames older;
    struct sf_backlog backlog;
    _Alignas(64) uint8_t signal_stack[256 * 1024];
};

/* The calling thread, or NULL. Safe in a signal handler. */
struct sf_stepped_thread *sf_stepped_thread(void);

/* Makes the calling thread's record, or revives it. It lasts until the thread exits. */
struct sf_stepped_thread *sf_stepped_thread_open(void);

#endif
