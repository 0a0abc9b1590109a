/* The process's own memory, as views whose reads cannot fault. They load directly what is known to
 * be mapped (live/lasting_memory.h), and have the kernel copy the rest. All of it is signal-safe,
 * and may change errno. */
#ifndef SF_LIVE_OWN_MEMORY_H
#define SF_LIVE_OWN_MEMORY_H

#include "walker/core/fast/in_process.h"
#include "walker/live/kernel_copy.h"

/* For any thread at any time. Each copy is a system call. */
extern const struct sf_memory sf_own_memory;

#define SF_COPIED_LINES 2048

/* A view for one walk at a time, which copies each cache line once, and many in one system call. */
struct sf_walk_memory {
    struct sf_in_process in_process;
    struct sf_range thread;
    struct sf_copier copier;
    uint32_t collections;    /* how many were over before the first copy; see live/collections.h */
    uint64_t last_walk_hash; /* collections.c compares the next walk with it */

    /* Lines up to `copied` are here, and those from there up to `wanted` come with the next copy.
     */
    uint32_t copied, wanted;
    uint16_t index_by_slot[2 * SF_COPIED_LINES], slots[SF_COPIED_LINES];
    uint64_t addresses[SF_COPIED_LINES];
    _Alignas(SF_CACHE_LINE) char lines[SF_COPIED_LINES][SF_CACHE_LINE];
};

/* `memory` must be zeroed. */
struct sf_memory sf_walk_memory_view(struct sf_walk_memory *memory);

/* The caller vouches that these stay mapped until the walk ends. Either may be empty. */
void sf_walk_memory_begin(struct sf_walk_memory *memory, struct sf_range stack,
                          struct sf_range thread);

/* Later reads see memory as it is then. */
static inline void sf_walk_memory_drop_copies(struct sf_walk_memory *memory)
{
    memory->copied = memory->wanted = 0;
}

/* Forgets the ranges, and all copies. */
void sf_walk_memory_end(struct sf_walk_memory *memory);

#endif
