/* Holds the threads of another process still.
 *
 * It uses PTRACE_SEIZE and sends no signal, so the kernel lets every thread go on if this process
 * dies, however it dies. */
#ifndef SF_REPLAY_READ_PROCESS_TRACER_H
#define SF_REPLAY_READ_PROCESS_TRACER_H

#include "core/support/array.h"
#include "core/support/map.h"
#include "core/walk/arch.h"

#include <signal.h>

#define SF_TRACING_ADVICE "that takes root, or the same user and kernel.yama.ptrace_scope = 0"

enum sf_hold {
    SF_HOLD_ASKED, /* it has not stopped, as in an uninterruptible sleep */
    SF_HOLD_STOPPED,
    SF_HOLD_GONE,
};

struct sf_tracee {
    pid_t tid;
    enum sf_hold hold;
    int signal; /* which it was about to take when it stopped; or 0 */
};

/* Zero-initialise to start. */
struct sf_tracer {
    pid_t pid;
    SF_ARRAY(struct sf_tracee) tracees;
    struct sf_map seen;
    sigset_t old_mask;
};

/* Call sf_tracer_release() even after a failure. */
bool sf_tracer_hold(struct sf_tracer *tracer, pid_t pid, struct sf_error *error);
void sf_tracer_release(struct sf_tracer *tracer);

/* For a thread that has not stopped, only the pc and sp, or nothing. */
struct sf_registers sf_tracee_registers(const struct sf_tracer *tracer,
                                        const struct sf_tracee *tracee);

/* The kernel's name for the thread, or "". */
void sf_tracee_name(const struct sf_tracer *tracer, pid_t tid, char *name, size_t size);

#endif
