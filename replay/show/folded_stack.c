#include "replay/show/folded_stack.h"

#include "replay/read/stack/frame_text.h"
#include "replay/show/findings_text.h"
#include "replay/show/folding.h"
#include "replay/show/stack_text.h"
#include "replay/show/style.h"

#include <stdlib.h>

/* A recursion with no fixed cycle is cut in the middle. */
#define MOST_FRAMES_SHOWN 300
#define LAST_FRAMES_SHOWN 50

static void print_fold(const struct sf_output *output, size_t first, size_t end, const char *what)
{
    sf_set_style(output->stream, output->has_colour, SF_STYLE_FAINT);
    fprintf(output->stream, "  #%zu to #%zu: %s", first, end - 1, what);
    sf_set_style(output->stream, output->has_colour, SF_STYLE_PLAIN);
    fputc('\n', output->stream);
}

static enum sf_style style_of(const struct sf_stack_frame *frame, bool is_faulting)
{
    if (is_faulting || frame->frame.kind == SF_FRAME_GAP)
        return SF_STYLE_FINDING;
    if (sf_frame_is_java(&frame->frame))
        return SF_STYLE_JAVA;
    return frame->frame.kind == SF_FRAME_STUB || sf_frame_is_in_jvm(frame) ||
                   sf_frame_is_in_runtime_library(frame)
               ? SF_STYLE_FAINT
               : SF_STYLE_PLAIN;
}

static void print_frame(const struct sf_output *output, const struct sf_stack *stack, size_t number,
                        bool is_faulting)
{
    const struct sf_stack_frame *frame = &stack->frames.items[number];
    FILE *stream = output->stream;
    char text[SF_FRAME_TEXT_SIZE];
    sf_set_style(stream, output->has_colour, style_of(frame, is_faulting));
    fprintf(stream, "  #%-3zu %-*s %s", number, SF_FRAME_LABEL_WIDTH, sf_shown_label(frame),
            sf_frame_text(&frame->frame, &frame->names, text, sizeof text));
    sf_set_style(stream, output->has_colour, SF_STYLE_PLAIN);
    fputs(frame->frame.flags & SF_FRAME_APPROXIMATE ? "  [approximate]" : "", stream);
    fputs(frame->frame.flags & SF_FRAME_INFERRED ? "  [inferred]\n" : "\n", stream);
    sf_print_between(stream, "       ! the JVM reported: ", frame->disagreement, "\n");
    sf_print_frame_contents(stream, frame->contents);
}

static void print_repeats(const struct sf_output *output, size_t first,
                          struct sf_recursion recursion)
{
    char what[96];
    if (recursion.period == 1)
        snprintf(what, sizeof what, "the frame above, %zu more times", recursion.repeats);
    else
        snprintf(what, sizeof what, "the %zu frames above, %zu more times", recursion.period,
                 recursion.repeats);
    print_fold(output, first, first + recursion.period * recursion.repeats, what);
}

/* `faulting` is a frame's number, or past them all. */
static void print_frames(const struct sf_output *output, const struct sf_stack *stack,
                         const uint64_t *likenesses, size_t first, size_t faulting)
{
    size_t count = stack->frames.count;
    for (size_t at = first, shown = 0; at < count;) {
        if (shown >= MOST_FRAMES_SHOWN && count - at > LAST_FRAMES_SHOWN + 1) {
            print_fold(output, at, count - LAST_FRAMES_SHOWN, "left out; --full shows them");
            at = count - LAST_FRAMES_SHOWN;
        }
        struct sf_recursion recursion = sf_find_recursion(likenesses + at, count - at);
        for (size_t end = at + (recursion.period ? recursion.period : 1); at < end; at++, shown++) {
            if (at > first)
                sf_print_boundary(output->stream, stack, at);
            print_frame(output, stack, at, at == faulting);
        }
        if (recursion.period)
            print_repeats(output, at, recursion);
        at += recursion.period * recursion.repeats;
    }
}

bool sf_print_folded_stack(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    const struct sf_stack *stack = &walked->stack;
    size_t count = stack->frames.count;
    uint64_t *likenesses = calloc(count + 1, sizeof *likenesses);
    if (!likenesses)
        return false;
    for (size_t i = 0; i < count; i++)
        likenesses[i] = sf_frame_likeness(&stack->frames.items[i]);

    const struct sf_cause *cause = walked->thread->crashed ? output->cause : NULL;
    size_t first = cause && cause->first_own_frame < count ? cause->first_own_frame : 0;
    if (first == 1)
        first = 0;
    if (first)
        print_fold(output, 0, first, "handling and reporting the error");
    print_frames(output, stack, likenesses, first, cause ? cause->frame : count);
    sf_print_end(output->stream, stack);
    free(likenesses);
    return true;
}
