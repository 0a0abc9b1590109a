/* What the probe knows of HotSpot's threads. */
#ifndef SF_ORACLE_JVM_THREADS_H
#define SF_ORACLE_JVM_THREADS_H

#include "surefoot.h"

#include <jvmti.h>
#include <sys/types.h>
#include <ucontext.h>

struct sf_probe_thread {
    JNIEnv *env;          /* NULL unless it is a Java thread that has not ended */
    uint64_t java_thread; /* HotSpot's JavaThread, or 0 */
    bool is_probe_thread;
    char name[64];
};

/* The calling thread. Safe in a signal handler. */
const struct sf_probe_thread *sf_probe_thread(void);

/* The calling thread's registers and JavaThread, as input for a walk. */
void sf_probe_thread_state(const ucontext_t *context, struct sf_thread *thread);

/* Call at VMInit, on the thread that it is sent to. */
bool sf_threads_init(JNIEnv *env, jthread current, struct sf_error *error);

/* JVMTI's events, each on the thread itself. */
void sf_threads_on_start(JNIEnv *env, jthread current);
void sf_threads_on_end(void);

/* Exempts the calling thread from sampling, which would deadlock while it holds the mailbox. */
void sf_threads_mark_probe_thread(void);

/* Asks JVMTI for the calling thread's oldest Java frame, and remembers it. */
void sf_threads_note_root(jthread current);

/* Whether the calling thread's Java frames can begin with this method. Safe in a signal handler. */
bool sf_thread_may_start_in(jmethodID method);

/* The calling thread's JavaFrameAnchor. Safe in a signal handler. */
struct sf_thread_anchor {
    uint64_t sp; /* 0 while the thread runs Java code, or has none */
    uint64_t pc; /* 0 until the VM has needed it */
    uint64_t fp; /* 0 unless the frame needs it */
};
struct sf_thread_anchor sf_thread_anchor(void);

/* The anchor that a JavaCallWrapper has saved; all 0 if it is unreadable. Safe in a signal handler.
 */
struct sf_thread_anchor sf_call_wrapper_anchor(const struct sf_memory *memory, uint64_t wrapper);

/* The kernel's id of a thread, or 0 if it started before JVMTI could announce it. */
pid_t sf_thread_id_of(jthread thread);

#endif
