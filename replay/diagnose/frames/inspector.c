#include "replay/diagnose/frames/inspector.h"

#include "replay/read/stack/frame_text.h"

#include <stdlib.h>
#include <string.h>

#define LOCKS "java/util/concurrent/locks/"

static const struct {
    const char *holder;
    const char *name;
} java_fields[SF_JAVA_FIELD_COUNT] = {
    [SF_FIELD_PARK_BLOCKER] = {"java/lang/Thread", "parkBlocker"},
    [SF_FIELD_THREAD_LOCALS] = {"java/lang/Thread", "threadLocals"},
    [SF_FIELD_CONTINUATION] = {"java/lang/VirtualThread", "cont"},
    [SF_FIELD_OBJECT_WAITER] = {"java/lang/VirtualThread", "objectWaiter"},
    [SF_FIELD_CHUNK_FLAGS] = {"jdk/internal/vm/StackChunk", "flags"},
    [SF_FIELD_CHUNK_LOCK_COUNT] = {"jdk/internal/vm/StackChunk", "lockStackSize"},
    [SF_FIELD_EXCLUSIVE_OWNER] = {LOCKS "AbstractOwnableSynchronizer", "exclusiveOwnerThread"},
    [SF_FIELD_STATE] = {LOCKS "AbstractQueuedSynchronizer", "state"},
    [SF_FIELD_LONG_STATE] = {LOCKS "AbstractQueuedLongSynchronizer", "state"},
    [SF_FIELD_FIRST_READER] = {LOCKS "ReentrantReadWriteLock$Sync", "firstReader"},
    [SF_FIELD_READ_HOLDS] = {LOCKS "ReentrantReadWriteLock$Sync", "readHolds"},
    [SF_FIELD_HOLD_COUNT] = {LOCKS "ReentrantReadWriteLock$Sync$HoldCounter", "count"},
    [SF_FIELD_MAP_TABLE] = {"java/lang/ThreadLocal$ThreadLocalMap", "table"},
    [SF_FIELD_ENTRY_VALUE] = {"java/lang/ThreadLocal$ThreadLocalMap$Entry", "value"},
    [SF_FIELD_REFERENT] = {"java/lang/ref/Reference", "referent"},
};

static uint64_t read_number(const struct sf_inspector *inspector, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return sf_read(&inspector->vm->memory, address, &value, size) ? value : 0;
}

/* ZGlobalsForVMStructs holds pointers to the variables. */
static uint64_t zgc_global(const struct sf_inspector *inspector, uint64_t member)
{
    uint64_t globals = read_number(inspector, inspector->vm->zgc.globals, SF_WORD_SIZE);
    return read_number(inspector, read_number(inspector, globals + member, SF_WORD_SIZE),
                       SF_WORD_SIZE);
}

void sf_inspector_init(struct sf_inspector *inspector, struct sf_walker *walker)
{
    const struct sf_vm *vm = sf_walker_vm(walker);
    *inspector = (struct sf_inspector){.walker = walker, .vm = vm, .threads.vm = vm};
    sf_layouts_init(&inspector->layouts, vm);
    if (vm->zgc.kind == SF_ZGC_SINGLE) {
        inspector->good_colour = zgc_global(inspector, sf_exported(inspector, SF_X_Z_GOOD_MASK));
        inspector->offset_mask = zgc_global(inspector, vm->zgc.offset_mask);
    }
    uint64_t heap = 0;
    uint64_t is_in_pause = 0;
    inspector->is_collecting = sf_vm_read(vm, SF_COLLECTED_HEAP, 0, &heap) &&
                               sf_vm_read(vm, SF_HEAP_IS_IN_PAUSE, heap, &is_in_pause) &&
                               is_in_pause;
}

void sf_inspector_deinit(struct sf_inspector *inspector)
{
    sf_pool_deinit(&inspector->pool);
    sf_map_deinit(&inspector->name_by_klass);
    free((void *)inspector->names.items);
    sf_map_deinit(&inspector->field_offsets);
    sf_map_deinit(&inspector->takes_monitors);
}

uint64_t sf_member(const struct sf_inspector *inspector, uint64_t object, enum sf_export field,
                   size_t size)
{
    uint64_t offset = sf_exported(inspector, field);
    return offset == SF_ABSENT ? 0 : read_number(inspector, object + offset, size);
}

char *sf_copy_symbol(const struct sf_inspector *inspector, uint64_t symbol, struct sf_pool *pool)
{
    struct sf_range text;
    if (!symbol || !sf_symbol_text(inspector->vm, symbol, &text) || text.start == text.end)
        return NULL;
    size_t length = SF_FRAME_TEXT_SIZE;
    if (text.end - text.start < length)
        length = (size_t)(text.end - text.start);
    char *copy = sf_pool_allocate(pool, length + 1, 1);
    return copy && sf_read(&inspector->vm->memory, text.start, copy, length) ? copy : NULL;
}

/* 0 for the mirror of a primitive type. */
static uint64_t klass_of_mirror(const struct sf_inspector *inspector, uint64_t mirror)
{
    uint64_t offset = sf_member(inspector, 0, SF_X_MIRROR_KLASS_OFFSET, sizeof(int32_t));
    return mirror && offset ? read_number(inspector, mirror + offset, SF_WORD_SIZE) : 0;
}

const char *sf_class_name(struct sf_inspector *inspector, uint64_t klass)
{
    const struct sf_vm *vm = inspector->vm;
    const uint64_t *index = sf_map_find(&inspector->name_by_klass, klass);
    if (index)
        return inspector->names.items[*index];
    /* A true Klass and its mirror point at each other. */
    uint64_t symbol = 0;
    if (!klass ||
        klass_of_mirror(inspector, sf_member_object(vm, klass, "Klass::_java_mirror")) != klass ||
        !sf_vm_read(vm, SF_KLASS_NAME, klass, &symbol))
        return NULL;
    char *name = sf_copy_symbol(inspector, symbol, &inspector->pool);
    if (name)
        sf_class_name_to_java(name);
    sf_stored(inspector,
              sf_array_push(&inspector->names, name) &&
                  sf_map_put(&inspector->name_by_klass, klass, inspector->names.count - 1));
    return name;
}

struct sf_object sf_object_at(struct sf_inspector *inspector, uint64_t address)
{
    struct sf_object object = {0};
    uint64_t klass = 0;
    if (!address || inspector->is_collecting || !sf_object_class(inspector->vm, address, &klass))
        return object;
    object.class_name = sf_class_name(inspector, klass);
    if (!object.class_name)
        return object;
    object.address = sf_canonical(inspector, address);
    if (strcmp(object.class_name, "java.lang.Class") == 0)
        object.mirror_of = sf_class_name(inspector, klass_of_mirror(inspector, address));
    return object;
}

bool sf_is_instance(const struct sf_inspector *inspector, uint64_t object, const char *class_name)
{
    uint64_t klass = 0;
    return object && sf_object_class(inspector->vm, object, &klass) &&
           sf_class_ancestor(inspector->vm, klass, class_name);
}

uint64_t sf_field_address(struct sf_inspector *inspector, uint64_t object, enum sf_java_field field)
{
    const struct sf_vm *vm = inspector->vm;
    uint64_t klass = 0;
    if (!object || inspector->is_collecting || !sf_object_class(vm, object, &klass))
        return 0;
    uint64_t key = klass * SF_JAVA_FIELD_COUNT + field;
    const uint64_t *known = sf_map_find(&inspector->field_offsets, key);
    uint64_t offset =
        known ? *known
              : sf_class_field(vm, sf_class_ancestor(vm, klass, java_fields[field].holder),
                               java_fields[field].name);
    if (!known)
        sf_stored(inspector, sf_map_put(&inspector->field_offsets, key, offset));
    return offset ? object + offset : 0;
}

uint64_t sf_field_reference(struct sf_inspector *inspector, uint64_t object,
                            enum sf_java_field field)
{
    uint64_t address = sf_field_address(inspector, object, field);
    uint64_t value = 0;
    return address && sf_heap_reference(inspector->vm, address, &value)
               ? sf_canonical(inspector, value)
               : 0;
}

uint64_t sf_field_number(struct sf_inspector *inspector, uint64_t object, enum sf_java_field field,
                         size_t size)
{
    uint64_t address = sf_field_address(inspector, object, field);
    return address ? read_number(inspector, address, size) : 0;
}
