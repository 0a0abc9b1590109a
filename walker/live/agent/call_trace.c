/* The drop-in for AsyncGetCallTrace. */
#include "walker/core/hotspot/threads.h"
#include "walker/core/walk/java_frames.h"
#include "walker/live/agent/java_threads.h"
#include "walker/live/agent/pool.h"
#include "walker/live/collections.h"

enum call_trace_error {
    NOT_STARTED = -1,
    UNKNOWN_NOT_IN_JAVA = -3,
    NOT_WALKABLE_NOT_IN_JAVA = -4,
    UNKNOWN_IN_JAVA = -5,
    NOT_WALKABLE_IN_JAVA = -6,
    UNKNOWN_STATE = -7,
    NO_JAVA_THREAD = -8,
};

_Static_assert(sizeof(struct sf_java_frame) == sizeof(struct surefoot_call_frame) &&
                   offsetof(struct sf_java_frame, method_id) ==
                       offsetof(struct surefoot_call_frame, method_id),
               "the walker writes the caller's frames");

SF_RARE static jint explain_failure(const struct sf_vm *vm, uint64_t address, jint found)
{
    struct sf_java_thread thread;
    struct sf_anchor anchor;
    if (!sf_java_thread_read(vm, address, &thread) ||
        !sf_anchor_read(vm, address + sf_vm_offset(vm, SF_THREAD_ANCHOR), &anchor))
        return NO_JAVA_THREAD;
    if ((thread.state & ~1) == SF_THREAD_IN_JAVA)
        return found > 0 ? NOT_WALKABLE_IN_JAVA : UNKNOWN_IN_JAVA;
    if (found > 0)
        return NOT_WALKABLE_NOT_IN_JAVA;
    return anchor.sp ? UNKNOWN_NOT_IN_JAVA : 0;
}

static jint walk_java(struct sf_walker_slot *slot, const struct sf_thread *thread,
                      struct surefoot_call_frame *out, jint depth)
{
    struct sf_trace scratch = {.frames = slot->frames, .capacity = SF_SLOT_FRAMES};
    const struct sf_vm *vm = sf_walker_vm(slot->walker);
    struct sf_java_frames java;
    unsigned repeats = 0;
    do {
        java = (struct sf_java_frames){.frames = (struct sf_java_frame *)out,
                                       .capacity = (size_t)depth};
        sf_walk_java_frames(slot->walker, thread, &scratch, &java);
    } while (sf_must_repeat_walk(vm, &slot->memory, &scratch, &repeats));
    bool is_cut_off = repeats > 0 && scratch.end == SF_END_CONTINUATION;
    return java.is_whole && !is_cut_off
               ? (jint)java.count
               : explain_failure(vm, thread->java_thread, (jint)java.count);
}

struct call_trace_arguments {
    struct surefoot_call_trace *trace;
    jint depth;
};

SF_USUAL static void answer_call(struct sf_walker_slot *slot, void *argument)
{
    const struct call_trace_arguments *call = argument;
    struct surefoot_call_trace *trace = call->trace;
    slot->thread.java_thread = sf_java_thread_of_env(trace->env_id);
    trace->num_frames = walk_java(slot, &slot->thread, trace->frames, call->depth);
}

SF_USUAL void surefoot_AsyncGetCallTrace(struct surefoot_call_trace *trace, jint depth,
                                         void *ucontext)
{
    if (!trace->env_id || depth <= 0)
        trace->num_frames = trace->env_id ? 0 : NO_JAVA_THREAD;
    else if (!sf_pool_vm())
        trace->num_frames = NOT_STARTED;
    else if (!sf_pool_run(ucontext, answer_call, &(struct call_trace_arguments){trace, depth}))
        trace->num_frames = UNKNOWN_STATE;
}
