#include "replay/diagnose/frames/stack_oops.h"

#define REMAP_BITS 4
#define SEARCHED_THREAD_WORDS 32

static unsigned first_remap_bit(const struct sf_vm *vm)
{
    return vm->facts.colour_bits ? vm->facts.colour_bits - (unsigned)REMAP_BITS
                                 : vm->facts.first_remap_bit;
}

static uint64_t remap_mask(const struct sf_vm *vm)
{
    return ((UINT64_C(1) << REMAP_BITS) - 1) << first_remap_bit(vm);
}

/* The remap bits of a pointer with this colour. AArch64 inverts them (zAddress_aarch64.hpp). */
static uint64_t colour_numbered(const struct sf_vm *vm, unsigned number)
{
    uint64_t bit = UINT64_C(1) << (first_remap_bit(vm) + number);
    return vm->facts.colour_bits ? bit ^ remap_mask(vm) : bit;
}

/* ZThreadLocalData, which VMStructs leaves out, starts with the good colour and its complement. */
struct sf_oop_format sf_oop_format_of_thread(const struct sf_inspector *inspector,
                                             uint64_t java_thread)
{
    const struct sf_vm *vm = inspector->vm;
    uint64_t words[SEARCHED_THREAD_WORDS];
    if (vm->zgc.kind != SF_ZGC_GENERATIONAL ||
        !sf_read(&vm->memory, java_thread, words, sizeof words))
        return (struct sf_oop_format){0};
    for (size_t i = 0; i + 1 < SF_COUNT_OF(words); i++) {
        if (words[i] && words[i] < remap_mask(vm) && (words[i] ^ words[i + 1]) == remap_mask(vm))
            return (struct sf_oop_format){.thread_colour = words[i]};
    }
    return (struct sf_oop_format){0};
}

struct sf_oop_format sf_oop_format_of_chunk(struct sf_inspector *inspector, uint64_t chunk)
{
    return (struct sf_oop_format){
        .chunk_flags = (uint8_t)sf_field_number(inspector, chunk, SF_FIELD_CHUNK_FLAGS, 1)};
}

/* Generational ZGC keeps these references without a colour, and updates them late. A thread that
 * has not run since objects last moved still has their colour. One that has run has updated only
 * its youngest frames, so an address from which an object was moved may mean either place. */
static bool resolve_uncoloured(const struct sf_vm *vm, uint64_t thread_colour, uint64_t *object)
{
    uint64_t address = *object;
    bool is_in_doubt = false;
    for (unsigned number = 0; number < REMAP_BITS; number++) {
        uint64_t colour = colour_numbered(vm, number);
        unsigned shift =
            vm->facts.colour_bits ? vm->facts.colour_bits : first_remap_bit(vm) + number + 1;
        uint64_t moved = address << shift | colour;
        /* A core leaves out the forwarding table of a generation that has never moved anything. */
        if (!sf_zgc_resolve(vm, &moved) || moved == address)
            continue;
        if (colour == thread_colour) {
            *object = moved;
            return true;
        }
        is_in_doubt = true;
    }
    return !is_in_doubt;
}

static bool read_wide(const struct sf_inspector *inspector, struct sf_oop_format format,
                      uint64_t address, uint64_t *object)
{
    const struct sf_vm *vm = inspector->vm;
    if (vm->zgc.kind != SF_ZGC_GENERATIONAL ||
        (format.chunk_flags & inspector->layouts.chunk_flags.gc_mode))
        return sf_heap_root(vm, address, object);
    return sf_heap_local(vm, address, object) &&
           (!*object || resolve_uncoloured(vm, format.thread_colour, object));
}

enum sf_missing sf_read_stack_oop(const struct sf_inspector *inspector, struct sf_oop_format format,
                                  uint64_t address, bool is_narrow, uint64_t *object)
{
    const struct sf_vm *vm = inspector->vm;
    /* The collector compresses the references of a chunk that it has given a bitmap. */
    is_narrow |= vm->heap.has_narrow_oops &&
                 (format.chunk_flags & inspector->layouts.chunk_flags.has_bitmap);
    uint64_t stored = 0;
    uint64_t heap_base = 0;
    *object = 0;
    if (!sf_read(&vm->memory, address, &stored, is_narrow ? sizeof(uint32_t) : sizeof stored))
        return SF_MISSING_UNREADABLE;
    /* Compiled code may widen a null before it checks for one. */
    if (!stored || (!is_narrow && vm->heap.has_narrow_oops &&
                    sf_vm_read(vm, SF_OOP_BASE, 0, &heap_base) && stored == heap_base))
        return SF_MISSING_NOTHING;
    bool is_resolved =
        !inspector->is_collecting && (is_narrow ? sf_heap_reference(vm, address, object)
                                                : read_wide(inspector, format, address, object));
    *object = sf_canonical(inspector, *object);
    return is_resolved ? SF_MISSING_NOTHING : SF_MISSING_MOVING_OBJECT;
}
