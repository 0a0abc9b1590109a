#include "replay/show/folding.h"

#include "oracle/judge/hash.h"

#define MAX_PERIOD 128
#define FEWEST_FOLDED 6

static uint64_t with_text(uint64_t hash, const char *text)
{
    return text ? sf_hash_text(hash, text, strlen(text)) : hash;
}

static uint64_t with_word(uint64_t hash, uint64_t word)
{
    return sf_hash_word(sf_hash_word(hash) ^ word);
}

uint64_t sf_frame_likeness(const struct sf_stack_frame *frame)
{
    const struct sf_description *names = &frame->names;
    uint64_t hash = with_text(with_text(0, names->class_name), names->name);
    hash =
        with_text(with_text(with_text(hash, names->signature), names->module), frame->disagreement);
    if (names->line)
        hash = with_word(hash, (uint32_t)names->line);
    else if (sf_frame_is_java(&frame->frame))
        hash = with_word(hash, frame->frame.kind == SF_FRAME_JNI ? 0 : (uint32_t)frame->frame.bci);
    else if (frame->frame.kind != SF_FRAME_STUB)
        hash = with_word(hash, frame->frame.pc ^ names->module_offset << 32 ^ frame->frame.cause);
    for (size_t i = 0; frame->contents && i < frame->contents->lock_count; i++) {
        const struct sf_lock *lock = &frame->contents->locks[i];
        hash = with_word(with_text(hash, lock->object.class_name), lock->state);
    }
    for (size_t i = 0; frame->contents && i < frame->contents->local_count; i++) {
        const struct sf_local *local = &frame->contents->locals[i];
        hash = with_word(with_text(hash, local->value), local->object.address + local->missing);
    }
    return with_word(hash, frame->frame.flags & (SF_FRAME_INFERRED | SF_FRAME_CARRIER));
}

static uint64_t with_wait(uint64_t hash, const struct sf_wait *wait)
{
    if (!wait)
        return hash;
    hash = with_text(with_text(with_word(hash, wait->kind), wait->object.class_name), wait->name);
    return wait->owner_count ? with_word(hash, wait->object.address) : hash;
}

/* A waiting thread's way through the JVM depends on whether its caller is compiled. */
static bool tells_threads_apart(const struct sf_stack_frame *frame, bool is_waiting)
{
    return !is_waiting || !(frame->frame.kind == SF_FRAME_STUB || sf_frame_is_in_jvm(frame) ||
                            sf_frame_is_in_runtime_library(frame));
}

uint64_t sf_thread_likeness(const struct sf_walked_thread *walked)
{
    const struct sf_input_thread *thread = walked->thread;
    uint64_t hash = with_text(with_text(thread->unmounted, thread->state), walked->stack.end);
    hash = with_wait(hash, thread->waiting_for);
    bool is_unique = thread->crashed;
    bool is_waiting = thread->state && strcmp(thread->state, "RUNNABLE") != 0;
    for (size_t i = 0; i < walked->stack.frames.count; i++) {
        const struct sf_stack_frame *frame = &walked->stack.frames.items[i];
        is_unique |= frame->contents && frame->contents->local_count;
        if (tells_threads_apart(frame, is_waiting))
            hash = with_word(hash, sf_frame_likeness(frame));
    }
    return is_unique ? with_word(hash, walked->index) : hash;
}

struct sf_recursion sf_find_recursion(const uint64_t *likenesses, size_t count)
{
    struct sf_recursion best = {0};
    for (size_t period = 1; period <= MAX_PERIOD && period < count; period++) {
        size_t end = period;
        while (end < count && likenesses[end] == likenesses[end - period])
            end++;
        size_t repeats = end / period - 1;
        if (repeats > 1 && repeats * period >= FEWEST_FOLDED &&
            repeats * period > best.repeats * best.period)
            best = (struct sf_recursion){period, repeats};
    }
    return best;
}
