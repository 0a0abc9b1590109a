#include "walker/core/hotspot/heap.h"

#include "walker/core/hotspot/method.h"
#include "walker/core/hotspot/unsigned5.h"

enum {
    MAX_SUPERCLASSES = 256,
    MAX_FIELDS = 1024,
    FORWARDED = 3, /* the low bits of a mark word */
};

/* fieldInfo.hpp: up to JDK 20 a field is six shorts; later, numbers in a stream. */
enum {
    FIELD_SHORTS = 6,
    FIELD_NAME = 1,
    FIELD_OFFSET_LOW = 4,
    FIELD_OFFSET_HIGH = 5,
    FIELD_TAG_BITS = 2,
    FIELD_IS_INJECTED = 1 << 1,
    FIELD_OPTIONAL_ITEMS = 1 << 0 | 1 << 2 | 1 << 4,
};

static bool follow_forwarding(const struct sf_vm *vm, uint64_t *object)
{
    uint64_t mark;
    if (!*object || !vm->heap.has_forwarding_marks)
        return true;
    if (!sf_read_word(&vm->memory, *object, &mark))
        return false;
    if ((mark & FORWARDED) == FORWARDED && mark != FORWARDED)
        *object = mark - FORWARDED;
    return true;
}

bool sf_heap_local(const struct sf_vm *vm, uint64_t address, uint64_t *object)
{
    return sf_read_word(&vm->memory, address, object) && follow_forwarding(vm, object);
}

bool sf_heap_root(const struct sf_vm *vm, uint64_t address, uint64_t *object)
{
    return sf_heap_local(vm, address, object) && sf_zgc_resolve(vm, object);
}

static bool widen(const struct sf_vm *vm, uint64_t narrow, enum sf_field base_field,
                  enum sf_field shift_field, uint64_t *address)
{
    uint64_t base;
    uint64_t shift;
    if (!sf_vm_read(vm, base_field, 0, &base) || !sf_vm_read(vm, shift_field, 0, &shift) ||
        shift >= 32)
        return false;
    *address = narrow ? base + (narrow << shift) : 0;
    return true;
}

bool sf_heap_reference(const struct sf_vm *vm, uint64_t address, uint64_t *object)
{
    if (!vm->heap.has_narrow_oops)
        return sf_heap_root(vm, address, object);
    uint32_t narrow;
    return sf_read(&vm->memory, address, &narrow, sizeof narrow) &&
           widen(vm, narrow, SF_OOP_BASE, SF_OOP_SHIFT, object) && follow_forwarding(vm, object);
}

size_t sf_object_header_size(const struct sf_vm *vm)
{
    if (vm->heap.has_compact_headers)
        return SF_WORD_SIZE;
    return SF_WORD_SIZE + (vm->heap.has_narrow_classes ? sizeof(uint32_t) : sizeof(uint64_t));
}

bool sf_object_class(const struct sf_vm *vm, uint64_t object, uint64_t *klass)
{
    uint64_t header[2] = {0};
    if (!sf_read(&vm->memory, object, header, sf_object_header_size(vm)))
        return false;
    *klass = vm->heap.has_compact_headers ? header[0] >> vm->facts.compact_class_shift : header[1];
    return !vm->heap.has_narrow_classes ||
           widen(vm, *klass, SF_NARROW_KLASS_BASE, SF_NARROW_KLASS_SHIFT, klass);
}

bool sf_instance_size(const struct sf_vm *vm, uint64_t klass, uint64_t *size)
{
    if (!sf_vm_read(vm, SF_KLASS_LAYOUT, klass, size) || (int64_t)*size <= 0)
        return false;
    /* The lowest bit is a flag. */
    *size &= ~(uint64_t)(SF_WORD_SIZE - 1);
    return true;
}

uint64_t sf_class_ancestor(const struct sf_vm *vm, uint64_t klass, const char *name)
{
    for (unsigned depth = 0; klass && depth < MAX_SUPERCLASSES; depth++) {
        uint64_t symbol;
        if (sf_vm_read(vm, SF_KLASS_NAME, klass, &symbol) && sf_symbol_equals(vm, symbol, name))
            return klass;
        if (!sf_vm_read(vm, SF_KLASS_SUPER, klass, &klass))
            break;
    }
    return 0;
}

static bool slot_names(const struct sf_vm *vm, uint64_t table, uint64_t index, const char *name)
{
    uint64_t symbol;
    return sf_read_word(&vm->memory, table + index * SF_WORD_SIZE, &symbol) &&
           sf_symbol_equals(vm, symbol, name);
}

static uint32_t field_in_array(const struct sf_vm *vm, uint64_t klass, uint64_t pool_slots,
                               const char *name)
{
    uint64_t array;
    uint64_t count;
    if (!sf_vm_read(vm, SF_KLASS_FIELD_ARRAY, klass, &array) ||
        !sf_vm_read(vm, SF_KLASS_FIELD_COUNT, klass, &count))
        return 0;
    uint16_t field[FIELD_SHORTS];
    uint64_t fields = array + sf_vm_offset(vm, SF_BYTE_ARRAY_DATA);
    for (uint64_t i = 0; i < count && i < MAX_FIELDS; i++)
        if (sf_read(&vm->memory, fields + i * sizeof field, field, sizeof field) &&
            slot_names(vm, pool_slots, field[FIELD_NAME], name))
            return ((uint32_t)field[FIELD_OFFSET_HIGH] << 16 | field[FIELD_OFFSET_LOW]) >>
                   FIELD_TAG_BITS;
    return 0;
}

static uint32_t field_in_stream(const struct sf_vm *vm, uint64_t klass, uint64_t pool_slots,
                                const char *name)
{
    uint64_t array;
    uint64_t length;
    if (!sf_vm_read(vm, SF_KLASS_FIELD_STREAM, klass, &array) ||
        !sf_vm_read(vm, SF_ARRAY_LENGTH, array, &length))
        return 0;
    uint64_t start = array + sf_vm_offset(vm, SF_BYTE_ARRAY_DATA);
    struct sf_stream stream = {&vm->memory, start, start + length, vm->facts.excluded_bytes, false};
    uint32_t count = sf_stream_unsigned(&stream);
    count += sf_stream_unsigned(&stream); /* injected ones */
    for (uint32_t i = 0; i < count && i < MAX_FIELDS && !stream.failed; i++) {
        uint32_t name_index = sf_stream_unsigned(&stream);
        (void)sf_stream_unsigned(&stream); /* signature */
        uint32_t offset = sf_stream_unsigned(&stream);
        (void)sf_stream_unsigned(&stream); /* access flags */
        uint32_t flags = sf_stream_unsigned(&stream);
        for (int extra = __builtin_popcount(flags & FIELD_OPTIONAL_ITEMS); extra > 0; extra--)
            (void)sf_stream_unsigned(&stream);
        uint64_t table = flags & FIELD_IS_INJECTED ? sf_vm_offset(vm, SF_VM_SYMBOLS) : pool_slots;
        if (!stream.failed && slot_names(vm, table, name_index, name))
            return offset;
    }
    return 0;
}

uint32_t sf_class_field(const struct sf_vm *vm, uint64_t klass, const char *name)
{
    uint64_t pool;
    if (!klass || !sf_vm_read(vm, SF_KLASS_POOL, klass, &pool))
        return 0;
    uint64_t slots = pool + sf_vm_offset(vm, SF_POOL_SIZE);
    return sf_vm_has(vm, SF_KLASS_FIELD_STREAM) ? field_in_stream(vm, klass, slots, name)
                                                : field_in_array(vm, klass, slots, name);
}
