/* The cache of debug records in compiled methods. Most frames are at one, and any other pc of such
 * a method borrows the next one's inline chain. */
#ifndef SF_CORE_CALLS_H
#define SF_CORE_CALLS_H

#include "core/hotspot/stamp.h"
#include "core/support/map.h"
#include "core/walk/stretches.h"

#define SF_CACHED_CALLS (1U << 14)
#define SF_CACHED_SCOPES (1U << 15)

struct sf_inlined {
    uint64_t method;
    uint64_t method_id; /* 0 until it has been asked for and found */
    int32_t bci;
};

/* Scopes in the cache, innermost first. */
struct sf_chain {
    uint16_t first, count;
};

/* Half a cache line: the time of a walk in a signal handler goes into fetching memory. */
struct sf_call {
    uint64_t method_id;     /* of the outermost scope, as is the bci: most calls have no other */
    uint32_t short_pc;      /* the stamp vouches for the rest */
    uint32_t blob_distance; /* back from the pc */
    uint32_t stamp;         /* from sf_calls_stamp() */
    int32_t frame_size;
    struct sf_chain chain;
    uint16_t bci_plus_one; /* 0 where there is none */
    uint8_t compiler : 4, tier : 4;
    uint8_t flags;
};

_Static_assert(SF_CACHED_SCOPES <= UINT16_MAX + 1, "a chain can name any scope");

/* Raising the generation empties it. Scopes are handed out until none are left. */
struct sf_calls {
    uint32_t generation;
    uint32_t scopes_used;
    _Alignas(SF_CACHE_LINE) struct sf_call pairs[SF_CACHED_CALLS / 2][2]; /* the newer first */
    struct sf_stretches stretches;
    struct sf_inlined scopes[SF_CACHED_SCOPES];
};

/* A call or a stretch with this stamp lapses with its code, or with the generation. */
static inline uint32_t sf_calls_stamp(uint32_t generation, uint32_t code_stamp)
{
    return code_stamp + generation * 0xc2b2ae3dU;
}

/* What it takes to see that a cached call's code is still there. */
struct sf_call_check {
    const struct sf_in_process *in_process;
    struct sf_memory memory;
    struct sf_stamp_offsets offsets;
    uint32_t generation;
};

static inline struct sf_call_check sf_call_check_of(const struct sf_calls *calls,
                                                    const struct sf_vm *vm)
{
    return (struct sf_call_check){vm->in_process, vm->memory, sf_stamp_offsets_of(vm),
                                  calls->generation};
}

static inline size_t sf_call_pair_of(uint64_t pc)
{
    return sf_hash_word(pc) % (SF_CACHED_CALLS / 2);
}

/* The only entry that can be this pc's. */
static inline struct sf_call *sf_calls_guess(struct sf_calls *calls, uint64_t pc)
{
    struct sf_call *pair = calls->pairs[sf_call_pair_of(pc)];
    return pair + (pair->short_pc != (uint32_t)pc);
}

static inline bool sf_call_is(const struct sf_call *call, uint64_t pc)
{
    return call->short_pc == (uint32_t)pc && call->chain.count;
}

/* `pc` is any in the same code. */
static inline uint64_t sf_call_blob(const struct sf_call *call, uint64_t pc)
{
    return sf_offset(pc, (int32_t)(call->short_pc - (uint32_t)pc)) - call->blob_distance;
}

/* The call that returns to this pc, or NULL. Its scopes last until the next analysis. The pc must
 * lie in the code cache, where its low half tells it from all others. */
SF_INLINE struct sf_call *sf_calls_find(struct sf_calls *calls, const struct sf_call_check *check,
                                        uint64_t pc)
{
    struct sf_call *call = sf_calls_guess(calls, pc);
    uint32_t stamp;
    return sf_call_is(call, pc) &&
                   sf_stamp_read(check->in_process, &check->memory, &check->offsets,
                                 pc - call->blob_distance, &stamp) &&
                   sf_calls_stamp(check->generation, stamp) == call->stamp
               ? call
               : NULL;
}

/* The record that an interrupted pc takes, if that is known to have the declared frame; or NULL. */
SF_INLINE struct sf_call *sf_calls_find_ahead(struct sf_calls *calls,
                                              const struct sf_call_check *check, uint64_t pc)
{
    const struct sf_stretch *stretch = sf_stretch_at(&calls->stretches, pc);
    struct sf_call *call =
        stretch ? sf_calls_find(calls, check, sf_stretch_record(stretch, pc)) : NULL;
    return call && call->stamp == stretch->stamp ? call : NULL;
}

static inline struct sf_call *sf_calls_add(struct sf_calls *calls, uint64_t pc, struct sf_call call)
{
    struct sf_call *pair = calls->pairs[sf_call_pair_of(pc)];
    call.short_pc = (uint32_t)pc;
    if (pair[0].short_pc != call.short_pc)
        pair[1] = pair[0];
    pair[0] = call;
    return pair;
}

static inline void sf_calls_forget_ids(struct sf_calls *calls, struct sf_call *call)
{
    call->method_id = 0;
    for (size_t i = 0; i < call->chain.count; i++)
        calls->scopes[call->chain.first + i].method_id = 0;
}

static inline void sf_calls_forget(struct sf_calls *calls)
{
    calls->generation++;
    calls->scopes_used = 0;
}

#endif
