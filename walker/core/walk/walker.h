/* The walker's own state, and its cache of sites. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "core/hotspot/chunks.h"
#include "core/hotspot/method.h"
#include "core/walk/site.h"

#define SF_CACHED_CALL_SITES (1U << 14)
#define SF_CACHED_OTHER_SITES (1U << 12)
#define SF_CACHED_SCOPES (1U << 17)

struct sf_walker {
    struct sf_vm vm;
    struct sf_flow *flow;
    void *storage;

    /* Found when the first frozen frame is met, and fixed from then on. */
    struct sf_chunk_layout chunk_layout;
    int32_t continuation_entry_offset; /* in the thread */
    uint64_t continuation_return_pc;

    /* Raising the generation empties the cache. Scopes are handed out until none are left. */
    uint32_t generation;
    uint32_t scopes_used;
    uint8_t codelet_shapes[SF_MAX_CODELETS];
    /* Call sites recur. Interrupted pcs seldom do, and would push them out. */
    struct sf_site call_sites[SF_CACHED_CALL_SITES];
    struct sf_site other_sites[SF_CACHED_OTHER_SITES];
    struct sf_inlined scopes[SF_CACHED_SCOPES];
    struct sf_site uncached;

    char class_name[SF_SYMBOL_SIZE];
    char name[SF_SYMBOL_SIZE];
    char signature[SF_SYMBOL_SIZE];
    char file[SF_SYMBOL_SIZE];
};

static inline struct sf_site *sf_walker_slot(struct sf_walker *walker, uint64_t pc,
                                             bool interrupted)
{
    uint64_t hash = sf_hash_word(pc);
    return interrupted ? &walker->other_sites[hash % SF_CACHED_OTHER_SITES]
                       : &walker->call_sites[hash % SF_CACHED_CALL_SITES];
}

/* Analyses the site, and caches it. */
const struct sf_site *sf_walker_analyse(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                        enum sf_end *failure);

/* The site and its scopes last until the next call. */
static inline const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc,
                                                   bool interrupted, enum sf_end *failure)
{
    pc &= walker->vm.arch->address_mask;
    const struct sf_site *cached = sf_walker_slot(walker, pc, interrupted);
    if (cached->pc == pc && cached->generation == walker->generation &&
        sf_site_is_current(&walker->vm, cached))
        return cached;
    return sf_walker_analyse(walker, pc, interrupted, failure);
}

#endif
