/* Samples the JVM for `surefoot profile`, and passes it the traces, until it hangs up. */
#ifndef SF_AGENT_PROFILE_H
#define SF_AGENT_PROFILE_H

#include "walker/core/walk/describe.h"
#include "walker/live/message.h"

#include <jvmti.h>

struct sf_profile_order {
    const char *socket;
    uint64_t interval_ns;
    enum sf_detail detail;
    /* Or else the user's own words, for a command that the agent starts. */
    const char *file, *interval, *duration;
    bool by_thread;
};

/* Connects to the command, and starts sampling. One profile runs at a time. The pool must be
 * prepared. For a new JVM, which would not start after a failure, it fails only if the user's file
 * cannot be written. */
bool sf_profile_start(const struct sf_profile_order *order, bool is_jvm_new,
                      struct sf_error *error);

/* The part of starting a profile that needs an open pool. Does nothing if none has just started. */
void sf_profile_meet_jvm(jvmtiEnv *jvmti, JNIEnv *env);

/* Ends the profile, if there is one, and tells the command why. */
void sf_profile_fail(const struct sf_error *error);

/* `kind` is SF_MESSAGE_THREAD_STARTED or SF_MESSAGE_THREAD_ENDED. */
void sf_profile_note_thread(jvmtiEnv *jvmti, JNIEnv *env, jthread thread,
                            enum sf_message_kind kind);

void sf_profile_end_with_vm(jvmtiEnv *jvmti, JNIEnv *env);

#endif
