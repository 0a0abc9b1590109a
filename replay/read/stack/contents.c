#include "replay/read/stack/contents.h"

#include <string.h>

static const char *const lock_states[] = {
    [SF_LOCK_HELD] = "held",
    [SF_LOCK_RELEASED] = "released",
    [SF_LOCK_ELIMINATED] = "eliminated",
    [SF_LOCK_UNKNOWN] = "unknown",
};

const char *sf_lock_state_name(enum sf_lock_state state)
{
    return lock_states[state];
}

const char *sf_missing_name(enum sf_missing missing)
{
    static const char *const names[] = {
        [SF_MISSING_OPTIMIZED_OUT] = "optimized_out",
        [SF_MISSING_SCALAR_REPLACED] = "scalar_replaced",
        [SF_MISSING_DEAD_SLOT] = "dead_slot",
        [SF_MISSING_NO_DEBUG_RECORD] = "no_debug_record",
        [SF_MISSING_UNKNOWN_REGISTER] = "unknown_register",
        [SF_MISSING_MOVING_OBJECT] = "moving_object",
        [SF_MISSING_UNREADABLE] = "unreadable",
    };
    return names[missing];
}

unsigned sf_name_index(const char *const *names, size_t count, const char *name, unsigned otherwise)
{
    for (unsigned i = 0; name && i < count; i++) {
        if (names[i] && strcmp(names[i], name) == 0)
            return i;
    }
    return otherwise;
}

void sf_object_to_json(const struct sf_object *object, struct sf_json *json)
{
    sf_json_add_address(json, "address", object->address != 0, object->address);
    sf_json_add_text(json, "class", object->class_name);
    sf_json_add_text(json, "mirror_of", object->mirror_of);
}

struct sf_object sf_object_from_json(json_object *json, struct sf_pool *pool)
{
    return (struct sf_object){
        .address = sf_json_get_address(json, "address"),
        .class_name = sf_pool_copy_text(pool, sf_json_get_text(json, "class")),
        .mirror_of = sf_pool_copy_text(pool, sf_json_get_text(json, "mirror_of")),
    };
}

struct sf_json sf_locks_to_json(const struct sf_frame_contents *contents)
{
    if (!contents || contents->locks_are_unknown)
        return (struct sf_json){0};
    struct sf_json locks = sf_json_array();
    for (size_t i = 0; i < contents->lock_count; i++) {
        struct sf_json lock = sf_json_object();
        sf_object_to_json(&contents->locks[i].object, &lock);
        sf_json_add_text(&lock, "state", lock_states[contents->locks[i].state]);
        sf_json_add(&locks, NULL, lock);
    }
    return locks;
}

const struct sf_frame_contents *sf_locks_from_json(json_object *json, struct sf_pool *pool)
{
    size_t count = sf_json_length(json);
    struct sf_lock *locks = sf_pool_allocate(pool, count, sizeof *locks);
    for (size_t i = 0; locks && i < count; i++) {
        json_object *lock = json_object_array_get_idx(json, i);
        locks[i].object = sf_object_from_json(lock, pool);
        locks[i].state =
            (enum sf_lock_state)sf_name_index(lock_states, SF_COUNT_OF(lock_states),
                                              sf_json_get_text(lock, "state"), SF_LOCK_UNKNOWN);
    }
    const struct sf_frame_contents contents = {
        .locks_are_unknown = !json, .locks = locks, .lock_count = count};
    return pool->failed ? NULL : sf_pool_copy(pool, &contents, 1, sizeof contents);
}

static struct sf_json local_to_json(const struct sf_local *local)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "name", local->name);
    sf_json_add_number(&json, "slot", true, local->slot);
    sf_json_add_flag(&json, "argument", local->is_argument);
    sf_json_add_text(&json, "type", local->type);
    /* sf_json_add_text() would make null of an empty String. */
    json_object *value = local->value ? json_object_new_string(local->value) : NULL;
    sf_json_add(&json, "value", (struct sf_json){value, local->value && !value});
    sf_object_to_json(&local->object, &json);
    sf_json_add_number(&json, "length", local->length >= 0, local->length);
    sf_json_add_flag(&json, "cut", local->is_cut);
    sf_json_add_text(&json, "missing", sf_missing_name(local->missing));
    return json;
}

struct sf_json sf_locals_to_json(const struct sf_frame_contents *contents)
{
    struct sf_json locals = sf_json_array();
    for (size_t i = 0; i < contents->local_count; i++)
        sf_json_add(&locals, NULL, local_to_json(&contents->locals[i]));
    return locals;
}
