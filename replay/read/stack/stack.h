/* A thread's stack with its names: what the output formats show. Zero-initialise one to start. */
#ifndef SF_REPLAY_READ_STACK_STACK_H
#define SF_REPLAY_READ_STACK_STACK_H

#include "replay/read/stack/contents.h"
#include "surefoot.h"
#include "walker/api/base.h"

/* A thread with more frames ends as "too_deep". */
#define SF_MAX_FRAMES (1 << 22)

/* Where a frame comes from. A frame that both found has both bits. */
enum sf_origin {
    SF_ORIGIN_WALKED = 1 << 0,
    SF_ORIGIN_REPORTED = 1 << 1, /* listed in the JVM's hs_err log */
};

/* What is unknown is 0, "" or SF_NO_BCI. frame.found_by and frame.place count only if walked. */
struct sf_stack_frame {
    struct sf_frame frame;
    struct sf_description names;
    unsigned origin;
    bool is_inlined_native;   /* a C function that is part of the next frame */
    const char *disagreement; /* what the JVM reported in this place instead; or NULL */
    /* Of a Java frame, if the input has them; or NULL. A copy of the frame shares them. */
    const struct sf_frame_contents *contents;
};

struct sf_stack {
    SF_ARRAY(struct sf_stack_frame) frames; /* innermost first */
    const char *end;      /* sf_end_name(), or a like string that outlives the stack */
    uint64_t end_address; /* or 0 */
    struct sf_pool pool;  /* the frames' strings and contents */
};

void sf_stack_deinit(struct sf_stack *stack);

/* Appends a copy of the frame and its strings, where NULL counts as "". False if memory ran out. */
bool sf_stack_add(struct sf_stack *stack, const struct sf_stack_frame *frame);

/* Names the frames of a walk and appends them, with its end. False if memory ran out. */
bool sf_stack_add_trace(struct sf_stack *stack, struct sf_walker *walker,
                        const struct sf_trace *trace);

/* It ends at the root and has no gap. */
bool sf_stack_is_complete(const struct sf_stack *stack);

/* `starts` ends with NULL. */
bool sf_starts_with_any(const char *text, const char *const *starts);

bool sf_frame_is_in_jvm(const struct sf_stack_frame *frame);

/* In the library of C or C++, or of the system. */
bool sf_frame_is_in_runtime_library(const struct sf_stack_frame *frame);

bool sf_is_jdk_class(const char *class_name);

/* It is part of the next frame, whose pc it has. */
static inline bool sf_stack_frame_is_inlined(const struct sf_stack_frame *frame)
{
    return frame->frame.kind == SF_FRAME_INLINED || frame->is_inlined_native;
}

/* A pc of 0 is an unknown one, except after a call through a null pointer. */
static inline bool sf_frame_has_pc(const struct sf_frame *frame)
{
    return frame->pc || (frame->kind == SF_FRAME_NATIVE && frame->flags & SF_FRAME_INTERRUPTED);
}

static inline bool sf_frame_is_java(const struct sf_frame *frame)
{
    return frame->kind != SF_FRAME_STUB && frame->kind != SF_FRAME_NATIVE &&
           frame->kind != SF_FRAME_GAP;
}

#endif
