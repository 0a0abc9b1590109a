#include "walker/live/lasting_memory.h"

#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/core/hotspot/stubs.h"
#include "walker/live/os.h"

#include <stdatomic.h>

#define STUB_PAGE_SLOTS 512

struct region {
    uint64_t start;
    _Atomic uint64_t proven_end;
    uint64_t end;
};

struct regions {
    _Atomic unsigned count;
    struct region items[2 * SF_MAX_CODE_HEAPS];
};

static struct regions code_cache, library;
static _Atomic uint64_t stub_pages[STUB_PAGE_SLOTS]; /* by hash; a page may lose its slot */
static uint64_t newest_stub;

static void add_region(struct regions *regions, struct sf_range range, uint64_t proven_end)
{
    struct region *region = &regions->items[regions->count];
    region->start = range.start;
    region->proven_end = proven_end;
    region->end = range.end;
    regions->count++;
}

void sf_lasting_add_segment(struct sf_range segment)
{
    if (library.count < SF_COUNT_OF(library.items))
        add_region(&library, segment, segment.end);
}

static _Atomic uint64_t *slot_of(uint64_t page)
{
    return &stub_pages[sf_hash_word(page) % STUB_PAGE_SLOTS];
}

/* HotSpot adds each StubCodeDesc at the head of its list, and never frees one. */
static void add_new_stubs(const struct sf_vm *vm)
{
    uint64_t head;
    if (!vm->stub_list || !sf_read_word(&vm->memory, vm->stub_list, &head))
        return;
    struct sf_stub stub = {.next = head};
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next != newest_stub; i++) {
        uint64_t page = stub.next / SF_SMALLEST_PAGE;
        if (!sf_stub_read(vm, stub.next, &stub))
            break;
        *slot_of(page) = page;
    }
    newest_stub = head;
}

void sf_lasting_add_code_cache(const struct sf_vm *vm)
{
    for (size_t i = code_cache.count / 2; i < vm->heap_count; i++) {
        const struct sf_code_heap *heap = &vm->heaps[i];
        uint64_t map = heap->segment_map;
        uint64_t map_size = (heap->end - heap->start) >> heap->log2_segment;
        add_region(&code_cache, (struct sf_range){heap->start, heap->end}, heap->start);
        add_region(&code_cache, (struct sf_range){map, map + map_size}, map);
    }
    add_new_stubs(vm);
}

static inline bool holds(const struct regions *regions, uint64_t address, size_t size)
{
    const struct region *end = regions->items + regions->count;
    for (const struct region *region = regions->items; region < end; region++)
        if (address - region->start < region->end - region->start)
            return address + size <= region->proven_end;
    return false;
}

SF_USUAL bool sf_is_lasting(uint64_t address, size_t size)
{
    uint64_t page = address / SF_SMALLEST_PAGE;
    return holds(&code_cache, address, size) || holds(&library, address, size) ||
           (page && *slot_of(page) == page && (address + size - 1) / SF_SMALLEST_PAGE == page);
}

static struct region *code_region_at(uint64_t address)
{
    struct region *end = code_cache.items + code_cache.count;
    for (struct region *region = code_cache.items; region < end; region++)
        if (address >= region->start && address < region->end)
            return region;
    return NULL;
}

bool sf_may_become_lasting(uint64_t address)
{
    return code_region_at(address);
}

/* Of two threads, the one with the lower address may write last. That only costs another copy. */
void sf_lasting_note_readable(uint64_t address)
{
    struct region *region = code_region_at(address);
    if (region && address >= region->proven_end)
        region->proven_end = (address / SF_SMALLEST_PAGE + 1) * SF_SMALLEST_PAGE;
}
