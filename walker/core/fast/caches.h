/* The accelerated walker: the reference, with caches that give the same answers sooner.
 * docs/architecture.md says what each is worth. */
#ifndef SF_CORE_CACHES_H
#define SF_CORE_CACHES_H

#include "walker/core/base/map.h"
#include "walker/core/fast/fast.h"
#include "walker/core/fast/forms.h"
#include "walker/core/site/nmethod.h"
#include "walker/core/walk/cursor.h"
#include "walker/core/walk/prune.h"

#define SF_CACHED_CALLS (1U << 14)
#define SF_CACHED_SCOPES (1U << 15)
#define SF_CACHED_BODY_BLOCKS (1U << 14)
#define SF_BODY_BLOCK_SIZE 32
#define SF_CACHED_SITES (1U << 10)
#define SF_CACHED_SITE_SCOPES (1U << 12)
#define SF_CACHED_PRUNINGS (1U << 11)
#define SF_CACHED_NAMES (1U << 13)
#define SF_CACHED_TEXT_SIZE (1U << 20)

/* A return address in a compiled method, where most frames are. It fills half a cache line. */
struct sf_call {
    uint64_t method_id;     /* of the outermost scope, as is the bci: most calls have no other */
    uint32_t short_pc;      /* the code cache is small enough for its low half to do */
    uint32_t blob_distance; /* back from the pc */
    uint32_t identity;      /* of the nmethod */
    int32_t frame_size;
    uint16_t first_scope, scope_count; /* innermost first */
    uint16_t bci_plus_one;             /* 0 where there is none */
    uint8_t compiler : 4, tier : 4;
    uint8_t flags;
};

struct sf_call_scope {
    uint64_t method;
    uint64_t method_id; /* 0 until it has been asked for and found */
    int32_t bci;
};

/* The instructions in one aligned block of an nmethod that have the declared frame, and take the
 * same PcDesc. An interrupted pc seldom recurs, but its analysis passes the next ones too. */
struct sf_body_block {
    uint32_t number;           /* its address over its size, cut short */
    uint32_t starts;           /* a bit for each byte */
    uint32_t pc_desc_distance; /* from its address */
    uint32_t identity;         /* of the nmethod */
};

/* The start of an nmethod's verified entry. */
struct sf_entry_code {
    uint32_t distance; /* from the blob; 0 if unknown */
    uint32_t bytes;
};

/* Any other pc. */
struct sf_cached_site {
    uint64_t identity; /* tells its code from any that later takes its place */
    struct sf_entry_code entry_code;
    uint32_t generation;
    struct sf_site site;
};

struct sf_cached_pruning {
    uint64_t pc_desc;
    uint32_t identity; /* of the nmethod */
    struct sf_pruning pruning;
};

/* It fills half a cache line. */
struct sf_cached_names {
    uint64_t key;
    union {
        uint64_t pool; /* of a method */
        struct {
            uint32_t module_offset, symbol_offset;
        };
    };
    uint32_t text;
    uint16_t ends[5]; /* from there: of class, name, signature, source file and module */
};

/* Where an nmethod's identity lies, from its start: a bool, and three numbers of 32 bits or more.
 */
struct sf_identity_reader {
    bool is_in_process;
    uint32_t generation; /* raising it empties every cache but that of methods */
    uint64_t used, block_length, size, compile_id;
};

/* In each pair of entries the newer comes first. Scopes are handed out until none are left. */
struct sf_fast_walker {
    struct sf_identity_reader identity;
    struct sf_in_process *in_process; /* or NULL */
    struct sf_method_cache *methods;  /* NULL where jmethodIDs are no pointers */
    bool has_learnt_methods;
    uint32_t scopes_used, site_scopes_used;
    struct sf_forms forms;
    _Alignas(SF_CACHE_LINE) struct sf_call calls[SF_CACHED_CALLS / 2][2];
    struct sf_body_block body_blocks[SF_CACHED_BODY_BLOCKS];
    struct sf_call_scope scopes[SF_CACHED_SCOPES];
    /* Return addresses recur. Interrupted pcs seldom do, so they have the other half. */
    struct sf_cached_site sites[2][SF_CACHED_SITES / 4][2];
    struct sf_scope site_scopes[SF_CACHED_SITE_SCOPES];
    struct sf_walker reference;
    struct sf_method_cache own_methods; /* unless it shares one */
    struct sf_cached_pruning prunings[SF_CACHED_PRUNINGS];
    _Alignas(SF_CACHE_LINE) struct sf_cached_names named[SF_CACHED_NAMES / 2][2];
    uint32_t text_used;
    char text[SF_CACHED_TEXT_SIZE];
    struct sf_page_copies *copies; /* or NULL */
};

static inline struct sf_fast_walker *sf_fast_of(struct sf_walker *walker)
{
    return (void *)((char *)walker - offsetof(struct sf_fast_walker, reference));
}

static inline void sf_fast_empty_caches(struct sf_fast_walker *fast)
{
    fast->identity.generation++;
    fast->scopes_used = fast->site_scopes_used = 0;
}

/* Tells an nmethod from whatever else was, or will be, at its address. False if no blob is there
 * now. One must have been: the code cache never gives memory back, so the address is still mapped.
 *
 * The compile id is not enough. Freed memory is not wiped, so a blob that is laid over the start of
 * an old one may set its `used` byte and leave its id, some lines further on, as it was. And a stub
 * that takes over the very block need not write that far. */
SF_INLINE bool sf_nmethod_identity(const struct sf_identity_reader *reader,
                                   const struct sf_memory *memory, uint64_t blob,
                                   uint32_t *identity)
{
    bool is_mapped = reader->is_in_process;
    uint8_t used;
    uint32_t length, size, id;
    if (!sf_read_mapped(is_mapped, memory, blob + reader->used, &used, sizeof used) || used != 1 ||
        !sf_read_mapped(is_mapped, memory, blob + reader->block_length, &length, sizeof length) ||
        !sf_read_mapped(is_mapped, memory, blob + reader->size, &size, sizeof size) ||
        !sf_read_mapped(is_mapped, memory, blob + reader->compile_id, &id, sizeof id))
        return false;
    *identity = id + length * 0x9e3779b1U + size * 0x85ebca77U + reader->generation * 0xc2b2ae3dU;
    return true;
}

static inline struct sf_call *sf_call_pair(struct sf_fast_walker *fast, uint64_t pc)
{
    return fast->calls[sf_hash_word(pc) % (SF_CACHED_CALLS / 2)];
}

/* The entry that was made for this pc, which may be out of date; or NULL. */
static inline struct sf_call *sf_call_entry(struct sf_fast_walker *fast, uint64_t pc)
{
    struct sf_call *call = sf_call_pair(fast, pc);
    call += call->short_pc != (uint32_t)pc;
    return call->short_pc == (uint32_t)pc && call->scope_count ? call : NULL;
}

/* The call that returns to this pc in the code cache, or NULL. */
SF_INLINE struct sf_call *sf_find_call(struct sf_fast_walker *fast,
                                       const struct sf_identity_reader *reader, uint64_t pc)
{
    struct sf_call *call = sf_call_entry(fast, pc);
    uint32_t identity;
    return call &&
                   sf_nmethod_identity(reader, &fast->reference.vm.memory, pc - call->blob_distance,
                                       &identity) &&
                   identity == call->identity
               ? call
               : NULL;
}

static inline struct sf_body_block *sf_body_block_of(struct sf_fast_walker *fast, uint64_t pc)
{
    return &fast->body_blocks[pc / SF_BODY_BLOCK_SIZE % SF_CACHED_BODY_BLOCKS];
}

/* The PcDesc that an interrupted pc took when it was analysed, if it had the declared frame; or 0.
 */
static inline uint64_t sf_body_pc_desc(const struct sf_body_block *block, uint64_t pc)
{
    return block->number == (uint32_t)(pc / SF_BODY_BLOCK_SIZE) &&
                   block->starts >> pc % SF_BODY_BLOCK_SIZE & 1
               ? pc - pc % SF_BODY_BLOCK_SIZE + block->pc_desc_distance
               : 0;
}

static inline struct sf_cached_site *sf_site_pair(struct sf_fast_walker *fast, uint64_t pc,
                                                  bool interrupted)
{
    return fast->sites[interrupted][sf_hash_word(pc) % (SF_CACHED_SITES / 4)];
}

/* The entry that was made for this pc, whose code may have gone; or NULL. */
static inline const struct sf_cached_site *sf_site_entry(struct sf_fast_walker *fast, uint64_t pc,
                                                         bool interrupted)
{
    const struct sf_cached_site *entry = sf_site_pair(fast, pc, interrupted);
    entry += entry->site.pc != pc;
    return entry->site.pc == pc && entry->generation == fast->identity.generation ? entry : NULL;
}

static inline struct sf_cached_method *sf_method_bucket(struct sf_method_cache *cache,
                                                        uint64_t method)
{
    return cache->buckets[sf_hash_word(method) % SF_METHOD_BUCKETS];
}

/* calls.c. Caches the call that returns to this pc or, for an interrupted pc that has the declared
 * frame, the one whose PcDesc it takes. NULL for any other pc. It may raise the generation. */
struct sf_call *sf_learn_call(struct sf_fast_walker *fast, uint64_t pc, bool interrupted);

/* `starts` has a bit for each byte from the pc on. Those from the PcDesc on are left out. */
void sf_add_body_pcs(struct sf_fast_walker *fast, uint64_t pc, uint64_t starts, uint64_t pc_desc,
                     uint32_t identity);

/* body.c. 0 unless flow analysis would find the declared frame, and SF_PLACE_BODY, at this
 * interrupted pc. Otherwise a bit for each byte from there on at which such an instruction starts.
 * `is_known` may say that a later pc is one. */
uint64_t sf_scan_body(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                      bool (*is_known)(const void *context, uint64_t pc), const void *context);

/* methods.c. Lets the view load the debug information of an nmethod that is its Method's code. */
void sf_fast_pin_nmethod(struct sf_fast_walker *fast, const struct sf_blob *blob);
uint64_t sf_fast_method_id(struct sf_fast_walker *fast, uint64_t address);

/* 0 unless a cached jmethodID points at this Method. `is_read_soon` prefetches its ConstMethod. */
uint64_t sf_fast_cached_method_id(struct sf_fast_walker *fast, uint64_t address, bool is_read_soon);

/* False unless the Method is cached and in this process. Its ConstMethod can then be loaded. */
bool sf_fast_mapped_method(struct sf_fast_walker *fast, uint64_t address, struct sf_method *method);

/* An unsigned member of such a ConstMethod. */
SF_INLINE uint64_t sf_load_field(const struct sf_vm *vm, enum sf_field field, uint64_t object)
{
    const void *source = (const void *)(uintptr_t)(object + sf_vm_offset(vm, field));
    switch (vm->layout.fields[field].width) {
    case sizeof(uint64_t):
        return *(const uint64_t *)source;
    case sizeof(uint32_t):
        return *(const uint32_t *)source;
    case sizeof(uint16_t):
        return *(const uint16_t *)source;
    default:
        return *(const uint8_t *)source;
    }
}

/* Whether the Method is cached, and has this nmethod as its code. */
bool sf_fast_is_code_of(struct sf_fast_walker *fast, uint64_t method, uint64_t blob);

/* lines.c. A Java frame's constant pool, which stands for its version of the class, and its line.
 */
struct sf_source {
    uint64_t pool;
    int32_t line;
};

struct sf_source sf_fast_source(struct sf_fast_walker *fast, const struct sf_frame *frame);

/* names.c. The way from a Method that is not cached to its jmethodID and its names. */
struct sf_lead {
    const struct sf_frame *frame;
    bool is_mapped; /* its ConstMethod */
    uint64_t const_method, pool, holder;
    uint64_t slots[3]; /* in the pool: name, signature and source file */
};

/* Finds the ConstMethods and their pools, and announces the pools. */
void sf_follow_to_pools(struct sf_fast_walker *fast, struct sf_lead *leads, size_t count,
                        bool wants_lines);

/* A failure gives 0, which these two pass over. */
static inline uint64_t sf_follow(const struct sf_vm *vm, enum sf_field field, uint64_t object)
{
    uint64_t value;
    return object && sf_vm_read(vm, field, object, &value) ? value : 0;
}

static inline void sf_expect(struct sf_fast_walker *fast, uint64_t object, uint64_t offset,
                             size_t size)
{
    if (object && fast->in_process)
        fast->in_process->expect(fast->in_process, object + offset, size);
}

/* These replace the reference's functions. */
__typeof__(*sf_reference_functions.walk) sf_fast_walk;
__typeof__(*sf_reference_functions.walk_java_frames) sf_fast_walk_java_frames;
__typeof__(*sf_reference_functions.find_site) sf_fast_find_site;
__typeof__(*sf_reference_functions.find_method) sf_fast_find_method;

#endif
