/* Frames are known by their number among the Java frames, since a later walker may find other
 * native ones. Only those that have locks, or may have, are listed. */
#include "replay/read/pack/stored_locks.h"

struct sf_json sf_stack_locks_to_json(const struct sf_stack *stack)
{
    struct sf_json frames = sf_json_array();
    int64_t number = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct sf_frame_contents *contents = stack->frames.items[i].contents;
        if (!sf_frame_is_java(&stack->frames.items[i].frame))
            continue;
        if (!contents || contents->locks_are_unknown || contents->lock_count > 0) {
            struct sf_json frame = sf_json_object();
            sf_json_add_number(&frame, "number", true, number);
            sf_json_add(&frame, "locks", sf_locks_to_json(contents));
            sf_json_add(&frames, NULL, frame);
        }
        number++;
    }
    struct sf_json json = sf_json_object();
    sf_json_add_number(&json, "java_frames", true, number);
    sf_json_add(&json, "frames", frames);
    return json;
}

bool sf_stack_locks_from_json(json_object *json, struct sf_stack *stack)
{
    static const struct sf_frame_contents no_locks;
    uint64_t number = 0;
    for (size_t i = 0; i < stack->frames.count; i++)
        number += sf_frame_is_java(&stack->frames.items[i].frame);
    if (number != sf_json_get_number(json, "java_frames"))
        return true;

    json_object *frames = sf_json_get(json, "frames");
    size_t next = 0;
    number = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct sf_stack_frame *frame = &stack->frames.items[i];
        if (!sf_frame_is_java(&frame->frame))
            continue;
        json_object *listed =
            next < sf_json_length(frames) ? json_object_array_get_idx(frames, next) : NULL;
        bool is_listed = listed && sf_json_get_number(listed, "number") == number;
        frame->contents =
            is_listed ? sf_locks_from_json(sf_json_get(listed, "locks"), &stack->pool) : &no_locks;
        next += is_listed;
        number++;
    }
    return !stack->pool.failed;
}
