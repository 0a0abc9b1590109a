/* What a Java frame holds: monitors and, for `walk --locals`, values. Strings are raw, and NULL
 * where unknown. */
#ifndef SF_REPLAY_READ_STACK_CONTENTS_H
#define SF_REPLAY_READ_STACK_CONTENTS_H

#include "replay/read/base/json.h"
#include "replay/read/base/pool.h"

struct sf_object {
    uint64_t address;       /* 0 if it is unknown */
    const char *class_name; /* as Class.getName() gives it */
    const char *mirror_of;  /* of a java.lang.Class: the class that it stands for */
};

enum sf_lock_state {
    SF_LOCK_HELD,
    SF_LOCK_RELEASED,   /* for as long as the thread is in Object.wait() */
    SF_LOCK_ELIMINATED, /* by the compiler */
    SF_LOCK_UNKNOWN,    /* the thread was taking or leaving it */
};

struct sf_lock {
    struct sf_object object;
    enum sf_lock_state state;
};

/* Why a local has no value. */
enum sf_missing {
    SF_MISSING_NOTHING,
    SF_MISSING_OPTIMIZED_OUT,
    SF_MISSING_SCALAR_REPLACED,
    SF_MISSING_DEAD_SLOT,
    SF_MISSING_NO_DEBUG_RECORD,
    SF_MISSING_UNKNOWN_REGISTER,
    SF_MISSING_MOVING_OBJECT,
    SF_MISSING_UNREADABLE,
};

struct sf_local {
    const char *name;
    const char *type; /* as Java source has it: "int", "java.lang.String[]" */
    uint16_t slot;
    bool is_argument;
    enum sf_missing missing;
    const char *value;       /* a primitive, "null", or a String's characters */
    struct sf_object object; /* of a reference that is not null */
    int32_t length;          /* of an array or a String; otherwise -1 */
    bool is_cut;             /* `value` is only the String's start */
};

struct sf_frame_contents {
    bool locks_are_unknown;
    /* Innermost first. A monitor that the thread waits to enter is not among them. */
    const struct sf_lock *locks;
    size_t lock_count;
    bool has_locals;
    const struct sf_local *locals; /* by slot */
    size_t local_count;
};

const char *sf_lock_state_name(enum sf_lock_state state);
const char *sf_missing_name(enum sf_missing missing);

/* Adds the members of an object to `json`, and reads them back. */
void sf_object_to_json(const struct sf_object *object, struct sf_json *json);
struct sf_object sf_object_from_json(json_object *json, struct sf_pool *pool);

/* An array, or null if they are unknown. `contents` may be NULL. */
struct sf_json sf_locks_to_json(const struct sf_frame_contents *contents);

struct sf_json sf_locals_to_json(const struct sf_frame_contents *contents);

/* From what sf_locks_to_json() gave. NULL if memory ran out. */
const struct sf_frame_contents *sf_locks_from_json(json_object *json, struct sf_pool *pool);

/* The index of `name` in `names`, or `otherwise`. */
unsigned sf_name_index(const char *const *names, size_t count, const char *name,
                       unsigned otherwise);

#endif
