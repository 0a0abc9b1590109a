/* Fills the caches of calls and of body pcs. Neither needs a whole site, whose code is cold. */
#include "walker/core/fast/caches.h"

struct new_call {
    struct sf_fast_walker *fast;
    struct sf_compiled code;
    struct sf_site site;
    uint32_t identity;
};

SF_USUAL static struct sf_call *add_call(struct new_call *new)
{
    struct sf_fast_walker *fast = new->fast;
    const struct sf_compiled *code = &new->code;
    const struct sf_site *site = &new->site;
    if (!sf_compiled_read_chain(code, code->pc_desc.scope, &new->site))
        return NULL;
    int32_t bci = site->scopes[site->scope_count - 1].bci;
    struct sf_call *pair = sf_call_pair(fast, code->pc_desc.pc);
    if (pair[0].short_pc != (uint32_t)code->pc_desc.pc)
        pair[1] = pair[0];
    pair[0] = (struct sf_call){.short_pc = (uint32_t)code->pc_desc.pc,
                               .blob_distance =
                                   (uint32_t)(code->pc_desc.pc - code->nmethod.blob.whole.start),
                               .identity = new->identity,
                               .frame_size = code->nmethod.blob.frame_size,
                               .first_scope = (uint16_t)fast->scopes_used,
                               .scope_count = site->scope_count,
                               .bci_plus_one = (uint16_t)(bci < 0 ? 0 : bci + 1),
                               .compiler = site->compiler & 15U,
                               .tier = site->tier & 15U,
                               .flags = site->flags &(uint8_t)~SF_FRAME_APPROXIMATE};
    for (size_t i = 0; i < site->scope_count; i++)
        fast->scopes[fast->scopes_used++] =
            (struct sf_call_scope){site->scopes[i].method, 0, site->scopes[i].bci};
    return pair;
}

SF_USUAL void sf_add_body_pcs(struct sf_fast_walker *fast, uint64_t pc, uint64_t starts,
                              uint64_t pc_desc, uint32_t identity)
{
    if (pc_desc - pc < 64)
        starts &= (UINT64_C(1) << (pc_desc - pc)) - 1;
    while (starts) {
        uint64_t skipped = pc % SF_BODY_BLOCK_SIZE;
        struct sf_body_block *old = sf_body_block_of(fast, pc);
        struct sf_body_block added = {(uint32_t)(pc / SF_BODY_BLOCK_SIZE),
                                      (uint32_t)(starts << skipped),
                                      (uint32_t)(pc_desc - pc + skipped), identity};
        if (old->number == added.number && old->pc_desc_distance == added.pc_desc_distance &&
            old->identity == added.identity)
            added.starts |= old->starts;
        *old = added;
        starts >>= SF_BODY_BLOCK_SIZE - skipped;
        pc += SF_BODY_BLOCK_SIZE - skipped;
    }
}

SF_USUAL static bool is_known_body_pc(const void *context, uint64_t pc)
{
    const struct new_call *new = context;
    const struct sf_body_block *block = sf_body_block_of(new->fast, pc);
    return block->identity == new->identity &&sf_body_pc_desc(block, pc);
}

static struct sf_call *learn_body_pc(struct new_call *new, uint64_t pc)
{
    const struct sf_nmethod *nmethod = &new->code.nmethod;
    if (pc >= nmethod->stubs || sf_range_holds(sf_around_handler(nmethod->exception_handler), pc) ||
        sf_range_holds(sf_around_handler(nmethod->deopt_handlers[0]), pc) ||
        sf_range_holds(sf_around_handler(nmethod->deopt_handlers[1]), pc))
        return NULL;
    uint64_t starts =
        sf_scan_body(&new->fast->reference.flow, &new->code.routine, pc, is_known_body_pc, new);
    if (!starts)
        return NULL;
    struct sf_call *call = sf_call_entry(new->fast, new->code.pc_desc.pc);
    if (!call || call->identity != new->identity)
        call = add_call(new);
    if (call)
        sf_add_body_pcs(new->fast, pc, starts, new->code.pc_desc.pc, new->identity);
    return call;
}

SF_USUAL struct sf_call *sf_learn_call(struct sf_fast_walker *fast, uint64_t pc, bool interrupted)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct new_call new = {.fast = fast, .site = {.pc = pc, .interrupted = interrupted}};
    struct sf_compiled *code = &new.code;
    struct sf_blob blob;
    if (fast->scopes_used > SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH)
        sf_fast_empty_caches(fast);
    if (!sf_blob_at(vm, pc, &blob) || blob.kind != SF_BLOB_NMETHOD ||
        !sf_range_holds(blob.code, pc) ||
        !sf_compiled_read(&fast->reference.analyser, &blob, code) ||
        !sf_nmethod_identity(&fast->identity, &vm->memory, blob.whole.start, &new.identity))
        return NULL;
    sf_fast_pin_nmethod(fast, &blob);
    if (!sf_compiled_describe(code, &new.site) || code->pc_desc.scope == 0 ||
        !sf_range_holds(blob.code, code->pc_desc.pc))
        return NULL;
    if (interrupted)
        return learn_body_pc(&new, pc);
    return code->pc_desc.pc == pc ? add_call(&new) : NULL;
}
