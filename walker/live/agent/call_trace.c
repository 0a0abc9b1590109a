/* The drop-in for AsyncGetCallTrace. */
#include "core/hotspot/threads.h"
#include "live/agent/java_threads.h"
#include "live/agent/pool.h"

enum call_trace_error {
    NOT_STARTED = -1,
    UNKNOWN_NOT_IN_JAVA = -3,
    NOT_WALKABLE_NOT_IN_JAVA = -4,
    UNKNOWN_IN_JAVA = -5,
    NOT_WALKABLE_IN_JAVA = -6,
    UNKNOWN_STATE = -7,
    NO_JAVA_THREAD = -8,
};

enum {
    NO_BCI = -1,
    NATIVE_METHOD_BCI = -3,
    USUAL_OTHER_FRAMES = 128,
};

struct answer {
    jint count;
    bool is_whole; /* no Java frame is missing among or below them, as far as `depth` */
};

/* A gap is bridged by the thread's anchor, so one that follows only native frames hides no Java. */
static struct answer take_java_frames(const struct sf_trace *walk, struct surefoot_call_frame *out,
                                      jint depth)
{
    jint count = 0;
    bool is_all_native = true;
    for (size_t i = 0; i < walk->count && count < depth; i++) {
        const struct sf_frame *frame = &walk->frames[i];
        if (frame->method) {
            jint bci = frame->bci < 0 ? NO_BCI : frame->bci;
            out[count++] = (struct surefoot_call_frame){
                frame->kind == SF_FRAME_JNI ? NATIVE_METHOD_BCI : bci, (jmethodID)frame->method_id};
        } else if (frame->kind == SF_FRAME_GAP && (count > 0 || !is_all_native)) {
            return (struct answer){count, false};
        } else if (frame->kind == SF_FRAME_STUB) {
            is_all_native = false;
        }
    }
    return (struct answer){count, count == depth || walk->end == SF_END_ROOT};
}

static jint explain_failure(const struct sf_vm *vm, uint64_t address, jint found)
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

static jint walk_java(struct sf_seat *seat, const struct sf_thread *thread,
                      struct surefoot_call_frame *out, jint depth)
{
    size_t likely = (size_t)depth + USUAL_OTHER_FRAMES;
    struct sf_trace walk = {.frames = seat->frames,
                            .capacity = likely < SF_SEAT_FRAMES ? likely : SF_SEAT_FRAMES};
    for (;; walk.capacity = SF_SEAT_FRAMES) {
        sf_walk_java(seat->walker, thread, &walk);
        struct answer answer = take_java_frames(&walk, out, depth);
        if (answer.is_whole)
            return answer.count;
        if (walk.end != SF_END_TOO_DEEP || walk.capacity == SF_SEAT_FRAMES)
            return explain_failure(sf_walker_vm(seat->walker), thread->java_thread, answer.count);
    }
}

void surefoot_AsyncGetCallTrace(struct surefoot_call_trace *trace, jint depth, void *ucontext)
{
    if (!trace->env_id || depth <= 0) {
        trace->num_frames = trace->env_id ? 0 : NO_JAVA_THREAD;
        return;
    }
    struct sf_seat *seat = sf_pool_take(ucontext);
    if (!seat) {
        trace->num_frames = sf_pool_vm() ? UNKNOWN_STATE : NOT_STARTED;
        return;
    }
    struct sf_thread thread;
    thread.java_thread = sf_java_thread_of_env(trace->env_id);
    sf_registers_from_context(ucontext, &thread.registers);
    trace->num_frames = walk_java(seat, &thread, trace->frames, depth);
    sf_pool_give_back(seat);
}
