/* Where a mounted virtual thread's frozen frames are. */
#ifndef SF_ORACLE_STEP_CHUNKS_H
#define SF_ORACLE_STEP_CHUNKS_H

#include "walker/api/base.h"

#include <jvmti.h>

#define SF_MAX_CHUNKS 64

/* The collector may move a chunk at any time, so what is read there has to be checked. */
struct sf_chunks {
    struct sf_range frames[SF_MAX_CHUNKS]; /* from each StackChunk's sp to its bottom */
    size_t count;
};

/* Call once the stepper's signal handlers are installed. */
void sf_chunks_init(JNIEnv *env);

/* Lists the youngest first. Whatever `carrier` runs must be suspended. */
void sf_chunks_of(JNIEnv *env, jthread carrier, struct sf_chunks *chunks);

#endif
