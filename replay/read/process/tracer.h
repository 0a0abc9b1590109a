/* Stops the threads of another process with ptrace. It uses PTRACE_SEIZE and sends no signal, so
 * the kernel resumes every thread if this process dies, however it dies. */
#ifndef SF_REPLAY_READ_PROCESS_TRACER_H
#define SF_REPLAY_READ_PROCESS_TRACER_H

#include "walker/api/base.h"

#include <signal.h>

#define SF_TRACING_ADVICE "that takes root, or the same user and kernel.yama.ptrace_scope = 0"

enum sf_tracee_state {
    SF_TRACEE_STOPPING, /* not yet stopped, perhaps in an uninterruptible sleep */
    SF_TRACEE_STOPPED,
    SF_TRACEE_GONE,
};

struct sf_tracee {
    pid_t tid;
    enum sf_tracee_state state;
    int signal; /* that was being delivered when it stopped; or 0 */
};

/* Zero-initialise to start. */
struct sf_tracer {
    pid_t pid;
    SF_ARRAY(struct sf_tracee) tracees;
    struct sf_map seen;
    sigset_t old_mask;
};

/* Call sf_tracer_resume_all() even after a failure. */
bool sf_tracer_stop_all(struct sf_tracer *tracer, pid_t pid, struct sf_error *error);
void sf_tracer_resume_all(struct sf_tracer *tracer);

/* For a thread that has not stopped, only the pc and sp, or nothing. */
struct sf_registers sf_tracee_registers(const struct sf_tracer *tracer,
                                        const struct sf_tracee *tracee);

/* The kernel's name for the thread, or "". */
void sf_tracee_name(const struct sf_tracer *tracer, pid_t tid, char *name, size_t size);

#endif
