/* A snapshot: one thread at one instant, and the stacks ("answers") that independent sources gave
 * for it. */
#ifndef SF_CORPUS_SNAPSHOT_H
#define SF_CORPUS_SNAPSHOT_H

#include "surefoot.h"

/* How much of a JavaThread's vtable a snapshot holds. Walkers tell kinds of thread apart by it. */
#define SF_THREAD_VTABLE_SIZE 256

/* Strongest first. The numbers are part of the pack format. */
enum sf_source {
    SF_SOURCE_STEPPING = 1,
    SF_SOURCE_JVMTI = 2,
    SF_SOURCE_JSTACK = 3,
    SF_SOURCE_CODE_EVENTS = 4, /* JVMTI's CompiledMethodLoad and DynamicCodeGenerated */
    SF_SOURCE_AGCT = 5,
    SF_SOURCE_LIBUNWIND = 6,
    SF_SOURCE_LISTINGS = 7, /* no stack, but what the frames of the other answers are */
};

/* Whatever a source does not know is NULL, 0 or SF_NO_BCI. */
struct sf_answer_frame {
    const char *name; /* Java frames: "java/lang/String.compareTo(Ljava/lang/String;)I" */
    uint64_t pc;
    uint64_t sp;
    int32_t bci;
    int32_t line;
    uint32_t flags; /* the oracle's own; a pack stores them as they are */
};

struct sf_answer {
    enum sf_source source;
    int32_t status;   /* 0, or the source's error code */
    uint32_t flags;   /* the oracle's own */
    const char *note; /* why the answer is absent, partial or refuted; or NULL */
    const struct sf_answer_frame *frames; /* innermost first */
    size_t frame_count;
};

struct sf_snapshot {
    struct sf_thread thread;
    /* Just past the stack's highest byte, or 0. Needed for a thread that has no JavaThread. */
    uint64_t stack_end;
    uint64_t tid;
    const char *thread_name; /* or NULL */
    const char *label;       /* why it was kept, such as the hard case that it shows; or NULL */
    const char *details;     /* a JSON object with anything else (state, signal); or NULL */
    const struct sf_answer *answers;
    size_t answer_count;
};

#endif
