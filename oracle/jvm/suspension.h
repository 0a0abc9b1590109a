/* Suspends a thread and asks JVMTI for its Java frames: those of the virtual thread that it
 * carries, if it does, and then its own. */
#ifndef SF_ORACLE_JVM_SUSPENSION_H
#define SF_ORACLE_JVM_SUSPENSION_H

#include <jvmti.h>

#include "oracle/jvm/scopes.h"

/* Call in Agent_OnLoad. */
bool sf_suspension_init(jvmtiEnv *jvmti, struct sf_error *error);

/* Returns what to pass to ResumeThread; or NULL, with the thread left running. One thread at a
 * time may call it, inside a JNI local frame. */
jthread sf_suspend_and_trace(JNIEnv *env, jthread thread, struct sf_scopes *trace);

#endif
