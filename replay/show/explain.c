/* The text format, with the code around each pc and the walker's rule for every instruction. */
#include "replay/read/stack/listing.h"
#include "replay/show/crash_summary.h"
#include "replay/show/rule_text.h"
#include "replay/show/stack_text.h"
#include "walker/api/hotspot.h"

#include <inttypes.h>

#define INDENT "         "

static void print_rule(const struct sf_output *output, const struct sf_inspection *inspection)
{
    const struct sf_arch_info *arch = sf_walker_vm(output->input->walker)->arch;
    sf_print_inspected_rule(output->stream, arch, inspection);
    fputc('\n', output->stream);
}

static void print_code(const struct sf_output *output, uint64_t pc)
{
    struct sf_walker *walker = output->input->walker;
    struct sf_inspection inspection;
    sf_inspect(walker, pc, &inspection);
    fprintf(output->stream, INDENT "%s code", inspection.code_kind);
    if (inspection.code_end)
        fprintf(output->stream, " from 0x%" PRIx64 " to 0x%" PRIx64, inspection.code_start,
                inspection.code_end);
    if (inspection.rule.kind != SF_RULE_NONE)
        fprintf(output->stream, ", left by %s", sf_found_by_name(inspection.found_by));
    fputc('\n', output->stream);

    struct sf_listing listing;
    sf_list_code(walker, pc, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        uint64_t address = listing.addresses[i];
        sf_inspect(walker, address, &inspection);
        fprintf(output->stream, INDENT "%s 0x%" PRIx64 "  %-44s %-11s ",
                address == pc ? "=>" : "  ", address,
                inspection.length ? inspection.text : "(no instruction to show)",
                sf_place_name(inspection.place));
        print_rule(output, &inspection);
    }
}

/* `explained` maps a pc to the first frame that had it, so that a recursion's code is listed once.
 */
static bool explain_frame(const struct sf_output *output, const struct sf_frame *frame,
                          size_t number, struct sf_map *explained)
{
    if (frame->kind == SF_FRAME_INLINED || frame->kind == SF_FRAME_GAP || frame->pc == 0)
        return true;
    const uint64_t *first = sf_map_find(explained, frame->pc);
    if (first) {
        fprintf(output->stream, INDENT "as #%" PRIu64 "\n", *first);
        return true;
    }
    print_code(output, frame->pc);
    return sf_map_put(explained, frame->pc, number);
}

static bool explain_thread(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    const struct sf_stack *stack = &walked->stack;
    fputc('\n', output->stream);
    sf_print_thread_title(output, walked);
    if (output->input->target)
        sf_print_registers(output->stream, sf_arch_info(output->input->target->arch),
                           &walked->thread->thread.registers);

    struct sf_map explained = {0};
    bool printed = true;
    for (size_t i = 0; printed && i < stack->frames.count; i++) {
        sf_print_frame(output->stream, stack, i);
        if (output->input->walker && !walked->thread->stored &&
            !stack->frames.items[i].is_inlined_native)
            printed = explain_frame(output, &stack->frames.items[i].frame, i, &explained);
    }
    sf_map_deinit(&explained);
    sf_print_end(output->stream, stack);
    return printed;
}

const struct sf_format sf_explain_format = {sf_print_summary, explain_thread, NULL, NULL};
