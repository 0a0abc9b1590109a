/* The walker's own state, and its cache of sites. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "core/hotspot/chunks.h"
#include "core/hotspot/method.h"
#include "core/walk/site.h"

#define SF_CACHED_CALLS (1U << 14)
#define SF_CACHED_SITES (1U << 12)
#define SF_CACHED_SCOPES (1U << 15)

/* A site at a compiled method's call with a debug record, in half a cache line. Most frames are at
 * one, and the time of a walk in a signal handler goes into fetching memory. */
struct sf_call {
    uint64_t pc;
    uint32_t blob_distance; /* back from the pc */
    uint32_t compile_id;
    uint32_t first_scope;
    int32_t frame_size;
    uint32_t generation;
    uint16_t scope_count;
    uint8_t compiler : 4, tier : 4;
    uint8_t flags;
};

static inline struct sf_call sf_call_of_site(const struct sf_site *site)
{
    return (struct sf_call){
        .pc = site->pc,
        .blob_distance = (uint32_t)(site->pc - site->blob),
        .compile_id = (uint32_t)site->identity,
        .first_scope = site->first_scope,
        .frame_size = site->frame_size,
        .generation = site->generation,
        .scope_count = site->scope_count,
        .compiler = site->compiler & 15U,
        .tier = site->tier & 15U,
        .flags = site->flags,
    };
}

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
    uint8_t codelet_shapes[SF_MAX_CODELETS];
    _Alignas(64) struct sf_call calls[SF_CACHED_CALLS]; /* in pairs, the newer first */
    struct sf_site sites[SF_CACHED_SITES];
    struct sf_inlined scopes[SF_CACHED_SCOPES];
    struct sf_site uncached;

    char class_name[SF_SYMBOL_SIZE];
    char name[SF_SYMBOL_SIZE];
    char signature[SF_SYMBOL_SIZE];
    char file[SF_SYMBOL_SIZE];
};

/* The cached call that returns to this pc, or NULL. Its scopes last until the next analysis. */
static inline const struct sf_call *sf_walker_call(const struct sf_walker *walker, uint64_t pc)
{
    const struct sf_call *call = &walker->calls[sf_hash_word(pc) % (SF_CACHED_CALLS / 2) * 2];
    call += call->pc != pc;
    uint64_t blob = pc - call->blob_distance;
    uint64_t compile_id;
    return call->pc == pc && call->generation == walker->generation &&
                   sf_blob_is_live(&walker->vm, blob) &&
                   sf_vm_read(&walker->vm, SF_NMETHOD_COMPILE_ID, blob, &compile_id) &&
                   (uint32_t)compile_id == call->compile_id
               ? call
               : NULL;
}

/* The site and its scopes last until the next call. */
const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure);

#endif
