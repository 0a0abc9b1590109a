/* A virtual thread that waits while it is mounted could not leave its carrier. */
#include "replay/diagnose/hangs/steps.h"
#include "replay/read/input/thread_walk.h"

#include <stdlib.h>
#include <string.h>

enum cause {
    NATIVE_FRAME,
    MONITOR,
    UNKNOWN,
    CAUSE_COUNT,
};

static bool is_pinned(const struct sf_party *party)
{
    const struct sf_input_thread *thread = party->thread;
    if (!party->identity.virtual_id || !thread->thread.java_thread || !thread->waiting_for)
        return false;
    /* These stop a thread wherever it is. In the VM, it may be just about to unmount. */
    enum sf_wait_kind kind = thread->waiting_for->kind;
    return kind != SF_WAIT_VM_MUTEX && kind != SF_WAIT_VM_OPERATION && kind != SF_WAIT_SAFEPOINT &&
           thread->vm_state && strcmp(thread->vm_state, "blocked") == 0;
}

static enum cause cause_of(struct sf_graph *graph, const struct sf_party *party)
{
    enum sf_wait_kind kind = party->thread->waiting_for->kind;
    bool has_native_frame = kind == SF_WAIT_CLASS_INITIALIZATION;
    bool has_monitor = kind == SF_WAIT_MONITOR;
    bool is_below_java = false;
    struct sf_stack stack = {0};
    sf_stored(graph->inspector, sf_input_walk(&graph->jvm->input, party->thread, &stack));
    for (size_t i = 0; i < stack.frames.count; i++) {
        const struct sf_stack_frame *frame = &stack.frames.items[i];
        if (frame->frame.flags & SF_FRAME_CARRIER)
            break;
        has_native_frame |= is_below_java && frame->frame.kind == SF_FRAME_NATIVE;
        has_monitor |= frame->contents && frame->contents->lock_count > 0;
        is_below_java |= sf_frame_is_java(&frame->frame);
    }
    sf_stack_deinit(&stack);
    if (has_native_frame)
        return NATIVE_FRAME;
    return has_monitor ? MONITOR : UNKNOWN;
}

void sf_find_pinned_threads(struct sf_graph *graph)
{
    static const char *const names[CAUSE_COUNT] = {"native_frame", "monitor", NULL};
    SF_ARRAY(struct sf_party *) groups[CAUSE_COUNT] = {0};
    for (size_t i = 0; i < graph->parties.count; i++) {
        struct sf_party *party = graph->parties.items[i];
        if (!is_pinned(party))
            continue;
        enum cause cause = cause_of(graph, party);
        sf_stored(graph->inspector, sf_array_push(&groups[cause], party));
    }
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        sf_graph_add_finding(graph, SF_FINDING_PINNED, groups[i].items, groups[i].count,
                             groups[i].count, names[i]);
        free((void *)groups[i].items);
    }
}
