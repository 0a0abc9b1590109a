#include "walker/core/hotspot/zgc.h"

#include "walker/core/hotspot/vm.h"

/* zAddress.hpp. A pointer selects one of four remap bits. That bit's index holds a bit for each
 * generation, which flips whenever that generation starts to move objects. */
enum {
    REMAP_MASK = 0xf,
    REMAP_BITS = 4,
    YOUNG_HAS_MOVED = 1,
    OLD_HAS_MOVED = 2,
    OLD_TO_OLD = 0x30, /* both remembered bits */
};

/* zGlobals.hpp, zForwardingEntry.hpp. */
enum {
    GRANULE_SHIFT = 21,
    ENTRY_OFFSET_BITS = 45,
    ENTRY_INDEX_SHIFT = 46,
};

enum {
    MAX_HEAP_OBJECT_SIZE = 1 << 16,
    MAX_PROBES = 1 << 12,
};

/* Every # in the name stands for Z, or for the X that the older collector has in JDK 21 to 23. */
static uint64_t entry_value(const struct sf_vm_table *table, char letter, const char *pattern)
{
    char name[64];
    size_t length = 0;
    for (; pattern[length] && length + 1 < sizeof name; length++)
        name[length] = (char)(pattern[length] == '#' ? letter : pattern[length]);
    name[length] = '\0';
    const struct sf_vm_entry *entry = sf_vm_table_find(table, name);
    return entry ? entry->value : 0;
}

/* zGeneration.hpp, zHeap.hpp: VMStructs leaves out the generations. They lie within the ZHeap, the
 * old one first, and each points to the heap's page allocator and page table. */
static void find_generations(struct sf_vm *vm, uint64_t heap)
{
    const struct sf_vm_table *fields = &vm->tables.fields;
    uint64_t allocator = heap + entry_value(fields, 'Z', "ZHeap::_page_allocator");
    uint64_t page_table = heap + entry_value(fields, 'Z', "ZHeap::_page_table");
    uint64_t size = entry_value(&vm->tables.types, 'Z', "ZHeap");
    uint64_t found[2];
    size_t count = 0;
    for (uint64_t at = 0; at < size && at < MAX_HEAP_OBJECT_SIZE; at += SF_WORD_SIZE) {
        uint64_t words[2];
        if (sf_read(&vm->memory, heap + at, words, sizeof words) && words[0] == allocator &&
            words[1] == page_table && count++ < SF_COUNT_OF(found))
            found[count - 1] = heap + at;
    }
    if (count == SF_COUNT_OF(found)) {
        vm->zgc.old = found[0];
        vm->zgc.young = found[1];
    }
}

void sf_zgc_locate(struct sf_vm *vm, bool generational)
{
    const struct sf_vm_table *fields = &vm->tables.fields;
    bool single = !generational;
    char z = single && sf_vm_table_find(fields, "XCollectedHeap::_heap") ? 'X' : 'Z';
    vm->zgc = (struct sf_zgc){
        .kind = generational ? SF_ZGC_GENERATIONAL : SF_ZGC_SINGLE,
        .globals = entry_value(fields, z, "#GlobalsForVMStructs::_instance_p"),
        .stale_mask = entry_value(fields, z,
                                  single ? "#GlobalsForVMStructs::_#AddressWeakBadMask"
                                         : "ZGlobalsForVMStructs::_ZPointerLoadBadMask"),
        .offset_mask = entry_value(fields, z, "#GlobalsForVMStructs::_#AddressOffsetMask"),
        .granules = entry_value(fields, z, "#GranuleMapForForwarding::_map"),
        .page_start = entry_value(fields, z, "#Forwarding::_virtual"),
        .alignment_shift = entry_value(fields, z, "#Forwarding::_object_alignment_shift"),
        .entry_count = entry_value(fields, z, "#Forwarding::_entries"),
        .entries = entry_value(&vm->tables.types, z, "#Forwarding"),
    };
    uint64_t heap;
    if (!sf_read_word(&vm->memory, entry_value(fields, z, "Universe::_collectedHeap"), &heap))
        return;
    heap += entry_value(fields, z, "#CollectedHeap::_heap");
    uint64_t table = entry_value(fields, z, "#Heap::_forwarding_table");
    if (!single)
        find_generations(vm, heap);
    else if (table && vm->zgc.entries)
        vm->zgc.table = heap + table;
}

static bool read_global(const struct sf_vm *vm, uint64_t member, uint64_t *value)
{
    uint64_t globals;
    uint64_t address;
    return sf_read_word(&vm->memory, vm->zgc.globals, &globals) &&
           sf_read_word(&vm->memory, globals + member, &address) &&
           sf_read_word(&vm->memory, address, value);
}

/* The ZForwarding of the page that holds `offset`, or 0 if that page was not emptied. */
static bool find_forwarding(const struct sf_vm *vm, uint64_t table, uint64_t offset,
                            uint64_t *forwarding)
{
    uint64_t granules;
    return table && sf_read_word(&vm->memory, table + vm->zgc.granules, &granules) &&
           sf_read_word(&vm->memory, granules + (offset >> GRANULE_SHIFT) * SF_WORD_SIZE,
                        forwarding);
}

/* Thomas Wang's 32-bit hash, by which ZGC places its entries. */
static uint32_t hash_of(uint32_t index)
{
    uint32_t hash = index * 32767 - 1;
    hash = (hash ^ hash >> 12) * 5;
    hash = (hash ^ hash >> 4) * 2057;
    return hash ^ hash >> 16;
}

/* An object with no entry has yet to be moved. */
static bool forward(const struct sf_vm *vm, uint64_t forwarding, uint64_t *offset)
{
    const struct sf_zgc *zgc = &vm->zgc;
    uint64_t start;
    uint64_t shift;
    uint64_t count;
    if (!sf_read_word(&vm->memory, forwarding + zgc->page_start, &start) ||
        !sf_read_word(&vm->memory, forwarding + zgc->alignment_shift, &shift) ||
        !sf_read_word(&vm->memory, forwarding + zgc->entry_count, &count) || shift > GRANULE_SHIFT)
        return false;
    uint64_t index = (*offset - start) >> shift;
    for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
        uint64_t slot = (hash_of((uint32_t)index) + probe) & (count - 1);
        uint64_t entry;
        if (!sf_read_word(&vm->memory, forwarding + zgc->entries + slot * SF_WORD_SIZE, &entry))
            return false;
        if (!(entry & 1))
            return true;
        if (entry >> ENTRY_INDEX_SHIFT == index) {
            *offset = entry >> 1 & ((UINT64_C(1) << ENTRY_OFFSET_BITS) - 1);
            return true;
        }
    }
    return false;
}

/* Uses the first of the two forwarding tables that has the object's page. `fallback` may be 0. */
static bool remap(const struct sf_vm *vm, uint64_t table, uint64_t fallback, uint64_t *address)
{
    uint64_t mask;
    uint64_t forwarding;
    if (!read_global(vm, vm->zgc.offset_mask, &mask))
        return false;
    uint64_t offset = *address & mask;
    if (!find_forwarding(vm, table, offset, &forwarding) ||
        (!forwarding && fallback && !find_forwarding(vm, fallback, offset, &forwarding)) ||
        (forwarding && !forward(vm, forwarding, &offset)))
        return false;
    *address = (*address & ~mask) | offset;
    return true;
}

static uint64_t table_of(uint64_t generation)
{
    return generation ? generation + 2 * (uint64_t)SF_WORD_SIZE : 0;
}

/* x86-64 sets the one remap bit and puts the address right above it. AArch64 clears the one, and
 * puts the address above all four. */
static bool resolve_generational(const struct sf_vm *vm, uint64_t *reference)
{
    bool inverted = vm->facts.colour_bits != 0;
    unsigned first =
        inverted ? vm->facts.colour_bits - (unsigned)REMAP_BITS : vm->facts.first_remap_bit;
    uint64_t coloured = *reference;
    uint64_t bad_mask;
    *reference = 0;
    if (coloured >> (first + REMAP_BITS) == 0)
        return true;
    if (!read_global(vm, vm->zgc.stale_mask, &bad_mask))
        return false;
    unsigned colour = (unsigned)((inverted ? ~coloured : coloured) >> first) & REMAP_MASK;
    unsigned good = (unsigned)((inverted ? bad_mask : ~bad_mask) >> first) & REMAP_MASK;
    if (!colour || !good)
        return false;
    unsigned number = (unsigned)__builtin_ctz(colour);
    *reference = coloured >> (first + (inverted ? REMAP_BITS : number + 1));

    unsigned moved = number ^ (unsigned)__builtin_ctz(good);
    if (moved == 0)
        return true;
    uint64_t old = table_of(vm->zgc.old);
    if (moved == OLD_HAS_MOVED || (moved != YOUNG_HAS_MOVED && (~coloured & OLD_TO_OLD) == 0))
        return remap(vm, old, 0, reference);
    return remap(vm, table_of(vm->zgc.young), moved == YOUNG_HAS_MOVED ? 0 : old, reference);
}

bool sf_zgc_resolve(const struct sf_vm *vm, uint64_t *reference)
{
    if (vm->zgc.kind == SF_ZGC_GENERATIONAL)
        return resolve_generational(vm, reference);
    uint64_t stale_mask;
    return vm->zgc.kind == SF_ZGC_NONE || !*reference ||
           (read_global(vm, vm->zgc.stale_mask, &stale_mask) &&
            (!(*reference & stale_mask) || remap(vm, vm->zgc.table, 0, reference)));
}
