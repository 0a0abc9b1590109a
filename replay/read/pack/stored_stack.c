#include "replay/read/pack/stored_stack.h"

#define TEXT_MEMBERS(X)                                                                            \
    X("class", names.class_name)                                                                   \
    X("name", names.name)                                                                          \
    X("signature", names.signature)                                                                \
    X("file", names.file)                                                                          \
    X("module", names.module)                                                                      \
    X("disagreement", disagreement)

#define ADDRESS_MEMBERS(X)                                                                         \
    X("pc", frame.pc)                                                                              \
    X("sp", frame.sp)                                                                              \
    X("module_offset", names.module_offset)                                                        \
    X("symbol_offset", names.symbol_offset)

#define NUMBER_MEMBERS(X)                                                                          \
    X("line", names.line, int32_t)                                                                 \
    X("bci", frame.bci, int32_t)                                                                   \
    X("kind", frame.kind, uint8_t)                                                                 \
    X("found_by", frame.found_by, uint8_t)                                                         \
    X("compiler", frame.compiler, uint8_t)                                                         \
    X("tier", frame.tier, uint8_t)                                                                 \
    X("place", frame.place, uint8_t)                                                               \
    X("flags", frame.flags, uint8_t)                                                               \
    X("cause", frame.cause, uint8_t)                                                               \
    X("origin", origin, uint8_t)

#define PUT_TEXT(key, member) sf_json_add_text(&json, key, frame->member);
#define PUT_ADDRESS(key, member) sf_json_add_address(&json, key, true, frame->member);
#define PUT_NUMBER(key, member, type) sf_json_add_number(&json, key, true, frame->member);

static struct sf_json frame_to_json(const struct sf_stack_frame *frame)
{
    struct sf_json json = sf_json_object();
    TEXT_MEMBERS(PUT_TEXT)
    ADDRESS_MEMBERS(PUT_ADDRESS)
    NUMBER_MEMBERS(PUT_NUMBER)
    return json;
}

#define GET_TEXT(key, member) frame.member = sf_json_get_text(object, key);
#define GET_ADDRESS(key, member) frame.member = sf_json_get_address(object, key);
#define GET_NUMBER(key, member, type)                                                              \
    frame.member = (type)json_object_get_int(json_object_object_get(object, key));

static struct sf_stack_frame frame_from_json(json_object *object)
{
    struct sf_stack_frame frame = {0};
    TEXT_MEMBERS(GET_TEXT)
    ADDRESS_MEMBERS(GET_ADDRESS)
    NUMBER_MEMBERS(GET_NUMBER)
    return frame;
}

struct sf_json sf_stack_to_json(const struct sf_stack *stack)
{
    struct sf_json frames = sf_json_array();
    for (size_t i = 0; i < stack->frames.count; i++)
        sf_json_add(&frames, NULL, frame_to_json(&stack->frames.items[i]));
    struct sf_json json = sf_json_object();
    sf_json_add(&json, "frames", frames);
    sf_json_add_text(&json, "end", stack->end);
    sf_json_add_address(&json, "end_address", true, stack->end_address);
    return json;
}

bool sf_stack_from_json(json_object *object, struct sf_stack *stack)
{
    const char *end = sf_json_get_text(object, "end");
    stack->end = end ? end : sf_end_name(SF_END_UNREADABLE_STACK);
    stack->end_address = sf_json_get_address(object, "end_address");
    json_object *frames = json_object_object_get(object, "frames");
    size_t count =
        json_object_is_type(frames, json_type_array) ? json_object_array_length(frames) : 0;
    for (size_t i = 0; i < count; i++) {
        struct sf_stack_frame frame = frame_from_json(json_object_array_get_idx(frames, i));
        if (!sf_stack_add(stack, &frame))
            return false;
    }
    return true;
}
