/* AsyncGetCallTrace (AGCT), and the guest: a walker with the same signature, named by --walker. */
#ifndef SF_ORACLE_JVM_AGCT_H
#define SF_ORACLE_JVM_AGCT_H

#include <jni.h>
#include <jvmti.h>
#include <ucontext.h>

#include "oracle/protocol/shared.h"

struct sf_agct_frame {
    jint bci; /* negative where there is none */
    jmethodID method;
};

struct sf_agct_trace {
    JNIEnv *env;
    jint frame_count; /* or an error code */
    struct sf_agct_frame *frames;
};

/* Too large for a signal handler's stack. */
struct sf_agct_buffer {
    struct sf_agct_frame frames[SF_PROBE_MAX_FRAMES];
    struct sf_claim claims[SF_PROBE_MAX_FRAMES + 1];
    int32_t status; /* 0, or the walker's error code */
};

/* Finds AGCT, and loads the guest if the options name one. */
bool sf_agct_init(struct sf_shared *memory, struct sf_error *error);

/* False under --no-agct, and on Zero before JDK 17, which AGCT aborts. */
bool sf_agct_is_asked(void);

/* Asks SF_GRADED_AGCT or SF_GRADED_GUEST about the calling thread, from a signal handler. Methods
 * are keyed by jmethodID. A failure is an account of one hole, with the error as its cause. */
struct sf_account sf_agct_ask(enum sf_graded walker, JNIEnv *env, const ucontext_t *context,
                              struct sf_agct_buffer *buffer);

#endif
