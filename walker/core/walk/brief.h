/* A walk for those who want only the method and bci of each Java frame, and soon. */
#ifndef SF_CORE_BRIEF_H
#define SF_CORE_BRIEF_H

#include "surefoot.h"

struct __attribute__((may_alias)) sf_brief_frame {
    int32_t bci; /* -1 where there is none */
    void *method_id;
};

/* `frames` stands for all of a trace's Java frames. The walk fills in one stretch of them, of which
 * the trace then has nothing: the `count` that come just before its frame `position`. */
struct sf_brief {
    struct sf_brief_frame *frames;
    size_t capacity;
    size_t position, count;
};

static inline struct sf_brief_frame sf_brief_frame_of(uint64_t method_id, int32_t bci)
{
    return (struct sf_brief_frame){bci < 0 ? -1 : bci, (void *)(uintptr_t)method_id};
}

/* sf_walk_java(), with `position` and `count` zero at first. */
void sf_walk_java_briefly(struct sf_walker *walker, const struct sf_thread *thread,
                          struct sf_trace *trace, struct sf_brief *brief);

#endif
