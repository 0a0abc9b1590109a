/* The drop-in for AsyncGetCallTrace. */
#include "core/hotspot/threads.h"
#include "core/walk/brief.h"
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
    NATIVE_METHOD_BCI = -3,
    USUAL_OTHER_FRAMES = 128,
};

struct answer {
    jint count;
    bool is_whole; /* no Java frame is missing among or below them, as far as `depth` */
};

_Static_assert(sizeof(struct sf_brief_frame) == sizeof(struct surefoot_call_frame) &&
                   offsetof(struct sf_brief_frame, method_id) ==
                       offsetof(struct surefoot_call_frame, method_id),
               "the walker writes the caller's frames");

/* A gap is bridged by the thread's anchor, so one that follows only native frames hides no Java. */
static struct answer take_java_frames(const struct sf_trace *walk, const struct sf_brief *brief)
{
    size_t count = 0;
    bool is_all_native = true;
    for (size_t i = 0; count < brief->capacity; i++) {
        count += i == brief->position ? brief->count : 0;
        if (i == walk->count || count == brief->capacity)
            break;
        const struct sf_frame *frame = &walk->frames[i];
        if (frame->method) {
            struct sf_brief_frame *out = &brief->frames[count++];
            *out = sf_brief_frame_of(frame->method_id, frame->bci);
            if (frame->kind == SF_FRAME_JNI)
                out->bci = NATIVE_METHOD_BCI;
        } else if (frame->kind == SF_FRAME_GAP && (count > 0 || !is_all_native)) {
            return (struct answer){(jint)count, false};
        } else if (frame->kind == SF_FRAME_STUB) {
            is_all_native = false;
        }
    }
    return (struct answer){(jint)count, count == brief->capacity || walk->end == SF_END_ROOT};
}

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

static jint walk_java(struct sf_seat *seat, const struct sf_thread *thread,
                      struct surefoot_call_frame *out, jint depth)
{
    size_t likely = (size_t)depth + USUAL_OTHER_FRAMES;
    struct sf_trace walk = {.frames = seat->frames,
                            .capacity = likely < SF_SEAT_FRAMES ? likely : SF_SEAT_FRAMES};
    for (;; walk.capacity = SF_SEAT_FRAMES) {
        struct sf_brief brief = {(struct sf_brief_frame *)out, (size_t)depth, 0, 0};
        sf_walk_java_briefly(seat->walker, thread, &walk, &brief);
        struct answer answer = take_java_frames(&walk, &brief);
        if (answer.is_whole)
            return answer.count;
        if (walk.end != SF_END_TOO_DEEP || walk.capacity == SF_SEAT_FRAMES)
            return explain_failure(sf_walker_vm(seat->walker), thread->java_thread, answer.count);
    }
}

struct question {
    struct surefoot_call_trace *trace;
    jint depth;
};

SF_USUAL static void answer_question(struct sf_seat *seat, void *argument)
{
    const struct question *question = argument;
    struct surefoot_call_trace *trace = question->trace;
    seat->thread.java_thread = sf_java_thread_of_env(trace->env_id);
    trace->num_frames = walk_java(seat, &seat->thread, trace->frames, question->depth);
}

SF_USUAL void surefoot_AsyncGetCallTrace(struct surefoot_call_trace *trace, jint depth,
                                         void *ucontext)
{
    if (!trace->env_id || depth <= 0)
        trace->num_frames = trace->env_id ? 0 : NO_JAVA_THREAD;
    else if (!sf_pool_vm())
        trace->num_frames = NOT_STARTED;
    else if (!sf_pool_run(ucontext, answer_question, &(struct question){trace, depth}))
        trace->num_frames = UNKNOWN_STATE;
}
