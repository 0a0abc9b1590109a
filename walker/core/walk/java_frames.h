/* A thread's Java frames alone, as AsyncGetCallTrace gives them. */
#ifndef SF_CORE_JAVA_FRAMES_H
#define SF_CORE_JAVA_FRAMES_H

#include "surefoot.h"

#define SF_NATIVE_METHOD_BCI (-3)

/* The layout of ASGCT_CallFrame. */
struct __attribute__((may_alias)) sf_java_frame {
    int32_t bci; /* -1 where there is none */
    uint64_t method_id;
};

/* Set `frames` and `capacity`, and zero the rest. */
struct sf_java_frames {
    struct sf_java_frame *frames;
    size_t capacity;
    size_t count;
    bool is_whole;  /* no frame is missing, up to `capacity` */
    bool has_gap;   /* the last one is followed by a gap */
    bool has_stubs; /* the walk has met a stub, and no native frame since */
};

/* `scratch` holds the frames of sf_walk_java(). */
void sf_walk_java_frames(struct sf_walker *walker, const struct sf_thread *thread,
                         struct sf_trace *scratch, struct sf_java_frames *java);

/* Appends the Java frames of a trace. Returns whether more are wanted. */
bool sf_java_frames_append(struct sf_java_frames *java, const struct sf_trace *trace);

/* The same for the last frames of a walk. It sets `is_whole`. */
void sf_java_frames_finish(struct sf_java_frames *java, const struct sf_trace *trace);

#endif
