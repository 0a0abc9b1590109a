/* A stamp tells a compiled method from whatever else was, or will be, at its address.
 *
 * The compile id is not enough. Freed memory is not wiped, so a blob that is laid over the start of
 * an old one may set its `used` byte and leave its id, some lines further on, as it was. And a stub
 * that takes over the very block need not write that far. */
#ifndef SF_CORE_STAMP_H
#define SF_CORE_STAMP_H

#include "core/hotspot/vm.h"

/* From the blob: of a bool, and of three numbers of at least 32 bits. */
struct sf_stamp_offsets {
    uint64_t used, block_length, size, compile_id;
};

static inline struct sf_stamp_offsets sf_stamp_offsets_of(const struct sf_vm *vm)
{
    uint64_t header = sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE);
    return (struct sf_stamp_offsets){sf_vm_offset(vm, SF_HEAP_BLOCK_USED) - header,
                                     sf_vm_offset(vm, SF_HEAP_BLOCK_LENGTH) - header,
                                     sf_vm_offset(vm, SF_BLOB_SIZE),
                                     sf_vm_offset(vm, SF_NMETHOD_COMPILE_ID)};
}

/* False if no blob is there now. With `in_process`, one must have been: the code cache never gives
 * memory back, so the address is still mapped. */
SF_INLINE bool sf_stamp_read(const struct sf_in_process *in_process, const struct sf_memory *memory,
                             const struct sf_stamp_offsets *offsets, uint64_t blob, uint32_t *stamp)
{
    uint8_t used;
    uint32_t length;
    uint32_t size;
    if (!sf_read_mapped(in_process, memory, blob + offsets->used, &used, sizeof used) ||
        used != 1 ||
        !sf_read_mapped(in_process, memory, blob + offsets->block_length, &length, sizeof length) ||
        !sf_read_mapped(in_process, memory, blob + offsets->size, &size, sizeof size) ||
        !sf_read_mapped(in_process, memory, blob + offsets->compile_id, stamp, sizeof *stamp))
        return false;
    *stamp += length * 0x9e3779b1U + size * 0x85ebca77U;
    return true;
}

#endif
