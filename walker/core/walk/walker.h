/* The walker's own state, and its cache of sites. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "core/hotspot/chunks.h"
#include "core/hotspot/method.h"
#include "core/walk/site.h"

#define SF_CACHED_SITES (1U << 14)
#define SF_CACHED_SCOPES (1U << 16)

struct sf_walker {
    struct sf_vm vm;
    struct sf_flow *flow;

    /* Found when the first frozen frame is met, and fixed from then on. */
    struct sf_chunk_layout chunk_layout;
    int32_t continuation_entry_offset; /* in the thread */
    uint64_t continuation_return_pc;

    /* Raising the generation empties the cache. Scopes are handed out until none are left. */
    uint32_t generation;
    uint32_t scopes_used;
    struct sf_site sites[SF_CACHED_SITES];
    struct sf_inlined scopes[SF_CACHED_SCOPES];
    struct sf_site uncached;

    char class_name[SF_SYMBOL_SIZE];
    char name[SF_SYMBOL_SIZE];
    char signature[SF_SYMBOL_SIZE];
    char file[SF_SYMBOL_SIZE];
};

/* The site and its scopes last until the next call. */
const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure);

#endif
