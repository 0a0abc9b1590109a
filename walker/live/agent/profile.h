/* Samples the JVM for `surefoot profile`, and sends it the traces, until it hangs up. */
#ifndef SF_AGENT_PROFILE_H
#define SF_AGENT_PROFILE_H

#include "core/walk/describe.h"
#include "live/message.h"

#include <jvmti.h>

struct sf_profile_order {
    const char *socket;
    uint64_t interval_ns;
    enum sf_detail detail;
};

/* Connects to the command's socket. One profile runs at a time. */
bool sf_profile_connect(const struct sf_profile_order *order, struct sf_error *error);

/* Starts the profile that has just connected, if any. The pool must be open. */
void sf_profile_start(jvmtiEnv *jvmti, JNIEnv *env);

/* Tells the command, if one is connected, why it gets no profile. */
void sf_profile_fail(const struct sf_error *error);

/* `kind` is SF_MESSAGE_THREAD_STARTED or SF_MESSAGE_THREAD_ENDED. */
void sf_profile_note_thread(jvmtiEnv *jvmti, JNIEnv *env, jthread thread,
                            enum sf_message_kind kind);

void sf_profile_end_with_vm(jvmtiEnv *jvmti, JNIEnv *env);

#endif
