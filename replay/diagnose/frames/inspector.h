/* A stopped JVM's objects, and the members of HotSpot's structures that exports.def lists. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_INSPECTOR_H
#define SF_REPLAY_DIAGNOSE_FRAMES_INSPECTOR_H

#include "replay/diagnose/frames/layouts.h"
#include "replay/read/stack/contents.h"
#include "replay/read/stopped/thread_objects.h"

struct sf_inspector {
    struct sf_walker *walker;
    const struct sf_vm *vm;
    struct sf_layouts layouts;
    /* A collector's pause is under way, so a reference may lead to where its object is not yet. */
    bool is_collecting;
    uint64_t good_colour, offset_mask; /* of ZGC with one generation; otherwise 0 */
    struct sf_thread_objects threads;
    struct sf_chunk_layout chunk_layout;
    struct sf_pool pool; /* pool.failed stands for every lack of memory in a diagnosis */

    struct sf_map name_by_klass; /* to an index of `names` */
    SF_ARRAY(const char *) names;
    struct sf_map field_offsets;
    struct sf_map takes_monitors; /* by nmethod */
};

void sf_inspector_init(struct sf_inspector *inspector, struct sf_walker *walker);
void sf_inspector_deinit(struct sf_inspector *inspector);

/* Notes a lack of memory unless `is_stored`, and returns that. */
static inline bool sf_stored(struct sf_inspector *inspector, bool is_stored)
{
    inspector->pool.failed |= !is_stored;
    return is_stored;
}

static inline uint64_t sf_exported(const struct sf_inspector *inspector, enum sf_export entry)
{
    return inspector->layouts.exported[entry];
}

/* A member of `size` bytes, or a static if `object` is 0. 0 if it is absent or unreadable. */
uint64_t sf_member(const struct sf_inspector *inspector, uint64_t object, enum sf_export field,
                   size_t size);

static inline uint64_t sf_member_word(const struct sf_inspector *inspector, uint64_t object,
                                      enum sf_export field)
{
    return sf_member(inspector, object, field, SF_WORD_SIZE);
}

/* A copy of a Symbol's text, which is cut if it is long; or NULL. */
char *sf_copy_symbol(const struct sf_inspector *inspector, uint64_t symbol, struct sf_pool *pool);

/* As Class.getName() gives it. NULL if it is no Klass. */
const char *sf_class_name(struct sf_inspector *inspector, uint64_t klass);

/* ZGC with one generation maps each object at three addresses. This picks one, as jstack would, so
 * that addresses can be compared. What this file gives has been through it. */
static inline uint64_t sf_canonical(const struct sf_inspector *inspector, uint64_t object)
{
    return object && inspector->good_colour
               ? (object & inspector->offset_mask) | inspector->good_colour
               : object;
}

/* All zeros unless there is an object at this address. */
struct sf_object sf_object_at(struct sf_inspector *inspector, uint64_t address);

bool sf_is_instance(const struct sf_inspector *inspector, uint64_t object, const char *class_name);

/* The Java fields that a diagnosis reads. */
enum sf_java_field {
    SF_FIELD_PARK_BLOCKER,
    SF_FIELD_THREAD_LOCALS,
    SF_FIELD_CONTINUATION,
    SF_FIELD_OBJECT_WAITER,
    SF_FIELD_CHUNK_FLAGS,
    SF_FIELD_CHUNK_LOCK_COUNT,
    SF_FIELD_EXCLUSIVE_OWNER,
    SF_FIELD_STATE,
    SF_FIELD_LONG_STATE,
    SF_FIELD_FIRST_READER,
    SF_FIELD_READ_HOLDS,
    SF_FIELD_HOLD_COUNT,
    SF_FIELD_MAP_TABLE,
    SF_FIELD_ENTRY_VALUE,
    SF_FIELD_REFERENT,
    SF_JAVA_FIELD_COUNT,
};

/* Each gives 0 if `object` is 0 or has no such field, or if that is unreadable. */
uint64_t sf_field_address(struct sf_inspector *inspector, uint64_t object,
                          enum sf_java_field field);
uint64_t sf_field_reference(struct sf_inspector *inspector, uint64_t object,
                            enum sf_java_field field);
uint64_t sf_field_number(struct sf_inspector *inspector, uint64_t object, enum sf_java_field field,
                         size_t size);

static inline size_t sf_reference_size(const struct sf_vm *vm)
{
    return vm->heap.has_narrow_oops ? sizeof(uint32_t) : sizeof(uint64_t);
}

#endif
