#include "replay/audit/inventory.h"

#include <stdlib.h>

enum {
    /* Several times the interpreter of a debug build. It bounds the memory that one blob takes. */
    MAX_CODE_SIZE = 4 << 20,
    MAX_DAMAGED_SEGMENTS = 1 << 14,
    MAX_NAME = 256,
    MAX_INLINE_CACHE_STUB = 256,
};

struct taker {
    struct sf_inventory *inventory;
    struct sf_walker *walker;
    const struct sf_vm *vm;
    struct sf_copy *copy;
};

/* Reads a member that the walker has no use for, and so is not in its layout. */
static bool read_member(const struct sf_vm *vm, const char *name, uint64_t object, void *value,
                        size_t size)
{
    const struct sf_vm_entry *member = sf_vm_table_find(&vm->tables.fields, name);
    return member &&
           sf_read(&vm->memory, (member->is_static ? 0 : object) + member->value, value, size);
}

/* The VM may be in the middle of making it. Until JDK 10 only its Method shows that. */
static bool is_installed(const struct sf_vm *vm, const struct sf_nmethod *nmethod)
{
    enum {
        IN_USE = 0,
        NOT_INSTALLED = UINT8_MAX
    };
    uint64_t state;
    uint64_t code;
    if (!sf_vm_read(vm, SF_NMETHOD_STATE, nmethod->blob.whole.start, &state))
        return true;
    if ((uint8_t)state != IN_USE || nmethod->is_osr)
        return (uint8_t)state != NOT_INSTALLED;
    return sf_vm_read(vm, SF_METHOD_CODE, nmethod->method, &code) &&
           code == nmethod->blob.whole.start;
}

static bool add_item(struct sf_inventory *inventory, struct sf_item item)
{
    inventory->bytes += item.blob.code.end - item.blob.code.start;
    return sf_array_push(&inventory->items, item);
}

static enum sf_code_kind take_nmethod(const struct taker *taker, const struct sf_blob *blob)
{
    const struct sf_vm *vm = taker->vm;
    struct sf_nmethod nmethod;
    if (!sf_nmethod_read(vm, blob, &nmethod) || !nmethod.method || !is_installed(vm, &nmethod))
        return SF_CODE_IDLE;
    taker->copy->out_of_memory |=
        !sf_find_archived_code(&taker->inventory->archived, vm, nmethod.method);
    (void)sf_copy_range(taker->copy, nmethod.pc_descs);
    (void)sf_copy_range(taker->copy, nmethod.scopes);
    (void)sf_copy_range(taker->copy, nmethod.metadata);
    if (blob->kind == SF_BLOB_NATIVE_WRAPPER)
        return SF_CODE_NATIVE_WRAPPER;
    if (nmethod.tier < SF_TOP_TIER)
        return SF_CODE_C1;
    return vm->top_tier_is_jvmci ? SF_CODE_JVMCI : SF_CODE_C2;
}

/* Code is assembled in these, and then copied to where it runs. Nothing but the name tells them
 * from other BufferBlobs, so one that is missing here is audited, and shows up in the findings. */
static bool is_assembly_buffer(const struct sf_vm *vm, const struct sf_blob *blob)
{
    static const char *const prefixes[] = {
        "adapters", "C1 temporary", "Compile::", "JVMCI temporary", "Signature Handler Temp"};
    char name[MAX_NAME];
    (void)sf_read_string(&vm->memory, blob->name, name, sizeof name);
    for (size_t i = 0; i < SF_COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static enum sf_code_kind take_blob(const struct taker *taker, const struct sf_blob *blob)
{
    switch (blob->kind) {
    case SF_BLOB_NMETHOD:
    case SF_BLOB_NATIVE_WRAPPER:
        return take_nmethod(taker, blob);
    case SF_BLOB_ADAPTER:
    case SF_BLOB_METHOD_HANDLES:
        return SF_CODE_ADAPTER;
    case SF_BLOB_VTABLE_STUBS:
    case SF_BLOB_INLINE_CACHES:
        return SF_CODE_DISPATCH;
    default:
        if (sf_range_holds(blob->whole, taker->vm->interpreter_start))
            return SF_CODE_INTERPRETER;
        return is_assembly_buffer(taker->vm, blob) ? SF_CODE_IDLE : SF_CODE_STUB;
    }
}

static uint64_t segment_map_at(const struct sf_code_heap *heap, uint64_t address)
{
    return heap->segment_map + ((address - heap->start) >> heap->log2_segment);
}

static bool take_block(const struct taker *taker, const struct sf_code_heap *heap,
                       struct sf_range block)
{
    uint64_t start = block.start + sf_vm_offset(taker->vm, SF_HEAP_BLOCK_SIZE);
    struct sf_item item;
    if (!sf_blob_is_live(taker->vm, start))
        return true;
    bool is_blob = sf_blob_at(taker->vm, start, &item.blob) && item.blob.whole.end <= block.end;
    /* Under the code cache's lock, one block at most is allocated and not yet filled in. */
    if (!is_blob && !taker->inventory->has_unborn_blob) {
        taker->inventory->has_unborn_blob = true;
        return add_item(taker->inventory, (struct sf_item){SF_CODE_IDLE, .blob.code = block});
    }
    if (!is_blob || item.blob.code.end - item.blob.code.start > MAX_CODE_SIZE ||
        sf_copy_range(taker->copy, item.blob.whole) < item.blob.whole.end - start) {
        taker->inventory->lost_bytes += block.end - block.start;
        return true;
    }
    (void)sf_copy_range(taker->copy,
                        (struct sf_range){segment_map_at(heap, block.start),
                                          segment_map_at(heap, item.blob.whole.end) + 1});
    item.kind = take_blob(taker, &item.blob);
    /* The walker reads a wrapper's names, to know the two that switch stacks. */
    struct sf_site site;
    if (item.kind == SF_CODE_NATIVE_WRAPPER)
        (void)sf_inspect_site(taker->walker, item.blob.code.start, true, &site);
    return add_item(taker->inventory, item);
}

/* In bytes, or 0 if no block starts here. */
static uint64_t block_size(const struct sf_vm *vm, const struct sf_code_heap *heap, uint64_t block)
{
    uint64_t length;
    uint8_t hop;
    bool is_block = sf_read_u8(&vm->memory, segment_map_at(heap, block), &hop) && hop == 0 &&
                    sf_vm_read(vm, SF_HEAP_BLOCK_LENGTH, block, &length) &&
                    length <= (heap->end - block) >> heap->log2_segment;
    return is_block ? length << heap->log2_segment : 0;
}

/* The segment map marks what has never been used. In a heap that is full, it ends with the heap. */
static bool is_heap_end(const struct sf_vm *vm, const struct sf_code_heap *heap, uint64_t address)
{
    const uint8_t never_used = UINT8_MAX;
    uint8_t byte;
    if (sf_read_u8(&vm->memory, segment_map_at(heap, address), &byte))
        return byte == never_used;
    return address > heap->start && !sf_read_u8(&vm->memory, address, &byte);
}

/* Blocks follow each other. After damage, the next is sought a segment at a time. */
static bool take_heap(const struct taker *taker, const struct sf_code_heap *heap)
{
    uint64_t tries = MAX_DAMAGED_SEGMENTS;
    for (uint64_t block = heap->start, size;
         block < heap->end && !is_heap_end(taker->vm, heap, block); block += size) {
        size = block_size(taker->vm, heap, block);
        if (size == 0) {
            size = UINT64_C(1) << heap->log2_segment;
            size = --tries > 0 && size < heap->end - block ? size : heap->end - block;
            taker->inventory->lost_bytes += size;
        } else if (!take_block(taker, heap, (struct sf_range){block, block + size})) {
            return false;
        }
    }
    return true;
}

static bool list_routines(const struct taker *taker)
{
    const struct sf_vm *vm = taker->vm;
    struct sf_inventory *inventory = taker->inventory;
    struct sf_stub stub = {0};
    if (vm->stub_list)
        (void)sf_read_word(&vm->memory, vm->stub_list, &stub.next);
    for (unsigned i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++) {
        (void)sf_copy_range(taker->copy, (struct sf_range){stub.name, stub.name + MAX_NAME});
        if (!sf_array_push(&inventory->routines, stub.code))
            return false;
    }
    return true;
}

bool sf_inventory_take(struct sf_inventory *inventory, struct sf_walker *walker,
                       struct sf_copy *copy)
{
    const struct taker taker = {inventory, walker, sf_walker_vm(walker), copy};
    for (unsigned i = 0; i < taker.vm->heap_count; i++)
        if (!take_heap(&taker, &taker.vm->heaps[i]))
            return false;
    for (size_t i = 0; i < inventory->archived.ranges.count; i++) {
        struct sf_range code = inventory->archived.ranges.items[i];
        code.end = code.start + sf_copy_range(copy, code);
        if (!add_item(inventory, (struct sf_item){SF_CODE_ARCHIVE, .blob.code = code}))
            return false;
    }
    return list_routines(&taker) && !copy->out_of_memory;
}

void sf_inventory_deinit(struct sf_inventory *inventory)
{
    free(inventory->items.items);
    free(inventory->routines.items);
    free(inventory->archived.ranges.items);
    free(inventory->archived.entries.items);
}

static bool add_entry(struct sf_code_region *region, uint64_t pc, enum sf_convention convention)
{
    return !sf_range_holds(region->code, pc) ||
           sf_array_push(&region->entries, (struct sf_entry){pc, convention});
}

static bool list_pc_descs(struct sf_code_region *region, const struct sf_vm *vm,
                          const struct sf_nmethod *nmethod)
{
    struct sf_pc_desc pc_desc = {.pc = region->code.start};
    while (sf_pc_desc_from(vm, nmethod, pc_desc.pc + 1, &pc_desc) &&
           pc_desc.pc > region->code.start && pc_desc.pc <= region->code.end)
        if (pc_desc.scope && !sf_array_push(&region->pc_descs, pc_desc.pc))
            return false;
    return true;
}

static bool declare_nmethod(struct sf_code_region *region, const struct sf_vm *vm,
                            const struct sf_blob *blob)
{
    struct sf_nmethod nmethod;
    if (!sf_nmethod_read(vm, blob, &nmethod))
        return true;
    uint64_t unverified = 0;
    uint16_t offset;
    if (read_member(vm, "nmethod::_entry_offset", blob->whole.start, &offset, sizeof offset))
        unverified = blob->code.start + offset;
    else
        (void)read_member(vm, "nmethod::_entry_point", blob->whole.start, &unverified,
                          sizeof unverified);
    bool is_compiled = blob->kind == SF_BLOB_NMETHOD;
    region->stubs = nmethod.stubs;
    /* In place of an unverified entry, this one has an entry for the interpreter. */
    bool is_enter = !is_compiled &&
                    sf_method_is(vm, nmethod.method, SF_CONTINUATION_CLASS, SF_CONTINUATION_ENTER);
    return add_entry(region, nmethod.verified_entry, SF_ENTERED_BY_CALL) &&
           (nmethod.is_osr ||
            add_entry(region, unverified,
                      is_enter ? SF_ENTERED_AS_INTERPRETED : SF_ENTERED_BY_CALL)) &&
           (!is_compiled || (add_entry(region, nmethod.exception_handler, SF_ENTERED_WITH_FRAME) &&
                             add_entry(region, nmethod.deopt_handlers[0], SF_ENTERED_WITH_FRAME) &&
                             add_entry(region, nmethod.deopt_handlers[1], SF_ENTERED_WITH_FRAME) &&
                             list_pc_descs(region, vm, &nmethod)));
}

static bool declare_interpreter(struct sf_code_region *region, const struct sf_vm *vm)
{
    struct sf_range header = {.start = region->code.start};
    for (unsigned i = 0; i < vm->codelet_count; i++) {
        const struct sf_codelet *codelet = &vm->codelets[i];
        header.end = codelet->code.start;
        if (!sf_array_push(&region->headers, header) ||
            !add_entry(region, codelet->code.start,
                       codelet->is_method_entry ? SF_ENTERED_AS_INTERPRETED
                                                : SF_ENTERED_IN_INTERPRETER_FRAME))
            return false;
        header.start = codelet->code.end;
    }
    header.end = region->code.end;
    return sf_array_push(&region->headers, header);
}

static bool declare_vtable_stubs(struct sf_code_region *region, const struct sf_vm *vm)
{
    region->old_bytes = region->code.start;
    for (uint64_t at = region->code.start; at < region->code.end; at += SF_WORD_SIZE) {
        struct sf_range header = {at, at + vm->facts.vtable_stub.size};
        struct sf_stub stub;
        if (sf_vtable_stub_read(vm, at, &stub) &&
            !(sf_array_push(&region->headers, header) &&
              add_entry(region, header.end, SF_ENTERED_BY_CALL)))
            return false;
    }
    return true;
}

/* A blob with no frame size is a buffer, which is filled from its start as far as is needed. */
static bool declare_routines(struct sf_code_region *region, const struct sf_inventory *inventory,
                             enum sf_convention convention)
{
    uint64_t end = region->code.start + 1;
    for (size_t i = 0; i < inventory->routines.count; i++) {
        struct sf_range routine = inventory->routines.items[i];
        if (sf_range_holds(region->code, routine.start) && routine.end > end)
            end = routine.end;
        if (!add_entry(region, routine.start, convention))
            return false;
    }
    if (region->frame_size == 0)
        region->old_bytes = end;
    return true;
}

/* An ICStub starts with its size, and then its call site. Its code is aligned. */
static bool declare_inline_caches(struct sf_code_region *region, const struct sf_vm *vm)
{
    const uint64_t header_size = 2 * sizeof(uint64_t);
    int32_t size;
    region->old_bytes = region->code.start;
    for (uint64_t at = region->code.start;
         at < region->code.end && sf_read_i32(&vm->memory, at, &size) &&
         size > (int32_t)header_size && size <= MAX_INLINE_CACHE_STUB;
         at += (uint64_t)size) {
        struct sf_range header = {at, at + header_size};
        if (!sf_array_push(&region->headers, header) ||
            !add_entry(region, ((header.end - 1) | (vm->code_entry_alignment - 1)) + 1,
                       SF_ENTERED_SOMEHOW))
            return false;
    }
    return true;
}

static bool declare_archive(struct sf_code_region *region, const struct sf_archived_code *code)
{
    region->old_bytes = region->code.start;
    for (size_t i = 0; i < code->entries.count; i++)
        if (!add_entry(region, code->entries.items[i], SF_ENTERED_SOMEHOW))
            return false;
    return true;
}

static bool declare(struct sf_code_region *region, const struct sf_inventory *inventory,
                    const struct sf_blob *blob, const struct sf_vm *vm)
{
    if (region->kind == SF_CODE_INTERPRETER)
        return declare_interpreter(region, vm);
    if (region->kind == SF_CODE_ARCHIVE)
        return declare_archive(region, &inventory->archived);
    switch (blob->kind) {
    case SF_BLOB_NMETHOD:
    case SF_BLOB_NATIVE_WRAPPER:
        return declare_nmethod(region, vm, blob);
    case SF_BLOB_ADAPTER:
        return add_entry(region, region->code.start, SF_ENTERED_BY_CALL);
    case SF_BLOB_METHOD_HANDLES:
        return declare_routines(region, inventory, SF_ENTERED_AS_INTERPRETED);
    case SF_BLOB_VTABLE_STUBS:
        return declare_vtable_stubs(region, vm);
    case SF_BLOB_INLINE_CACHES:
        return declare_inline_caches(region, vm);
    default:
        return declare_routines(region, inventory, SF_ENTERED_SOMEHOW);
    }
}

bool sf_region_init(struct sf_code_region *region, const struct sf_inventory *inventory,
                    const struct sf_item *item, const struct sf_vm *vm)
{
    size_t size = item->blob.code.end - item->blob.code.start;
    region->kind = item->kind;
    region->code = item->blob.code;
    region->old_bytes = region->code.end;
    region->frame_size = item->blob.frame_size;
    if (!sf_array_reserve(&region->bytes, size + 1))
        return false;
    region->bytes.count = sf_read_some(&vm->memory, region->code.start, region->bytes.items, size);
    region->code.end = region->code.start + region->bytes.count;
    return declare(region, inventory, &item->blob, vm);
}

void sf_region_deinit(struct sf_code_region *region)
{
    free(region->bytes.items);
    free(region->entries.items);
    free(region->headers.items);
    free(region->pc_descs.items);
}
