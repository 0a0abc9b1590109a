#include "input/thread_walk.h"

#include "stack/merge.h"

#include <stdlib.h>

static bool walk(struct sf_walker *walker, const struct sf_thread *thread, struct sf_stack *stack)
{
    for (size_t capacity = 1024;; capacity *= 8) {
        struct sf_trace trace = {.capacity = capacity};
        trace.frames = malloc(capacity * sizeof *trace.frames);
        if (!trace.frames)
            return false;
        sf_walk(walker, thread, &trace);
        bool final = trace.end != SF_END_TOO_DEEP || capacity >= SF_MAX_FRAMES;
        bool named = final && sf_stack_add_trace(stack, walker, &trace);
        free(trace.frames);
        if (final)
            return named;
    }
}

bool sf_input_walk(struct sf_input *input, const struct sf_input_thread *thread,
                   struct sf_stack *stack)
{
    bool walked = input->ops->walk ? input->ops->walk(input, thread, stack)
                                   : walk(input->walker, &thread->thread, stack);
    return walked && (!thread->reported || sf_stack_merge(stack, thread->reported));
}
