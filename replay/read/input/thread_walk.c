#include "replay/read/input/thread_walk.h"

#include "replay/read/input/sources.h"
#include "replay/read/stack/merge.h"
#include "walker/api/inspection.h"

#include <stdlib.h>

static bool walk(struct sf_walker *walker, const struct sf_input_thread *thread,
                 struct sf_stack *stack)
{
    for (size_t capacity = 1024;; capacity *= 8) {
        struct sf_trace trace = {.capacity = capacity};
        trace.frames = malloc(capacity * sizeof *trace.frames);
        if (!trace.frames)
            return false;
        if (thread->unmounted)
            sf_walk_continuation(walker, thread->continuation, &trace);
        else
            sf_walk(walker, &thread->thread, &trace);
        sf_prune_chains(walker, &trace);
        bool final = trace.end != SF_END_TOO_DEEP || capacity >= SF_MAX_FRAMES;
        bool named = final && sf_stack_add_trace(stack, walker, &trace);
        free(trace.frames);
        if (final)
            return named;
    }
}

static bool copy(const struct sf_stack *from, struct sf_stack *to)
{
    to->end = from->end;
    to->end_address = from->end_address;
    for (size_t i = 0; i < from->frames.count; i++) {
        if (!sf_stack_add(to, &from->frames.items[i]))
            return false;
    }
    return true;
}

bool sf_input_walk_unmerged(struct sf_input *input, const struct sf_input_thread *thread,
                            struct sf_stack *stack)
{
    if (thread->stored)
        return copy(thread->stored, stack);
    return input->ops->walk ? input->ops->walk(input, thread, stack)
                            : walk(input->walker, thread, stack);
}

bool sf_input_walk(struct sf_input *input, const struct sf_input_thread *thread,
                   struct sf_stack *stack)
{
    return sf_input_walk_unmerged(input, thread, stack) &&
           (!thread->reported || sf_stack_merge(stack, thread->reported)) &&
           (!input->frame_reader || input->frame_reader->read(input, thread, stack)) &&
           sf_add_sources(input, stack);
}
