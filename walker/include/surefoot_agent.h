/* libsurefoot-agent.so: walks stacks from a signal handler in a live JVM.
 *
 * Functions marked "signal-safe" take no lock, allocate nothing, keep errno, use under 512 bytes of
 * the caller's stack, and never fault on unreadable memory. `ucontext` is the handler's third
 * argument, or NULL for the calling thread here and now. */
#ifndef SUREFOOT_AGENT_H
#define SUREFOOT_AGENT_H

#include "surefoot.h"

#include <jni.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Signal-safe. The SUREFOOT_VERSION of the agent that is loaded, which may be another embedder's.
 */
uint32_t surefoot_version(void);

/** Does what a bare -agentpath does, for an agent that links or dlopens this library. Call it from
 * Agent_OnLoad, or later on a Java thread. `options` may be NULL; docs/embedding.md lists them. */
bool surefoot_start(JavaVM *vm, const char *options, struct sf_error *error);

/* The drop-in for AsyncGetCallTrace, with the layout of its ASGCT_ structures. */

struct surefoot_call_frame {
    jint lineno; /**< the bci; -3 in a native method */
    jmethodID method_id;
};

struct surefoot_call_trace {
    JNIEnv *env_id;  /**< in: the calling thread's */
    jint num_frames; /**< out: 0 if it has no Java frames, or one of AGCT's error codes */
    struct surefoot_call_frame *frames;
};

/** Signal-safe. */
void surefoot_AsyncGetCallTrace(struct surefoot_call_trace *trace, jint depth, void *ucontext);

/* Mixed stacks. Names are copied during the walk, so they outlive their class or library. A Java
 * frame's `method_id` is the jmethodID that the drop-in gives. */

#define SUREFOOT_MAX_FRAMES 8192

enum surefoot_outcome {
    SUREFOOT_EXACT,
    SUREFOOT_APPROXIMATE, /**< complete, but its top Java frame is SF_FRAME_APPROXIMATE */
    SUREFOOT_INCOMPLETE,  /**< has a gap, or stops short of the root */
    SUREFOOT_DROPPED,     /**< there is no trace */
    SUREFOOT_OUTCOME_COUNT,
};

struct surefoot_frame {
    struct sf_frame frame;
    struct sf_description names;
};

struct surefoot_trace {
    uint64_t tag;     /**< of the request; otherwise 0 */
    uint64_t time_ns; /**< on CLOCK_MONOTONIC */
    int32_t tid;
    enum surefoot_outcome outcome;
    enum sf_end end;
    size_t count;
    struct surefoot_frame *frames; /**< innermost first */
};

/** Signal-safe. Builds the trace, with its frames and names, in `buffer`, which is aligned as by
 * malloc. A frame takes about 300 bytes; those that do not fit end the trace at SF_END_TOO_DEEP.
 * Returns NULL before the JVM has started, or if every walker is busy. */
const struct surefoot_trace *surefoot_walk(void *ucontext, void *buffer, size_t size);

/* Other threads. A thread is named by its JNIEnv, and NULL is the calling one. Any other must stay
 * suspended during the call, as in a signal handler that waits, and `ucontext` must be from that
 * suspension. The caller need not be a Java thread. */

enum surefoot_status {
    SUREFOOT_OK,
    SUREFOOT_NO_TRACE,    /**< for one of the causes in enum surefoot_drop, or a tiny buffer */
    SUREFOOT_BAD_HANDLE,  /**< it has been stopped, or was never opened */
    SUREFOOT_BAD_THREAD,  /**< no live Java thread has this JNIEnv */
    SUREFOOT_BAD_CONTEXT, /**< it is unreadable, or its sp is not in that thread's stack */
};

/** The JNIEnv of a platform thread, or NULL unless it is alive and the agent has started. `env` is
 * the caller's own. */
JNIEnv *surefoot_env_of(JNIEnv *env, jobject thread);

/** Signal-safe. As surefoot_walk(). On success `buffer` starts with the struct surefoot_trace. */
enum surefoot_status surefoot_walk_thread(JNIEnv *thread, void *ucontext, void *buffer,
                                          size_t size);

/* Requests: ask in the handler, and receive outside it. Each embedder opens a handle, which has its
 * own receiver, delivery thread, queue and counts. */

typedef uint64_t surefoot_handle;

#define SUREFOOT_MAX_HANDLES 8

/** Runs on a thread of the agent's, one trace at a time. The trace lasts until it returns. */
typedef void surefoot_receiver(const struct surefoot_trace *trace, void *context);

/** Returns 0 and fills `error` on failure. No value is ever returned twice. */
surefoot_handle surefoot_open(surefoot_receiver *receiver, void *context, struct sf_error *error);

/** Signal-safe. The trace is delivered within about 50 ms, and before the JVM exits. Requests with
 * a bad handle, thread or context are not counted. */
enum surefoot_status surefoot_handle_request(surefoot_handle handle, JNIEnv *thread, void *ucontext,
                                             uint64_t tag);

enum surefoot_drop {
    SUREFOOT_DROP_NOT_RUNNING, /**< the JVM or the agent is starting, or exiting */
    SUREFOOT_DROP_NO_RECEIVER,
    SUREFOOT_DROP_WALKERS_BUSY,
    SUREFOOT_DROP_QUEUE_FULL,
    SUREFOOT_DROP_COUNT,
};

#define SUREFOOT_MAX_CAUSES 32

/** Requests that are still waiting are in `requests` alone. */
struct surefoot_counts {
    uint64_t requests;
    uint64_t outcomes[SUREFOOT_OUTCOME_COUNT];
    uint64_t incomplete[SUREFOOT_MAX_CAUSES]; /**< by the enum sf_end of the first gap or the end */
    uint64_t dropped[SUREFOOT_DROP_COUNT];
};

/** Signal-safe. False for a bad handle. */
bool surefoot_handle_counts(surefoot_handle handle, struct surefoot_counts *counts);

/** Waits for requests that are under way. The receiver then gets the traces that are waiting, on
 * the calling thread, and is not called afterwards. Handlers may go on using the handle, and get
 * SUREFOOT_BAD_HANDLE. `counts` may be NULL; else it gets the final ones. Fails in a receiver. */
bool surefoot_stop(surefoot_handle handle, struct surefoot_counts *counts, struct sf_error *error);

/* The default handle, which all embedders share. It is always open, and at first has no receiver.
 */

#define SUREFOOT_DEFAULT_HANDLE ((surefoot_handle)1)

/** Replaces its receiver, or with NULL removes it. The old one first gets the traces that are
 * waiting, on the calling thread, and is not called afterwards. Fails in a receiver. */
bool surefoot_set_receiver(surefoot_receiver *receiver, void *context, struct sf_error *error);

/** Signal-safe. A request for the calling thread. Returns false if it was dropped. */
bool surefoot_request(void *ucontext, uint64_t tag);

/** Signal-safe. */
void surefoot_get_counts(struct surefoot_counts *counts);

#ifdef __cplusplus
}
#endif

#endif
