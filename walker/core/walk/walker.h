/* The walker's own state, and its cache of sites. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "core/hotspot/chunks.h"
#include "core/hotspot/method.h"
#include "core/walk/site.h"

#define SF_CACHED_CALLS (1U << 14)
#define SF_CACHED_SITES (1U << 11)
#define SF_CACHED_METHODS (1U << 10)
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

struct sf_known_method {
    uint64_t method, id;
    struct sf_range bytecodes;
};

struct sf_walker {
    struct sf_vm vm;
    struct sf_flow *flow;
    bool is_twin; /* the tables in `vm` are another's */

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
    _Alignas(64) struct sf_known_method methods[SF_CACHED_METHODS];

    char class_name[SF_SYMBOL_SIZE];
    char name[SF_SYMBOL_SIZE];
    char signature[SF_SYMBOL_SIZE];
    char file[SF_SYMBOL_SIZE];
};

/* What it takes to see that a cached call's code is still there. */
struct sf_call_check {
    struct sf_memory memory;
    uint64_t used_offset, compile_id_offset; /* from a blob, of a bool and an int */
    uint32_t generation;
};

static inline struct sf_call_check sf_call_check_of(const struct sf_walker *walker)
{
    const struct sf_vm *vm = &walker->vm;
    return (struct sf_call_check){
        vm->memory, sf_vm_offset(vm, SF_HEAP_BLOCK_USED) - sf_vm_offset(vm, SF_HEAP_BLOCK_SIZE),
        sf_vm_offset(vm, SF_NMETHOD_COMPILE_ID), walker->generation};
}

/* The cached call that returns to this pc, or NULL. Its scopes last until the next analysis. */
static inline const struct sf_call *sf_walker_call(const struct sf_walker *walker,
                                                   const struct sf_call_check *check, uint64_t pc)
{
    const struct sf_call *call = &walker->calls[sf_hash_word(pc) % (SF_CACHED_CALLS / 2) * 2];
    call += call->pc != pc;
    uint64_t blob = pc - call->blob_distance;
    uint8_t used;
    uint32_t compile_id;
    return call->pc == pc && call->generation == check->generation &&
                   sf_read_u8(&check->memory, blob + check->used_offset, &used) && used &&
                   sf_read(&check->memory, blob + check->compile_id_offset, &compile_id,
                           sizeof compile_id) &&
                   compile_id == call->compile_id
               ? call
               : NULL;
}

/* Return addresses recur. Interrupted pcs seldom do, so they have the other half. */
static inline struct sf_site *sf_walker_slot(struct sf_walker *walker, uint64_t pc,
                                             bool interrupted)
{
    return &walker->sites[sf_hash_word(pc) % (SF_CACHED_SITES / 2) * 2 + interrupted];
}

const struct sf_known_method *sf_walker_learn_method(struct sf_walker *walker, uint64_t address);

/* NULL if it is no Method. Finding a jmethodID takes seven reads. Where it points at its Method,
 * one read shows that the Method is still the same. */
static inline const struct sf_known_method *
sf_walker_method(struct sf_walker *walker, const struct sf_memory *memory, uint64_t address)
{
    const struct sf_known_method *known =
        &walker->methods[sf_hash_word(address) % SF_CACHED_METHODS];
    uint64_t pointee;
    return known->method == address && sf_read_word(memory, known->id, &pointee) &&
                   pointee == address
               ? known
               : sf_walker_learn_method(walker, address);
}

static inline uint64_t sf_walker_method_id(struct sf_walker *walker, uint64_t address)
{
    const struct sf_known_method *known = sf_walker_method(walker, &walker->vm.memory, address);
    return known ? known->id : 0;
}

/* Writes an inlined frame like `model` for each of these scopes, and returns where they end. */
static inline __attribute__((always_inline)) struct sf_frame *
sf_write_chain(struct sf_walker *walker, uint32_t first_scope, size_t count, struct sf_frame model,
               bool wants_ids, struct sf_frame *frames)
{
    model.kind = SF_FRAME_INLINED;
    for (struct sf_inlined *scope = walker->scopes + first_scope; count > 0; count--, scope++) {
        if (wants_ids && !scope->method_id)
            scope->method_id = sf_walker_method_id(walker, scope->method);
        model.method = scope->method;
        model.method_id = wants_ids ? scope->method_id : 0;
        model.bci = scope->bci;
        *frames++ = model;
    }
    return frames;
}

/* The site and its scopes last until the next call. */
const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure);

#endif
