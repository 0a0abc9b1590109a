/* Nearly every sample in compiled code has an approximate chain to prune. That reads bytecodes and
 * the nmethod's count of oop maps, which would take system calls. */
#include "walker/core/fast/caches.h"
#include "walker/core/walk/prune.h"

/* False unless all the Methods are cached. */
static bool load_opcodes(struct sf_fast_walker *fast, struct sf_frame_chain chain, uint8_t *opcodes)
{
    for (size_t i = 0; i < chain.count; i++) {
        const struct sf_frame *frame = &chain.frames[i];
        struct sf_method method;
        if (frame->bci < 0)
            continue;
        if (i >= SF_MAX_INLINE_DEPTH || !sf_fast_mapped_method(fast, frame->method, &method) ||
            !sf_range_holds(method.bytecodes, method.bytecodes.start + (uint64_t)frame->bci))
            return false;
        opcodes[i] = *(const uint8_t *)(uintptr_t)(method.bytecodes.start + (uint64_t)frame->bci);
    }
    return true;
}

/* They lie in the C heap, and last as long as the nmethod's other debug information. */
static void pin_oop_maps(struct sf_fast_walker *fast, uint64_t method, uint64_t blob)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t maps = sf_follow(vm, SF_BLOB_OOP_MAPS, blob);
    uint64_t count = maps + sf_vm_offset(vm, SF_OOP_MAP_COUNT);
    if (maps && sf_fast_is_code_of(fast, method, blob))
        fast->in_process->pinned[0] =
            (struct sf_range){count, count + vm->layout.fields[SF_OOP_MAP_COUNT].width};
}

static struct sf_pruning learn(struct sf_fast_walker *fast, struct sf_frame_chain chain,
                               uint64_t blob)
{
    uint8_t opcodes[SF_MAX_INLINE_DEPTH];
    if (load_opcodes(fast, chain, opcodes))
        chain.opcodes = opcodes;
    if (blob && fast->in_process)
        pin_oop_maps(fast, chain.frames[chain.count - 1].method, blob);
    return sf_reference_pruning(&fast->reference, chain);
}

/* Body pcs with the same PcDesc are pruned alike. */
SF_USUAL static struct sf_pruning decide(struct sf_walker *walker, struct sf_frame_chain chain)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    uint64_t pc = chain.frames->pc;
    const struct sf_body_block *block = sf_body_block_of(fast, pc);
    uint64_t pc_desc = chain.frames->flags & SF_FRAME_INTERRUPTED ? sf_body_pc_desc(block, pc) : 0;
    const struct sf_call *call = pc_desc ? sf_find_call(fast, &fast->identity, pc_desc) : NULL;
    if (!call || call->identity != block->identity)
        return learn(fast, chain, 0);
    struct sf_cached_pruning *entry = &fast->prunings[sf_hash_word(pc_desc) % SF_CACHED_PRUNINGS];
    if (entry->pc_desc != pc_desc || entry->identity != call->identity)
        *entry = (struct sf_cached_pruning){pc_desc, call->identity,
                                            learn(fast, chain, pc_desc - call->blob_distance)};
    return entry->pruning;
}

SF_USUAL void sf_fast_prune_chains(struct sf_walker *walker, struct sf_trace *trace)
{
    sf_prune_chains_by(walker, trace, decide);
}
