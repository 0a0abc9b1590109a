/* Stacks as text that reads like jstack's or gdb's. */
#include "replay/show/stack_text.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/crash_summary.h"
#include "replay/show/findings_text.h"
#include "replay/show/style.h"

#include <inttypes.h>
#include <string.h>

void sf_print_between(FILE *stream, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    fputs(before, stream);
    sf_text_print(stream, text);
    fputs(after, stream);
}

bool sf_print_summary(struct sf_output *output)
{
    const struct sf_input *input = output->input;
    FILE *stream = output->stream;
    fputs("JVM", stream);
    sf_print_between(stream, " ", input->vm.version, "");
    sf_print_between(stream, ", ", input->vm.os, "");
    sf_print_between(stream, input->vm.os ? " " : ", ", input->vm.arch, "");
    if (input->vm.pid)
        fprintf(stream, ", pid %" PRIu64, input->vm.pid);
    fprintf(stream, " (%s, %zu %s%s)\n", input->kind, input->thread_count,
            input->numbered ? "snapshot" : "thread", input->thread_count == 1 ? "" : "s");
    if (input->crash)
        sf_print_crash(stream, input->crash, output->cause);
    sf_print_findings(stream, &input->findings);
    return true;
}

void sf_print_thread_title(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    const struct sf_input_thread *thread = walked->thread;
    FILE *stream = output->stream;
    sf_set_style(stream, output->has_colour, SF_STYLE_TITLE);
    if (output->input->numbered)
        fprintf(stream, "Snapshot %zu: ", walked->index);
    sf_print_between(stream, "\"", thread->name, "\"");
    if (!thread->name)
        fputs("(unnamed)", stream);
    if (thread->tid)
        fprintf(stream, " tid=%" PRIu64, thread->tid);
    if (thread->unmounted)
        fputs(" virtual, unmounted", stream);
    sf_print_between(stream, " ", thread->state, "");
    sf_print_between(stream, " (", thread->vm_state, ")");
    sf_print_between(stream, " [", thread->label, "]");
    fputs(thread->crashed ? " crashed" : "", stream);
    sf_set_style(stream, output->has_colour, SF_STYLE_PLAIN);
    fputc('\n', stream);
    sf_print_wait(stream, thread->waiting_for);
}

/* Prints how the frame was found. An inlined frame shares that with its compiled frame, so it shows
 * only "approximate". */
static void print_found_by(FILE *stream, const struct sf_stack_frame *shown)
{
    const struct sf_frame *frame = &shown->frame;
    bool is_approximate = frame->flags & SF_FRAME_APPROXIMATE;
    bool is_inferred = frame->flags & SF_FRAME_INFERRED;
    if (!(shown->origin & SF_ORIGIN_WALKED)) {
        fputs(is_approximate ? "  [reported, approximate]" : "  [reported]", stream);
        return;
    }
    if (sf_stack_frame_is_inlined(shown)) {
        if (is_approximate || is_inferred)
            fputs(is_approximate ? "  [approximate]" : "  [inferred]", stream);
        return;
    }
    fprintf(stream, "  [%s", sf_found_by_name(frame->found_by));
    if (frame->place != SF_PLACE_BODY)
        fprintf(stream, ", %s", sf_place_name(frame->place));
    if (is_approximate)
        fputs(", approximate", stream);
    if (frame->flags & SF_FRAME_FROZEN)
        fputs(", frozen", stream);
    if (is_inferred)
        fputs(", inferred", stream);
    fputs(shown->origin & SF_ORIGIN_REPORTED ? ", also reported]" : "]", stream);
}

void sf_print_boundary(FILE *stream, const struct sf_stack *stack, size_t number)
{
    const struct sf_stack_frame *frame = &stack->frames.items[number];
    if (number > 0 && sf_stack_frame_is_inlined(&frame[-1]))
        return;
    if (frame->frame.flags & SF_FRAME_CARRIER)
        fputs("       --- carrier thread ---\n", stream);
    if (frame->frame.found_by == SF_FOUND_BY_SIGNAL_CONTEXT)
        fputs("       --- signal handler called ---\n", stream);
}

static void print_approximate_warning(FILE *stream, const struct sf_stack_frame *shown)
{
    char name[SF_FRAME_TEXT_SIZE];
    if (shown->frame.kind != SF_FRAME_COMPILED || !(shown->frame.flags & SF_FRAME_APPROXIMATE))
        return;
    sf_frame_name(&shown->frame, &shown->names, name, sizeof name);
    sf_print_between(stream, "       ! no debug record is for this very pc: only ",
                     name[0] ? name : "the compiled method",
                     " is certain, not its line or what is inlined in it\n");
}

const char *sf_shown_label(const struct sf_stack_frame *frame)
{
    return frame->is_inlined_native ? "inlined" : sf_frame_label(&frame->frame);
}

void sf_print_frame(FILE *stream, const struct sf_stack *stack, size_t number)
{
    const struct sf_stack_frame *frame = &stack->frames.items[number];
    sf_print_boundary(stream, stack, number);
    char text[SF_FRAME_TEXT_SIZE];
    sf_frame_text(&frame->frame, &frame->names, text, sizeof text);
    if (frame->frame.kind == SF_FRAME_GAP) {
        fprintf(stream, "  #%-3zu --- %s ---\n", number, text);
        return;
    }
    char pc[sizeof "0x0123456789abcdef"] = "";
    if (sf_frame_has_pc(&frame->frame) && !sf_stack_frame_is_inlined(frame))
        snprintf(pc, sizeof pc, "0x%016" PRIx64, frame->frame.pc);
    fprintf(stream, "  #%-3zu %-18s %-*s %s", number, pc, SF_FRAME_LABEL_WIDTH,
            sf_shown_label(frame), text);
    print_found_by(stream, frame);
    fputc('\n', stream);
    print_approximate_warning(stream, frame);
    sf_print_between(stream, "       ! the JVM reported: ", frame->disagreement, "\n");
    sf_print_frame_contents(stream, frame->contents);
}

void sf_print_end(FILE *stream, const struct sf_stack *stack)
{
    if (strcmp(stack->end, sf_end_name(SF_END_ROOT)) == 0)
        return;
    sf_print_between(stream, "  Incomplete: ", stack->end, "");
    if (stack->end_address)
        fprintf(stream, " at 0x%" PRIx64, stack->end_address);
    fputc('\n', stream);
}

static bool print_thread(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    fputc('\n', output->stream);
    sf_print_thread_title(output, walked);
    for (size_t i = 0; i < walked->stack.frames.count; i++)
        sf_print_frame(output->stream, &walked->stack, i);
    sf_print_end(output->stream, &walked->stack);
    return true;
}

const struct sf_format sf_text_format = {sf_print_summary, print_thread, NULL, NULL};
