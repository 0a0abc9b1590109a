/* Finding the blob, and the interpreter's codelet, around an address. */
#ifndef SF_CORE_CODE_CACHE_H
#define SF_CORE_CODE_CACHE_H

#include "walker/core/hotspot/vm.h"

/* Far larger than any real blob: a greater size means bad memory. */
#define SF_MAX_BLOB_SIZE (64U << 20)

struct sf_blob {
    enum sf_blob_kind kind;
    struct sf_range whole; /* from the CodeBlob, which follows its heap block's header */
    struct sf_range code;
    uint64_t name;
    int32_t frame_size; /* in bytes, with the return address; 0 if its _frame_size is not set */
};

/* Fills in the heaps, the kinds of blob and the interpreter's codelets. */
bool sf_code_cache_locate(struct sf_vm *vm);

/* The heap whose reserved space holds the address, or NULL. */
const struct sf_code_heap *sf_code_heap_at(const struct sf_vm *vm, uint64_t address);

/* The HeapBlock that the segment map gives for the address, or 0. */
uint64_t sf_heap_block_at(const struct sf_vm *vm, uint64_t address);

/* Fails if the address is in no live blob. */
bool sf_blob_at(const struct sf_vm *vm, uint64_t address, struct sf_blob *blob);

/* False once the blob that starts at this address has been freed. */
static inline bool sf_blob_is_live(const struct sf_vm *vm, uint64_t blob_start)
{
    uint64_t block = blob_start - sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    uint64_t used;
    return sf_vm_read(vm, SF_HEAP_BLOCK_USED, block, &used) && used;
}

static inline bool sf_in_interpreter(const struct sf_vm *vm, uint64_t address)
{
    return address >= vm->interpreter_start && address < vm->interpreter_end;
}

/* NULL between codelets. */
const struct sf_codelet *sf_codelet_at(const struct sf_vm *vm, uint64_t address);

#endif
