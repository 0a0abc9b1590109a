/* The cache is a JSON object, since a pack stores the same. It maps an address to its functions,
 * innermost first: {"0x7f10": [{"name": "length", "file": "record.h", "line": 21}, ...]}. */
#include "replay/read/input/sources.h"

#include "walker/api/debug_info.h"

#include <inttypes.h>
#include <stdio.h>

struct key {
    char text[sizeof "0x0123456789abcdef"];
};

static struct key key_of(const struct sf_stack_frame *frame)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "0x%" PRIx64, sf_pc_inside(&frame->frame));
    return key;
}

static bool may_have_source(const struct sf_stack_frame *frame)
{
    return frame->frame.kind == SF_FRAME_NATIVE && frame->frame.pc;
}

/* NULL if it has not been looked up. */
static json_object *cached(const struct sf_input *input, const struct sf_stack_frame *frame)
{
    return may_have_source(frame) ? sf_json_get(input->sources, key_of(frame).text) : NULL;
}

static bool look_up(struct sf_input *input, const struct sf_stack_frame *frame)
{
    if (!input->image_at || !may_have_source(frame) || cached(input, frame))
        return true;
    uint64_t address = sf_pc_inside(&frame->frame);
    uint64_t base = 0;
    const struct sf_image *image = input->image_at(input, address, &base);
    struct sf_source sources[SF_MAX_SOURCES];
    size_t count = image ? sf_image_sources(image, address - base, sources) : 0;

    struct sf_json list = sf_json_array();
    for (size_t i = 0; i < count; i++) {
        struct sf_json source = sf_json_object();
        sf_json_add_text(&source, "name", sources[i].function);
        sf_json_add_text(&source, "file", sources[i].file);
        sf_json_add_number(&source, "line", true, sources[i].line);
        sf_json_add(&list, NULL, source);
    }
    struct sf_json cache =
        input->sources ? (struct sf_json){input->sources, false} : sf_json_object();
    sf_json_add(&cache, key_of(frame).text, list);
    input->sources = cache.value;
    return !cache.failed;
}

/* Has the stack copy the frame's strings, and stores the frame at `index`. */
static bool put(struct sf_stack *stack, size_t index, struct sf_stack_frame frame)
{
    if (!sf_stack_add(stack, &frame))
        return false;
    stack->frames.items[index] = stack->frames.items[--stack->frames.count];
    return true;
}

static struct sf_stack_frame with_source(struct sf_stack_frame frame, json_object *source,
                                         bool is_inlined)
{
    if (sf_json_get_text(source, "file") || is_inlined) {
        frame.names.file = sf_json_get_text(source, "file");
        frame.names.line = (int32_t)(sf_json_get_number(source, "line") & INT32_MAX);
    }
    if (is_inlined) {
        frame.is_inlined_native = true;
        frame.names.name = sf_json_get_text(source, "name");
        frame.names.symbol_offset = 0;
        frame.disagreement = NULL;
    }
    return frame;
}

static size_t count_sources(json_object *sources)
{
    size_t count = sf_json_length(sources);
    return count <= SF_MAX_SOURCES ? count : 0;
}

bool sf_add_sources(struct sf_input *input, struct sf_stack *stack)
{
    size_t count = stack->frames.count;
    size_t total = count;
    for (size_t i = 0; i < count; i++) {
        if (!look_up(input, &stack->frames.items[i]))
            return false;
        size_t functions = count_sources(cached(input, &stack->frames.items[i]));
        total += functions > 1 ? functions - 1 : 0;
    }
    /* From the outermost frame up, each moves down to make room for those that are inlined. */
    bool has_room = total <= SF_MAX_FRAMES;
    total = has_room ? total : count;
    if (!sf_array_reserve(&stack->frames, total - count))
        return false;
    stack->frames.count = total;
    for (size_t i = count; i-- > 0;) {
        struct sf_stack_frame frame = stack->frames.items[i];
        json_object *sources = cached(input, &frame);
        size_t functions = count_sources(sources);
        if (functions == 0)
            stack->frames.items[--total] = frame;
        for (size_t done = 0; done < functions && (has_room || done == 0); done++) {
            json_object *source = json_object_array_get_idx(sources, functions - 1 - done);
            if (!put(stack, --total, with_source(frame, source, done > 0)))
                return false;
        }
    }
    return true;
}

struct sf_json sf_sources_to_json(const struct sf_input *input, const struct sf_stack *stack)
{
    struct sf_json json = sf_json_object();
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct sf_stack_frame *frame = &stack->frames.items[i];
        json_object *sources = cached(input, frame);
        if (sf_json_length(sources) > 0 && !sf_json_get(json.value, key_of(frame).text))
            sf_json_add(&json, key_of(frame).text, sf_json_share(sources));
    }
    return json;
}
