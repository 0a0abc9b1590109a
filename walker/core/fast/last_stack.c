/* A walk finds each frame only from the one before, so its cache misses come one after another. But
 * the older frames are mostly those of the last walk, and what they need can be fetched at once. */
#include "walker/core/fast/caches.h"

#define MAX_FRAMES 96

SF_USUAL void sf_fast_expect_frames(struct sf_walker *walker, const struct sf_frame *frames,
                                    size_t count)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    uint64_t const_method = sf_vm_offset(&walker->vm, SF_METHOD_CONST);
    for (size_t i = count > MAX_FRAMES ? count - MAX_FRAMES : 0; i < count; i++) {
        const struct sf_frame *frame = &frames[i];
        if (frame->method_id && fast->methods) {
            __builtin_prefetch(sf_method_bucket(fast->methods, frame->method));
            sf_prefetch(frame->method_id, 1);
        }
        if (frame->kind == SF_FRAME_INTERPRETED)
            sf_prefetch(frame->method + const_method, 1);
        if (frame->kind == SF_FRAME_COMPILED)
            __builtin_prefetch(sf_call_pair(fast, frame->pc));
        else if (frame->kind != SF_FRAME_INLINED && (i == 0 || frame->pc != frame[-1].pc))
            sf_prefetch((uintptr_t)sf_site_pair(fast, frame->pc, false),
                        sizeof(struct sf_cached_site));
    }
}
