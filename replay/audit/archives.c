#include "replay/audit/archives.h"

#include "replay/audit/operation.h"
#include "replay/read/base/page_cache.h"

#include <stdlib.h>

enum {
    MAX_RANGES = 8,
    MAX_SPREAD = 1 << 18, /* bytes in each direction */
    MAX_METADATA = 16 << 20,
    LONGEST_ROUTINE = 256,
    LONGEST_PATCHER = 24,
    VTABLE_SLOTS = 100, /* there are 200 */
};

bool sf_is_archived_code(const struct sf_archived_code *code, uint64_t address)
{
    for (size_t i = 0; i < code->ranges.count; i++)
        if (sf_range_holds(code->ranges.items[i], address))
            return true;
    return false;
}

static bool add_entry(struct sf_archived_code *code, struct sf_range *range, uint64_t pc)
{
    range->start = pc < range->start ? pc : range->start;
    range->end = pc + LONGEST_ROUTINE > range->end ? pc + LONGEST_ROUTINE : range->end;
    return sf_array_push(&code->entries, pc);
}

/* It jumps into the code cache, or starts by loading such an address or a part of one. */
static bool is_trampoline(const struct sf_vm *vm, uint64_t pc)
{
    uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
    struct sf_operation first;
    size_t size = sf_read_some(&vm->memory, pc, bytes, sizeof bytes);
    if (!sf_read_operation(vm->arch->id, bytes, size, pc, &first))
        return false;
    struct sf_transfer load = first.transfers[0];
    if (first.transfer_count == 1 && load.kind == SF_COPY && load.base == SF_NO_REGISTER)
        return vm->arch->id == SF_ARCH_AARCH64 || sf_code_heap_at(vm, load.number);
    return first.control == SF_CONTROL_JUMP && sf_code_heap_at(vm, first.target);
}

/* Trampolines are aligned to words, with at most a few words between them. */
static bool add_trampolines(struct sf_archived_code *code, const struct sf_vm *vm, uint64_t known)
{
    struct sf_range range = {known, known};
    for (int64_t step = -SF_WORD_SIZE; step <= SF_WORD_SIZE; step += 2 * (int64_t)SF_WORD_SIZE) {
        int64_t last = 0;
        for (int64_t at = step < 0 ? 0 : step;
             llabs(at) < MAX_SPREAD && llabs(at - last) < SF_PAGE_SIZE; at += step) {
            if (at != 0 && !is_trampoline(vm, sf_offset(known, at)))
                continue;
            last = at;
            if (!add_entry(code, &range, sf_offset(known, at)))
                return false;
        }
    }
    return sf_array_push(&code->ranges, range);
}

/* The vtables that lead to the patchers follow each other, as do the patchers. */
static bool add_patchers(struct sf_archived_code *code, const struct sf_vm *vm, uint64_t vtable)
{
    uint64_t first;
    if (!sf_read_word(&vm->memory, vtable, &first))
        return true;
    struct sf_range range = {first, first};
    for (int64_t step = -SF_WORD_SIZE; step <= SF_WORD_SIZE; step += 2 * (int64_t)SF_WORD_SIZE) {
        uint64_t pc;
        for (int64_t at = step < 0 ? 0 : step;
             llabs(at) < MAX_SPREAD && sf_read_word(&vm->memory, sf_offset(vtable, at), &pc) &&
             pc - first + MAX_SPREAD < 2 * (uint64_t)MAX_SPREAD;
             at += step)
            if (!add_entry(code, &range, pc))
                return false;
    }
    return sf_array_push(&code->ranges, range);
}

/* Its slots lead to patchers, which are a few bytes each and in the same order. */
static bool is_unpatched_vtable(const struct sf_vm *vm, uint64_t address)
{
    uint64_t slots[VTABLE_SLOTS];
    if (!sf_range_holds(vm->vtable_patchers, address) ||
        !sf_read(&vm->memory, address, slots, sizeof slots) ||
        !sf_range_holds(vm->vtable_patchers, slots[0]))
        return false;
    for (size_t i = 1; i < VTABLE_SLOTS; i++)
        if (slots[i] - slots[i - 1] - 1 >= LONGEST_PATCHER)
            return false;
    return true;
}

/* Loading a class patches all of its metadata, but that of other classes follows it. The vtables
 * come last. */
static uint64_t unpatched_vtable_near(const struct sf_vm *vm, uint64_t method)
{
    uint64_t word;
    for (uint64_t at = 0; at < MAX_METADATA && sf_read_word(&vm->memory, method + at, &word);
         at += SF_WORD_SIZE)
        if (word > method + at && is_unpatched_vtable(vm, word))
            return word;
    return 0;
}

bool sf_find_archived_code(struct sf_archived_code *code, const struct sf_vm *vm, uint64_t method)
{
    uint64_t entry;
    if (code->ranges.count >= MAX_RANGES)
        return true;
    if (sf_vm_read(vm, SF_METHOD_INTERPRETER_ENTRY, method, &entry) && entry &&
        !sf_code_heap_at(vm, entry) && !sf_is_archived_code(code, entry) &&
        !add_trampolines(code, vm, entry))
        return false;
    if (code->has_sought_patchers || !sf_range_holds(vm->vtable_patchers, method))
        return true;
    code->has_sought_patchers = true;
    uint64_t vtable = unpatched_vtable_near(vm, method);
    return !vtable || add_patchers(code, vm, vtable);
}
