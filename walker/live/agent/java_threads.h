/* From a thread of this process to HotSpot's JavaThread. */
#ifndef SF_AGENT_JAVA_THREADS_H
#define SF_AGENT_JAVA_THREADS_H

#include "walker/core/hotspot/vm.h"

#include <jvmti.h>

/* `current` is the calling thread's java.lang.Thread. */
bool sf_java_threads_init(JNIEnv *env, jthread current, struct sf_error *error);

/* The part of that which walks need, for a JVM that has no such object yet, and only one thread. */
bool sf_java_threads_init_early(JNIEnv *env, const struct sf_vm *vm);

/* 0 unless the thread is alive. */
uint64_t sf_java_thread_of_object(JNIEnv *env, jthread thread);

/* Call it when JVMTI has returned so many, or -Xcheck:jni prints a warning at the next JNI call. */
void sf_expect_local_references(JNIEnv *env, jint count);

/* Signal-safe. */
uint64_t sf_java_thread_of_env(const JNIEnv *env);

/* What HotSpot knows of the calling thread. Each range is empty where it knows nothing. */
struct sf_current_thread {
    struct sf_range java_thread; /* the JavaThread itself, if the thread can run Java */
    struct sf_range stack;
};

/* Signal-safe. */
const struct sf_current_thread *sf_current_thread(const struct sf_vm *vm);

#endif
