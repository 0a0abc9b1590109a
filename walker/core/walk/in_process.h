/* What a walk can save when the target is the calling process. Its view loads some memory directly,
 * and has the kernel copy the rest, at the price of a system call. */
#ifndef SF_CORE_IN_PROCESS_H
#define SF_CORE_IN_PROCESS_H

#include "core/walk/memory.h"

#include <string.h>

struct sf_in_process {
    struct sf_range stack; /* the part of the thread's stack that is known to be readable */

    /* Says that these bytes will be read soon, so that one system call can copy many pieces. */
    void (*expect)(struct sf_in_process *self, uint64_t address, size_t size);
};

/* For memory that the caller knows to be mapped. `in_process` is NULL for any other target. */
SF_INLINE bool sf_read_mapped(const struct sf_in_process *in_process,
                              const struct sf_memory *memory, uint64_t address, void *out,
                              size_t size)
{
    if (__builtin_expect(in_process != NULL, true)) {
        memcpy(out, (const void *)(uintptr_t)address, size);
        return true;
    }
    /* By value, so that `out` can stay in a register. */
    struct sf_loaded loaded = sf_load(*memory, address, size);
    memcpy(out, &loaded.value, size);
    return loaded.is_loaded;
}

/* Asks the processor for a cache line. It reads nothing, so any address will do. */
static inline void sf_prefetch(uint64_t address)
{
    __builtin_prefetch((const void *)(uintptr_t)address);
}

static inline void sf_prefetch_lines(uint64_t start, uint64_t size, uint64_t most_lines)
{
    uint64_t lines = (start % SF_CACHE_LINE + size + SF_CACHE_LINE - 1) / SF_CACHE_LINE;
    for (uint64_t i = 0; i < lines && i < most_lines; i++)
        sf_prefetch(start + i * SF_CACHE_LINE);
}

#endif
