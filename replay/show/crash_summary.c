#include "replay/show/crash_summary.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/input/summary_json.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/stack_text.h"

#include <inttypes.h>

static void print_frame(FILE *stream, const char *introduction, const struct sf_stack_frame *frame)
{
    char text[SF_FRAME_TEXT_SIZE];
    fprintf(stream, "%s%s%s\n", introduction,
            sf_frame_text(&frame->frame, &frame->names, text, sizeof text),
            frame->frame.flags & SF_FRAME_APPROXIMATE ? "  [approximate]" : "");
}

/* With the function that it is inlined in and, below other code, the nearest Java method. */
static void print_faulting_frame(FILE *stream, const struct sf_cause *cause)
{
    const struct sf_stack_frame *faulting = sf_cause_frame(cause);
    if (!faulting)
        return;
    const struct sf_stack_frame *end = cause->stack.frames.items + cause->stack.frames.count;
    const struct sf_stack_frame *frame = faulting;
    print_frame(stream, "Faulting frame: ", faulting);
    while (frame + 1 < end && sf_stack_frame_is_inlined(frame))
        frame++;
    if (frame != faulting)
        print_frame(stream, "  inlined in ", frame);
    if (sf_frame_is_java(&frame->frame))
        return;
    while (frame < end && !sf_frame_is_java(&frame->frame))
        frame++;
    if (frame < end)
        print_frame(stream, "  under ", frame);
}

void sf_print_registers(FILE *stream, const struct sf_arch_info *arch,
                        const struct sf_registers *registers)
{
    unsigned shown = 0;
    for (unsigned i = 0; i < arch->register_count; i++) {
        if (sf_register_known(registers, i))
            fprintf(stream, "  %3s=0x%016" PRIx64 "%s", arch->register_names[i],
                    registers->value[i], ++shown % 4 ? "" : "\n");
    }
    if (shown % 4)
        fputc('\n', stream);
}

static void print_signal(FILE *stream, const struct sf_crash *crash)
{
    fputs(crash->is_sent ? "Killed" : "Crashed", stream);
    sf_print_between(stream, " with ", crash->signal, "");
    sf_print_between(stream, " (", crash->code, ")");
    if (crash->has_address)
        fprintf(stream, " on address 0x%" PRIx64, crash->address);
    if (crash->has_pc)
        fprintf(stream, " at pc 0x%" PRIx64, crash->pc);
    sf_print_between(stream, ", in the ", crash->place, "");
    fputc('\n', stream);
}

void sf_print_crash(FILE *stream, const struct sf_crash *crash, const struct sf_cause *cause)
{
    if (cause) {
        print_faulting_frame(stream, cause);
        sf_print_between(stream, "Cause: ", cause->sentence, "\n");
    }
    sf_print_between(stream, "While compiling ", crash->compiling, "\n");
    /* Where the JVM has given up by itself, a pc is only that of its report. */
    if (crash->signal || (crash->has_pc && crash->abort == SF_ABORT_NONE))
        print_signal(stream, crash);
    if (crash->is_sent || crash->abort != SF_ABORT_NONE)
        return;
    for (size_t i = 0; i < crash->context_count; i++) {
        const struct sf_crash_line *instruction = &crash->context[i];
        fprintf(stream, "  %s 0x%016" PRIx64, instruction->address == crash->pc ? "=>" : "  ",
                instruction->address);
        sf_print_between(stream, "  ", instruction->text, "\n");
    }
    if (crash->arch)
        sf_print_registers(stream, crash->arch, &crash->registers);
}

struct sf_json sf_crash_summary_to_json(const struct sf_crash *crash, const struct sf_cause *cause)
{
    struct sf_json json = sf_crash_to_json(crash);
    if (!cause)
        return json;
    const struct sf_stack_frame *frame = sf_cause_frame(cause);
    sf_json_add_text(&json, "kind", sf_cause_kind_name(cause->kind));
    sf_json_add_text(&json, "cause", cause->sentence);
    sf_json_add_number(&json, "frame_index", frame != NULL, (int64_t)cause->frame);
    if (frame)
        sf_json_add(&json, "frame", sf_frame_to_json(frame));
    else
        sf_json_add_null(&json, "frame");
    return json;
}
