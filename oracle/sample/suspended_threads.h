/* Now and then suspends the Java threads, and samples them with JVMTI's and jstack's answers. */
#ifndef SF_ORACLE_SAMPLE_SUSPENDED_THREADS_H
#define SF_ORACLE_SAMPLE_SUSPENDED_THREADS_H

#include "surefoot.h"

#include <jni.h>

bool sf_suspended_sampling_start(JNIEnv *env, struct sf_error *error);

/* Returns once no thread is suspended, and none will be. */
void sf_suspended_sampling_end(void);

#endif
