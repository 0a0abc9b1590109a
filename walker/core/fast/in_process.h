/* What a walk can save when the target is the calling process. Its view loads some memory directly,
 * and has the kernel copy the rest, at the price of a system call. */
#ifndef SF_CORE_IN_PROCESS_H
#define SF_CORE_IN_PROCESS_H

#include "walker/core/base/memory.h"
#include "walker/core/fast/hints.h"

#include <string.h>

struct sf_in_process {
    struct sf_range stack; /* the part of the thread's stack that is known to be readable */
    /* The walker sets these to metadata that the thread's frames keep alive: part of a method, or
     * an nmethod's debug information. The view may load from them until the walk ends. */
    struct sf_range pinned[2];
    /* Says that these bytes will be read soon, so that one system call can copy many pieces. */
    void (*expect)(struct sf_in_process *self, uint64_t address, size_t size);
};

/* Reads up to a word, by a plain load if `is_mapped`. */
SF_INLINE bool sf_read_mapped(bool is_mapped, const struct sf_memory *memory, uint64_t address,
                              void *out, size_t size)
{
    uint64_t copy; /* so that `out` can stay in a register */
    if (__builtin_expect(is_mapped, true))
        memcpy(out, (const void *)(uintptr_t)address, size);
    else if (sf_read(memory, address, &copy, size))
        memcpy(out, &copy, size);
    else
        return false;
    return true;
}

/* The addresses in a range at which a whole word fits, in a form that takes one comparison. */
struct sf_word_window {
    uint64_t start, size;
};

static inline struct sf_word_window sf_words_in(struct sf_range range)
{
    bool has_word = range.start < range.end && range.end - range.start >= SF_WORD_SIZE;
    return (struct sf_word_window){range.start,
                                   has_word ? range.end - range.start - (SF_WORD_SIZE - 1) : 0};
}

SF_INLINE bool sf_read_stack(struct sf_word_window mapped, const struct sf_memory *memory,
                             uint64_t address, uint64_t *word)
{
    return sf_read_mapped(address - mapped.start < mapped.size, memory, address, word,
                          sizeof *word);
}

/* Asks the processor for cache lines. It reads nothing, so any address will do. */
static inline void sf_prefetch(uint64_t address, uint64_t size)
{
    for (uint64_t done = 0; done < address % SF_CACHE_LINE + size; done += SF_CACHE_LINE)
        __builtin_prefetch((const void *)(uintptr_t)(address + done));
}

#endif
