/* Finds the physical frames beneath a burst, as HotSpot's frame::sender does: by declared frame
 * sizes, the interpreter's links and anchors, and by libunwind between entry frames. Each has
 * stopped at a call, so no code is read. A frame is taken only once its Java frames, or those of an
 * older one, have been found to be the ones that JVMTI listed. Safe in a signal handler. */
#ifndef SF_ORACLE_STEP_OLDER_FRAMES_H
#define SF_ORACLE_STEP_OLDER_FRAMES_H

#include "oracle/jvm/native_truth.h"
#include "oracle/step/chunks.h"
#include "oracle/step/shadow.h"

/* Scratch space. */
struct sf_older_frames {
    struct sf_shadow_frame frames[SF_SHADOW_MAX_FRAMES]; /* innermost first */
    struct sf_native_truth native;
};

enum sf_older_result {
    SF_OLDER_FOUND, /* some or all; the rest stay logical */
    SF_OLDER_NOT_FOUND,
    SF_OLDER_DISAGREES, /* with the logical frames. The shadow stack is unchanged */
};

/* For a shadow stack of logical frames alone, and a thread in native code. */
enum sf_older_result sf_find_all_frames(struct sf_older_frames *scratch, struct sf_shadow *shadow,
                                        const ucontext_t *context, const struct sf_chunks *chunks);

/* Replaces the logical frames in `span`, starting from the Java frame above them. If that is
 * compiled, its `sp` must be that of its whole frame. `chunks` may be NULL. */
enum sf_older_result sf_find_callers(struct sf_older_frames *scratch, struct sf_shadow *shadow,
                                     struct sf_shadow_span span, const struct sf_chunks *chunks);

#endif
