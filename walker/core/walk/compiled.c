#include "core/walk/compiled.h"

#include "core/analysis/body.h"

SF_USUAL bool sf_compiled_find_record(struct sf_compiled *code, uint64_t pc, bool interrupted)
{
    return sf_record_from(code->source->vm, &code->nmethod, pc + interrupted, &code->record);
}

SF_USUAL bool sf_compiled_has_record(const void *context, uint64_t pc)
{
    const struct sf_compiled *code = context;
    struct sf_record record = code->record;
    return (record.pc == pc || sf_record_from(code->source->vm, &code->nmethod, pc, &record)) &&
           record.pc == pc && record.scope != 0;
}

SF_USUAL bool sf_compiled_read_chain(const struct sf_compiled *code, uint32_t offset,
                                     struct sf_chain *chain)
{
    struct sf_calls *calls = code->source->calls;
    if (calls->scopes_used > SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH)
        sf_calls_forget(calls);
    struct sf_inlined *scopes = calls->scopes + calls->scopes_used;
    struct sf_scope scope = {.method = code->nmethod.method, .bci = SF_NO_BCI};
    uint16_t count = 0;
    do {
        if (count == SF_MAX_INLINE_DEPTH ||
            (offset && !sf_scope_read(code->source->vm, &code->nmethod, offset, &scope)))
            return false;
        scopes[count++] = (struct sf_inlined){scope.method, 0, scope.bci};
        offset = scope.caller;
    } while (offset);
    *chain = (struct sf_chain){(uint16_t)calls->scopes_used, count};
    calls->scopes_used += count;
    return scope.method == code->nmethod.method;
}

static uint32_t stamp_of(const struct sf_compiled *code)
{
    return sf_calls_stamp(code->source->calls->generation, code->nmethod.stamp);
}

SF_USUAL static struct sf_call *add_call(const struct sf_compiled *code)
{
    const struct sf_nmethod *nmethod = &code->nmethod;
    struct sf_calls *calls = code->source->calls;
    struct sf_chain chain;
    if (!sf_compiled_read_chain(code, code->record.scope, &chain))
        return NULL;
    int32_t bci = calls->scopes[chain.first + chain.count - 1].bci;
    return sf_calls_add(
        calls, code->record.pc,
        (struct sf_call){.blob_distance = (uint32_t)(code->record.pc - nmethod->blob.whole.start),
                         .stamp = stamp_of(code),
                         .frame_size = nmethod->blob.frame_size,
                         .chain = chain,
                         .bci_plus_one = (uint16_t)(bci < 0 ? 0 : bci + 1),
                         .compiler = sf_compiler_of(code) & 15U,
                         .tier = nmethod->tier & 15U,
                         .flags = nmethod->is_osr ? SF_FRAME_OSR : 0});
}

static bool is_near(uint64_t handler, uint64_t pc)
{
    return sf_range_holds(sf_around_handler(handler), pc);
}

SF_USUAL static bool is_in_stretch(const void *context, uint64_t pc)
{
    const struct sf_compiled *code = context;
    const struct sf_stretch *stretch = sf_stretch_at(&code->source->calls->stretches, pc);
    return stretch && stretch->stamp == stamp_of(code);
}

/* A bit for each instruction from the pc on that has the declared frame. */
static uint64_t find_stretch(struct sf_compiled *code, uint64_t pc)
{
    const struct sf_nmethod *nmethod = &code->nmethod;
    code->routine = (struct sf_routine){.code = nmethod->blob.code,
                                        .frame_size = nmethod->blob.frame_size,
                                        .is_compiled_java = true,
                                        .has_record = sf_compiled_has_record,
                                        .is_in_body = is_in_stretch,
                                        .context = code};
    if (pc >= nmethod->stubs || is_near(nmethod->exception_handler, pc) ||
        is_near(nmethod->deopt_handlers[0], pc) || is_near(nmethod->deopt_handlers[1], pc))
        return 0;
    return sf_find_in_body(code->source->flow, &code->routine, pc);
}

static struct sf_call *add_stretch(struct sf_compiled *code, uint64_t pc)
{
    struct sf_calls *calls = code->source->calls;
    uint64_t starts = find_stretch(code, pc);
    if (!starts)
        return NULL;
    struct sf_call *call = sf_calls_guess(calls, code->record.pc);
    if (!sf_call_is(call, code->record.pc) || call->stamp != stamp_of(code))
        call = add_call(code);
    if (call)
        sf_stretches_add(&calls->stretches, pc, starts, code->record.pc, call->stamp);
    return call;
}

SF_USUAL struct sf_call *sf_learn_call(const struct sf_site_source *source, uint64_t pc,
                                       bool interrupted)
{
    struct sf_blob blob;
    struct sf_compiled code;
    code.source = source;
    if (!sf_blob_at(source->vm, pc, &blob) || blob.kind != SF_BLOB_NMETHOD ||
        !sf_range_holds(blob.code, pc) || !sf_nmethod_read(source->vm, &blob, &code.nmethod) ||
        !sf_compiled_find_record(&code, pc, interrupted) || code.record.scope == 0 ||
        !sf_range_holds(blob.code, code.record.pc))
        return NULL;
    __builtin_prefetch(source->calls->pairs[sf_call_pair_of(code.record.pc)]);
    sf_scope_prefetch(source->vm, &code.nmethod, code.record.scope);
    if (interrupted)
        return add_stretch(&code, pc);
    return code.record.pc == pc ? add_call(&code) : NULL;
}
