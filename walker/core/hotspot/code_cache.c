#include "walker/core/hotspot/code_cache.h"

#include <stdlib.h>
#include <string.h>

enum {
    FREE_SEGMENT = 0xff,
    /* Merging free blocks can leave a map of one-segment hops. */
    MAX_SEGMENT_HOPS = 1 << 16,
    MAX_FRAME_WORDS = 1 << 20,
    NAME_PREFIX = 32,
};

static bool add_heap(struct sf_vm *vm, uint64_t address)
{
    struct sf_code_heap *heap = &vm->heaps[vm->heap_count++];
    uint64_t space = address + sf_vm_offset(vm, SF_CODE_HEAP_MEMORY);
    uint64_t map = address + sf_vm_offset(vm, SF_CODE_HEAP_SEGMAP);
    uint64_t log2_segment;
    if (!sf_vm_read(vm, SF_SPACE_LOW, space, &heap->start) ||
        !sf_vm_read(vm, SF_SPACE_HIGH_BOUNDARY, space, &heap->end) ||
        !sf_vm_read(vm, SF_SPACE_LOW, map, &heap->segment_map) ||
        !sf_vm_read(vm, SF_CODE_HEAP_LOG2_SEGMENT, address, &log2_segment) || log2_segment > 16)
        return false;
    heap->log2_segment = (unsigned)log2_segment;
    if (vm->heap_count == 1 || heap->start < vm->code_cache.start)
        vm->code_cache.start = heap->start;
    if (heap->end > vm->code_cache.end)
        vm->code_cache.end = heap->end;
    return true;
}

static bool locate_heaps(struct sf_vm *vm)
{
    uint64_t heap;
    if (sf_vm_has(vm, SF_CODE_CACHE_HEAP))
        return sf_vm_read(vm, SF_CODE_CACHE_HEAP, 0, &heap) && add_heap(vm, heap);

    uint64_t array;
    uint64_t count;
    uint64_t items;
    if (!sf_vm_read(vm, SF_CODE_CACHE_HEAPS, 0, &array) ||
        !sf_vm_read(vm, SF_GROWABLE_LENGTH, array, &count) ||
        !sf_vm_read(vm, SF_GROWABLE_DATA, array, &items) || count > SF_MAX_CODE_HEAPS)
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!sf_read_word(&vm->memory, items + i * SF_WORD_SIZE, &heap) || !add_heap(vm, heap))
            return false;
    return true;
}

const struct sf_code_heap *sf_code_heap_at(const struct sf_vm *vm, uint64_t address)
{
    for (unsigned i = 0; i < vm->heap_count; i++)
        if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
            return &vm->heaps[i];
    return NULL;
}

/* Each byte of the segment map says how far back to look next; 0 marks a block's first segment. */
uint64_t sf_heap_block_at(const struct sf_vm *vm, uint64_t address)
{
    const struct sf_code_heap *heap = sf_code_heap_at(vm, address);
    if (!heap)
        return 0;
    uint64_t segment = (address - heap->start) >> heap->log2_segment;
    for (unsigned hops = 0; hops < MAX_SEGMENT_HOPS; hops++) {
        uint8_t hop;
        if (!sf_read_u8(&vm->memory, heap->segment_map + segment, &hop) || hop == FREE_SEGMENT ||
            hop > segment)
            return 0;
        if (hop == 0)
            return heap->start + (segment << heap->log2_segment);
        segment -= hop;
    }
    return 0;
}

/* Enough of a name to classify it. */
static bool read_name_prefix(const struct sf_vm *vm, uint64_t address, char prefix[NAME_PREFIX])
{
    size_t length = sf_read_some(&vm->memory, address, prefix, NAME_PREFIX - 1);
    prefix[length] = '\0';
    return length > 0;
}

/* CodeBlob::_kind is tried first, because a blob from an AOT cache has another name. */
static bool classify(const struct sf_vm *vm, uint8_t kind, struct sf_blob *blob)
{
    char name[NAME_PREFIX];
    blob->kind = kind < SF_MAX_BLOB_KINDS ? vm->blob_kinds[kind] : SF_BLOB_STUB;
    if (blob->kind != SF_BLOB_STUB)
        return true;
    bool is_read = read_name_prefix(vm, blob->name, name);
    blob->kind = sf_blob_kind_from_name(name);
    return is_read;
}

static bool read_blob(const struct sf_vm *vm, uint64_t start, struct sf_blob *blob)
{
    struct sf_members members;
    if (!sf_vm_read_members(vm, SF_BLOB_NAME, SF_BLOB_CODE_END, start, &members))
        return false;
    uint64_t size = members.of[SF_BLOB_SIZE];
    uint64_t frame_words = members.of[SF_BLOB_FRAME_SIZE];
    blob->name = members.of[SF_BLOB_NAME];
    blob->code = (struct sf_range){sf_member_address(vm, &members, SF_BLOB_CODE_BEGIN, start),
                                   sf_member_address(vm, &members, SF_BLOB_CODE_END, start)};
    blob->whole = (struct sf_range){start, start + size};
    blob->frame_size = frame_words <= MAX_FRAME_WORDS ? (int32_t)frame_words * SF_WORD_SIZE : 0;
    return size <= SF_MAX_BLOB_SIZE && start < blob->code.start &&
           blob->code.start <= blob->code.end && blob->code.end <= blob->whole.end &&
           classify(vm, (uint8_t)members.of[SF_BLOB_KIND], blob);
}

bool sf_blob_at(const struct sf_vm *vm, uint64_t address, struct sf_blob *blob)
{
    uint64_t block = sf_heap_block_at(vm, address);
    uint64_t start = block + sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    return block && sf_blob_is_live(vm, start) && read_blob(vm, start, blob) &&
           sf_range_holds(blob->whole, address);
}

static bool read_codelet(const struct sf_vm *vm, struct sf_range whole, struct sf_codelet *codelet)
{
    uint64_t bytecode;
    char description[NAME_PREFIX];
    if (!sf_vm_read(vm, SF_CODELET_BYTECODE, whole.start, &bytecode) ||
        !sf_vm_read(vm, SF_CODELET_DESCRIPTION, whole.start, &codelet->description) ||
        !read_name_prefix(vm, codelet->description, description))
        return false;
    uint64_t alignment = vm->code_entry_alignment;
    uint64_t header_end = whole.start + sf_vm_offset(vm, SF_CODELET_SIZE);
    codelet->code = (struct sf_range){(header_end + alignment - 1) & ~(alignment - 1), whole.end};
    /* Other codelets hold Bytecodes::_illegal, which is -1. */
    codelet->is_bytecode = bytecode <= UINT8_MAX;
    codelet->is_method_entry = sf_codelet_is_method_entry(description);
    return codelet->code.start < codelet->code.end;
}

static void list_codelets(struct sf_vm *vm)
{
    struct sf_range whole = {0, vm->interpreter_start};
    for (unsigned i = 0; i < SF_MAX_CODELETS && whole.end < vm->interpreter_end; i++) {
        uint64_t size;
        whole.start = whole.end;
        if (!sf_vm_read(vm, SF_CODELET_LENGTH, whole.start, &size) ||
            size > vm->interpreter_end - whole.start)
            return;
        whole.end += size;
        if (read_codelet(vm, whole, &vm->codelets[vm->codelet_count]))
            vm->codelet_count++;
    }
}

static void list_blob_kinds(struct sf_vm *vm)
{
    static const struct {
        const char *constant;
        enum sf_blob_kind kind;
    } kinds[] = {
        {"CodeBlobKind::Adapter", SF_BLOB_ADAPTER},
        {"CodeBlobKind::MHAdapter", SF_BLOB_METHOD_HANDLES},
        {"CodeBlobKind::Vtable", SF_BLOB_VTABLE_STUBS},
        {"CodeBlobKind::Deoptimization", SF_BLOB_DEOPTIMIZATION},
        {"CodeBlobKind::UncommonTrap", SF_BLOB_DEOPTIMIZATION},
        {"CodeBlobKind::Safepoint", SF_BLOB_SAFEPOINT},
    };
    for (size_t i = 0; i < SF_COUNT_OF(kinds) && sf_vm_has(vm, SF_BLOB_KIND); i++) {
        const struct sf_vm_entry *constant =
            sf_vm_table_find(&vm->tables.constants, kinds[i].constant);
        if (constant && constant->value < SF_MAX_BLOB_KINDS)
            vm->blob_kinds[constant->value] = (uint8_t)kinds[i].kind;
    }
}

bool sf_code_cache_locate(struct sf_vm *vm)
{
    uint64_t queue;
    uint64_t size;
    list_blob_kinds(vm);
    if (!locate_heaps(vm) || !sf_vm_read(vm, SF_INTERPRETER_CODE, 0, &queue) ||
        !sf_vm_read(vm, SF_STUB_QUEUE_BUFFER, queue, &vm->interpreter_start) ||
        !sf_vm_read(vm, SF_STUB_QUEUE_END, queue, &size) || size > SF_MAX_BLOB_SIZE)
        return false;
    vm->interpreter_end = vm->interpreter_start + size;
    list_codelets(vm);
    return true;
}

static int compare_codelet(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct sf_codelet *codelet = item;
    return (address >= codelet->code.end) - (address < codelet->code.start);
}

const struct sf_codelet *sf_codelet_at(const struct sf_vm *vm, uint64_t address)
{
    return bsearch(&address, vm->codelets, vm->codelet_count, sizeof *vm->codelets,
                   compare_codelet);
}
