/* The walker's own state, and its cache of sites. */
#ifndef SF_CORE_WALKER_H
#define SF_CORE_WALKER_H

#include "core/analysis/paths.h"
#include "core/hotspot/chunks.h"
#include "core/hotspot/method.h"
#include "core/walk/prune.h"
#include "core/walk/site.h"

#define SF_CACHED_SITES (1U << 10)
#define SF_FUNCTION_HINTS (1U << 11)
#define SF_CACHED_METHODS (1U << 12)

struct sf_known_method {
    uint64_t method, id;
    struct sf_range bytecodes;
};

struct sf_walker {
    struct sf_vm vm;
    bool is_twin; /* the tables in `vm` are another's */

    /* Found when the first frozen frame is met, and fixed from then on. */
    struct sf_chunk_layout chunk_layout;
    int32_t continuation_entry_offset; /* in the thread */
    uint64_t continuation_return_pc;

    uint8_t codelet_shapes[SF_MAX_CODELETS];
    uint64_t seen_place; /* for prefetching */
    struct sf_site uncached;
    struct sf_calls calls;                           /* its generation is that of the sites too */
    struct sf_site sites[2][SF_CACHED_SITES / 4][2]; /* in pairs, the newer first */
    _Alignas(SF_CACHE_LINE) struct sf_known_method methods[SF_CACHED_METHODS];
    uint32_t function_hints[SF_FUNCTION_HINTS];
    struct sf_flow flow;

    struct sf_pruning prunings[SF_CACHED_PRUNINGS];
    char text[4 * SF_SYMBOL_SIZE]; /* of the last description */
};

static inline struct sf_site_source sf_walker_source(struct sf_walker *walker)
{
    return (struct sf_site_source){&walker->vm, &walker->flow, &walker->calls,
                                   walker->codelet_shapes};
}

/* Return addresses recur. Interrupted pcs seldom do, so they have the other half. */
static inline struct sf_site *sf_walker_pair(struct sf_walker *walker, uint64_t pc,
                                             bool interrupted)
{
    return walker->sites[interrupted][sf_hash_word(pc) % (SF_CACHED_SITES / 4)];
}

/* The only entry that can be this pc's. */
static inline const struct sf_site *sf_walker_slot(struct sf_walker *walker, uint64_t pc,
                                                   bool interrupted)
{
    const struct sf_site *pair = sf_walker_pair(walker, pc, interrupted);
    return pair->pc == pc ? pair : pair + 1;
}

static inline uint32_t *sf_walker_function_hint(struct sf_walker *walker, uint64_t pc)
{
    return &walker->function_hints[sf_hash_word(pc) % SF_FUNCTION_HINTS];
}

const struct sf_known_method *sf_walker_learn_method(struct sf_walker *walker, uint64_t address);

/* NULL if it is no Method. Finding a jmethodID takes seven reads. Where it points at its Method,
 * one read shows that it still serves. But redefinition may give the same id and address to a new
 * version, whose bytecodes lie elsewhere.
 *
 * Both reads are of mapped memory: HotSpot never frees such an id, and clears it before it frees
 * the Method's class, which it cannot do while the thread has a frame of that class. */
SF_INLINE const struct sf_known_method *sf_walker_method(struct sf_walker *walker, uint64_t address)
{
    const struct sf_known_method *known =
        &walker->methods[sf_hash_word(address) % SF_CACHED_METHODS];
    const struct sf_vm *vm = &walker->vm;
    uint64_t pointee;
    uint64_t constant;
    return known->method == address && address &&
                   sf_read_mapped(vm->in_process, &vm->memory, known->id, &pointee,
                                  sizeof pointee) &&
                   pointee == address &&
                   sf_read_mapped(vm->in_process, &vm->memory,
                                  address + sf_vm_offset(vm, SF_METHOD_CONST), &constant,
                                  sizeof constant) &&
                   constant + sf_vm_offset(vm, SF_CONST_METHOD_SIZE) == known->bytecodes.start
               ? known
               : sf_walker_learn_method(walker, address);
}

static inline uint64_t sf_walker_method_id(struct sf_walker *walker, uint64_t address)
{
    const struct sf_known_method *known = sf_walker_method(walker, address);
    return known ? known->id : 0;
}

/* sf_learn_call(), for this walker. */
struct sf_call *sf_walker_learn_call(struct sf_walker *walker, uint64_t pc, bool interrupted);

/* The site and its scopes last until the next call. */
const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure);

#endif
