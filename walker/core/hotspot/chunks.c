#include "walker/core/hotspot/chunks.h"

#include "walker/core/hotspot/heap.h"
#include "walker/core/hotspot/method.h"

#define MAX_METHODS 1024

bool sf_continuation_tail(const struct sf_vm *vm, struct sf_chunk_layout *layout,
                          uint64_t continuation, uint64_t *chunk)
{
    uint64_t klass;
    if (!sf_object_class(vm, continuation, &klass))
        return false;
    klass = sf_class_ancestor(vm, klass, SF_CONTINUATION_CLASS);
    if (klass && (klass != layout->continuation_class || !layout->tail)) {
        layout->continuation_class = klass;
        layout->tail = sf_class_field(vm, klass, "tail");
    }
    return klass && layout->tail && sf_heap_reference(vm, continuation + layout->tail, chunk);
}

/* `offset` caches that of the field. HotSpot never unloads the JDK's own classes. */
static bool follow_field(const struct sf_vm *vm, const char *class_name, const char *name,
                         uint32_t *offset, uint64_t *object)
{
    uint64_t klass;
    if (!*offset && sf_object_class(vm, *object, &klass))
        *offset = sf_class_field(vm, sf_class_ancestor(vm, klass, class_name), name);
    return *offset && sf_heap_reference(vm, *object + *offset, object);
}

bool sf_mounted_continuation(const struct sf_vm *vm, struct sf_chunk_layout *layout,
                             uint64_t java_thread, unsigned nesting, uint64_t *continuation)
{
    uint64_t handle;
    uint64_t ahead;
    if (!sf_vm_has(vm, SF_THREAD_OBJECT) ||
        !sf_read_word(&vm->memory, java_thread + sf_vm_offset(vm, SF_THREAD_OBJECT), &handle) ||
        !sf_heap_root(vm, handle, &ahead) ||
        !follow_field(vm, "java/lang/Thread", "cont", &layout->thread_cont, &ahead))
        return false;
    /* The list starts at the innermost, so the result trails the search for its end. */
    *continuation = ahead;
    uint32_t *parent = &layout->continuation_parent;
    for (unsigned i = 0; ahead && i < SF_MAX_NESTED_CONTINUATIONS; i++) {
        if (!follow_field(vm, SF_CONTINUATION_CLASS, "parent", parent, &ahead) ||
            (i > nesting &&
             !follow_field(vm, SF_CONTINUATION_CLASS, "parent", parent, continuation)))
            return false;
        if (!ahead)
            return i >= nesting;
    }
    return false;
}

static bool learn_chunk_class(const struct sf_vm *vm, struct sf_chunk_layout *layout,
                              uint64_t klass)
{
    if (!klass || sf_class_ancestor(vm, klass, "jdk/internal/vm/StackChunk") != klass)
        return false;
    layout->parent = sf_class_field(vm, klass, "parent");
    layout->size = sf_class_field(vm, klass, "size");
    layout->sp = sf_class_field(vm, klass, "sp");
    layout->bottom = sf_class_field(vm, klass, "bottom");
    layout->argument_size = sf_class_field(vm, klass, "argsize");
    layout->pc = sf_class_field(vm, klass, "pc");
    bool is_complete = layout->parent && layout->size && layout->sp &&
                       (layout->bottom || layout->argument_size) &&
                       sf_instance_size(vm, klass, &layout->stack);
    layout->chunk_class = is_complete ? klass : 0;
    return is_complete;
}

bool sf_chunk_read(const struct sf_vm *vm, struct sf_chunk_layout *layout, uint64_t address,
                   struct sf_chunk *chunk)
{
    uint64_t klass;
    int32_t size;
    int32_t sp;
    int32_t bottom;
    chunk->pc = 0;
    if (!sf_object_class(vm, address, &klass) || !klass ||
        (klass != layout->chunk_class && !learn_chunk_class(vm, layout, klass)) ||
        !sf_heap_reference(vm, address + layout->parent, &chunk->parent) ||
        !sf_read_i32(&vm->memory, address + layout->size, &size) ||
        !sf_read_i32(&vm->memory, address + layout->sp, &sp) ||
        !sf_read_i32(&vm->memory,
                     address + (layout->bottom ? layout->bottom : layout->argument_size),
                     &bottom) ||
        (layout->pc && !sf_read_word(&vm->memory, address + layout->pc, &chunk->pc)) || sp < 0 ||
        sp > size || bottom < 0 || bottom > size)
        return false;
    /* Earlier releases keep the size of the oldest frame's arguments, which follow it. */
    if (!layout->bottom)
        bottom = size - bottom;
    uint64_t stack = address + layout->stack;
    chunk->whole = (struct sf_range){address, stack + (uint64_t)size * SF_WORD_SIZE};
    chunk->frames.end = stack + (uint64_t)bottom * SF_WORD_SIZE;
    chunk->frames.start = sp < bottom ? stack + (uint64_t)sp * SF_WORD_SIZE : chunk->frames.end;
    return true;
}

uint64_t sf_continuation_enter_code(const struct sf_vm *vm, const struct sf_chunk_layout *layout)
{
    uint64_t methods;
    uint64_t count;
    if (!sf_vm_read(vm, SF_KLASS_METHODS, layout->continuation_class, &methods) ||
        !sf_vm_read(vm, SF_ARRAY_LENGTH, methods, &count))
        return 0;
    uint64_t first = methods + sf_vm_offset(vm, SF_METHOD_ARRAY_DATA);
    for (uint64_t i = 0; i < count && i < MAX_METHODS; i++) {
        uint64_t method;
        uint64_t code;
        if (sf_read_word(&vm->memory, first + i * SF_WORD_SIZE, &method) &&
            sf_method_is(vm, method, SF_CONTINUATION_CLASS, SF_CONTINUATION_ENTER))
            return sf_vm_read(vm, SF_METHOD_CODE, method, &code) ? code : 0;
    }
    return 0;
}
