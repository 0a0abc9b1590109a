/* `walk --json` (docs/json.md). It is written a frame at a time, so that a deep stack needs little
 * memory. */
#include "replay/read/base/clean_text.h"
#include "replay/read/input/summary_json.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/crash_summary.h"
#include "replay/show/format.h"

#include <stdlib.h>
#include <string.h>

#define SCHEMA 1

/* Prints the value and frees it. With `open_array`, the value is an object, and is left open at the
 * start of one more member: an array of that name. */
static bool print(FILE *stream, struct sf_json json, const char *open_array)
{
    const char *whole = sf_json_text(&json);
    char *text = whole ? strndup(whole, strlen(whole) - (open_array != NULL)) : NULL;
    json_object_put(json.value);
    if (!text)
        return false;
    sf_text_print(stream, text);
    free(text);
    if (open_array)
        fprintf(stream, ",\"%s\":[", open_array);
    return true;
}

static bool begin(struct sf_output *output)
{
    const struct sf_input *input = output->input;
    struct sf_json json = sf_json_object();
    sf_json_add_number(&json, "schema", true, SCHEMA);
    sf_json_add_text(&json, "input", input->kind);
    sf_json_add(&json, "vm", sf_vm_to_json(&input->vm));
    if (input->crash)
        sf_json_add(&json, "crash", sf_crash_summary_to_json(input->crash, output->cause));
    else
        sf_json_add_null(&json, "crash");
    sf_findings_to_json(&input->findings, SIZE_MAX, &json);
    return print(output->stream, json, "threads");
}

static void add_java_members(struct sf_json *json, const struct sf_stack_frame *shown)
{
    const struct sf_frame *frame = &shown->frame;
    sf_json_add_text(json, "signature", shown->names.signature);
    sf_json_add_text(json, "file", shown->names.file);
    sf_json_add_number(json, "line", shown->names.line > 0, shown->names.line);
    sf_json_add_number(json, "bci", sf_frame_is_java(frame) && frame->bci != SF_NO_BCI, frame->bci);
    sf_json_add_text(json, "compiler",
                     frame->compiler == SF_COMPILER_NONE ? NULL
                                                         : sf_compiler_name(frame->compiler));
    sf_json_add_number(json, "tier", frame->tier > 0, frame->tier);
    sf_json_add_flag(json, "osr", frame->flags & SF_FRAME_OSR);
    sf_json_add_flag(json, "approximate", frame->flags & SF_FRAME_APPROXIMATE);
    sf_json_add_flag(json, "borrowed", frame->flags & SF_FRAME_BORROWED);
    sf_json_add_flag(json, "frozen", frame->flags & SF_FRAME_FROZEN);
    sf_json_add_flag(json, "inferred", frame->flags & SF_FRAME_INFERRED);
    sf_json_add_flag(json, "carrier", frame->flags & SF_FRAME_CARRIER);
    sf_json_add(json, "locks", sf_locks_to_json(shown->contents));
    if (shown->contents && shown->contents->has_locals)
        sf_json_add(json, "locals", sf_locals_to_json(shown->contents));
}

static void add_native_members(struct sf_json *json, const struct sf_stack_frame *shown)
{
    const struct sf_description *names = &shown->names;
    bool has_symbol =
        shown->frame.kind == SF_FRAME_NATIVE && names->name[0] && !shown->is_inlined_native;
    sf_json_add_flag(json, "inlined", sf_stack_frame_is_inlined(shown));
    sf_json_add_text(json, "module", names->module);
    sf_json_add_address(json, "module_offset", names->module[0], names->module_offset);
    sf_json_add_address(json, "symbol_offset", has_symbol, names->symbol_offset);
}

static void add_found_by_members(struct sf_json *json, const struct sf_stack_frame *shown)
{
    const struct sf_frame *frame = &shown->frame;
    bool walked = shown->origin & SF_ORIGIN_WALKED;
    bool gap = frame->kind == SF_FRAME_GAP;
    sf_json_add_address(json, "pc", sf_frame_has_pc(frame), frame->pc);
    sf_json_add_address(json, "sp", frame->sp != 0, frame->sp);
    sf_json_add_text(json, "found_by", walked ? sf_found_by_name(frame->found_by) : "reported");
    sf_json_add_text(json, "place", walked && !gap ? sf_place_name(frame->place) : NULL);
    sf_json_add_flag(json, "interrupted", frame->flags & SF_FRAME_INTERRUPTED);
    sf_json_add_text(json, "cause",
                     gap && frame->cause != SF_END_ROOT ? sf_end_name(frame->cause) : NULL);
    sf_json_add_flag(json, "walked", walked);
    sf_json_add_flag(json, "reported", shown->origin & SF_ORIGIN_REPORTED);
    sf_json_add_text(json, "disagreement", shown->disagreement);
}

struct sf_json sf_frame_to_json(const struct sf_stack_frame *shown)
{
    char name[SF_FRAME_TEXT_SIZE];
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "kind", sf_frame_kind_name(shown->frame.kind));
    sf_json_add_text(&json, "name", sf_frame_name(&shown->frame, &shown->names, name, sizeof name));
    add_java_members(&json, shown);
    add_native_members(&json, shown);
    add_found_by_members(&json, shown);
    return json;
}

static struct sf_json thread_to_json(const struct sf_output *output,
                                     const struct sf_walked_thread *walked)
{
    const struct sf_input_thread *thread = walked->thread;
    const struct sf_stack *stack = &walked->stack;
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "name", thread->name);
    sf_json_add_number(&json, "tid", thread->tid != 0, (int64_t)thread->tid);
    sf_thread_state_to_json(thread, &json);
    sf_json_add_number(&json, "snapshot", output->input->numbered, (int64_t)walked->index);
    sf_json_add_text(&json, "label", thread->label);
    sf_json_add_flag(&json, "complete", sf_stack_is_complete(stack));
    sf_json_add_text(&json, "end", stack->end);
    sf_json_add_address(&json, "end_address", stack->end_address != 0, stack->end_address);
    return json;
}

static bool print_thread(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    FILE *stream = output->stream;
    fputs(output->shown ? ",\n " : "\n ", stream);
    if (!print(stream, thread_to_json(output, walked), "frames"))
        return false;
    for (size_t i = 0; i < walked->stack.frames.count; i++) {
        fputs(i ? ",\n  " : "\n  ", stream);
        if (!print(stream, sf_frame_to_json(&walked->stack.frames.items[i]), NULL))
            return false;
    }
    fputs("]}", stream);
    return true;
}

/* The notes come last, since a walk may add to them. */
static bool end(const struct sf_output *output)
{
    struct sf_json notes = sf_json_array();
    for (size_t i = 0; i < output->input->notes.count; i++)
        sf_json_add_text(&notes, NULL, output->input->notes.items[i]);
    fputs("],\n\"notes\":", output->stream);
    bool printed = print(output->stream, notes, NULL);
    fputs("}\n", output->stream);
    return printed;
}

const struct sf_format sf_json_format = {begin, print_thread, end, NULL};
