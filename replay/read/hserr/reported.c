#include "replay/read/hserr/reported.h"

#include "replay/read/stack/frame_text.h"

#include <string.h>

struct joiner {
    const struct sf_log *log;
    const struct sf_log_binaries *binaries;
    const struct sf_frame_list *java;
    size_t next_java;
    struct sf_stack *stack;
    char disagreement[SF_FRAME_TEXT_SIZE]; /* to be attached to the next frame */
};

/* For a native method or a stub, the Java list may have a pc that lies before its call. */
static bool is_same(const struct sf_stack_frame *a, const struct sf_stack_frame *b)
{
    return a->frame.kind == b->frame.kind && a->frame.bci == b->frame.bci &&
           (a->frame.pc == b->frame.pc || a->frame.kind == SF_FRAME_JNI ||
            a->frame.kind == SF_FRAME_STUB) &&
           strcmp(a->names.name, b->names.name) == 0 &&
           strcmp(a->names.class_name, b->names.class_name) == 0;
}

/* Only C code calls the stub by which Java is entered. */
static bool has_native_caller(const struct sf_stack_frame *frame)
{
    return frame->frame.kind == SF_FRAME_STUB &&
           (strstr(frame->names.name, "call_stub") || strstr(frame->names.name, "upcall_stub"));
}

/* After a jump to a bad address, some JVMs start the list at the caller. A library begins on a
 * page, so an offset in it has the low bits of its pc. */
static bool may_be_at_crash(const struct sf_log *log, const struct sf_stack_frame *frame)
{
    const uint64_t page = 0x1000;
    if (!log->crash.has_pc || frame->frame.kind == SF_FRAME_GAP)
        return false;
    if (frame->frame.pc || (frame->frame.kind == SF_FRAME_NATIVE && !frame->names.module[0]))
        return frame->frame.pc == log->crash.pc;
    if (frame->names.module[0])
        return log->crash.pc > frame->names.module_offset &&
               (log->crash.pc - frame->names.module_offset) % page == 0;
    return !sf_log_faulted_on_fetch(log);
}

static bool add(struct joiner *joiner, struct sf_stack_frame frame, bool is_top)
{
    const struct sf_log *log = joiner->log;
    frame.origin = SF_ORIGIN_REPORTED;
    frame.disagreement = joiner->disagreement[0] ? joiner->disagreement : NULL;
    if (is_top && may_be_at_crash(log, &frame)) {
        frame.frame.pc = log->crash.pc;
        if (log->crash.signal)
            frame.frame.flags |= SF_FRAME_INTERRUPTED;
    }
    if (frame.frame.kind == SF_FRAME_NATIVE && frame.frame.pc)
        sf_log_binaries_name(joiner->binaries, frame.frame.pc, &frame);
    bool added = sf_code_map_add_frames(&log->code, frame, joiner->stack);
    joiner->disagreement[0] = '\0';
    return added;
}

/* Adds frames of the Java list up to `end`. Before one that C code may have called, there is a gap.
 */
static bool add_java_frames(struct joiner *joiner, size_t end)
{
    for (; joiner->next_java < end; joiner->next_java++) {
        const struct sf_stack_frame *frame = &joiner->java->items[joiner->next_java];
        struct sf_stack_frame gap = sf_blank_frame(SF_FRAME_GAP);
        gap.origin = SF_ORIGIN_REPORTED;
        bool after_c = joiner->next_java == 0 ? joiner->stack->frames.count > 0
                                              : has_native_caller(&frame[-1]);
        if ((after_c && !sf_stack_add(joiner->stack, &gap)) || !add(joiner, *frame, false))
            return false;
    }
    return true;
}

static size_t find_java_frame(const struct joiner *joiner, const struct sf_stack_frame *frame)
{
    size_t index = joiner->next_java;
    while (index < joiner->java->count && !is_same(&joiner->java->items[index], frame))
        index++;
    return index;
}

/* No frame can lie between two consecutive Java frames, whatever the JVM found by following frame
 * pointers. */
static bool is_ruled_out(const struct joiner *joiner)
{
    size_t next = joiner->next_java;
    return next > 0 && next < joiner->java->count &&
           !has_native_caller(&joiner->java->items[next - 1]);
}

static void note_disagreement(struct joiner *joiner, const struct sf_stack_frame *frame)
{
    if (!joiner->disagreement[0] && frame->frame.kind != SF_FRAME_GAP)
        sf_frame_text(&frame->frame, &frame->names, joiner->disagreement,
                      sizeof joiner->disagreement);
}

bool sf_log_reported_stack(const struct sf_log *log, const struct sf_log_binaries *binaries,
                           const struct sf_log_thread *thread, struct sf_stack *stack)
{
    const struct sf_frame_list *native = &thread->native_frames;
    struct joiner joiner = {
        .log = log, .binaries = binaries, .java = &thread->java_frames, .stack = stack};
    for (size_t i = 0; i < native->count; i++) {
        const struct sf_stack_frame *frame = &native->items[i];
        size_t match = find_java_frame(&joiner, frame);
        if (match < joiner.java->count) {
            if (!add_java_frames(&joiner, match))
                return false;
            joiner.next_java++;
        } else if (is_ruled_out(&joiner)) {
            note_disagreement(&joiner, frame);
            continue;
        }
        if (!add(&joiner, *frame, i == 0))
            return false;
    }
    bool truncated =
        joiner.next_java < joiner.java->count ? joiner.java->truncated : native->truncated;
    if (!add_java_frames(&joiner, joiner.java->count))
        return false;
    /* The JVM does not say why it stopped, so its last frame is not known to be the root. */
    stack->end = truncated ? "report_truncated" : "end_of_report";
    return true;
}
