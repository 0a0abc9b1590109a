/* Sites in compiled methods and in the wrappers of native methods. */
#include "core/hotspot/method.h"
#include "core/walk/site_parts.h"

enum {
    TOP_TIER = 4,
    /* A handler is a few instructions that lead to a shared stub. */
    HANDLER_REACH = 32,
};

struct method_code {
    const struct sf_site_source *source;
    struct sf_nmethod nmethod;
    struct sf_routine routine;
    struct sf_record next; /* the first from the site on */
};

static bool has_record(const void *context, uint64_t pc)
{
    const struct method_code *code = context;
    struct sf_record record = code->next;
    return (record.pc == pc || sf_record_from(code->source->vm, &code->nmethod, pc, &record)) &&
           record.pc == pc && record.scope != 0;
}

static bool read_chain(const struct method_code *code, uint32_t offset, struct sf_site *site)
{
    struct sf_calls *calls = code->source->calls;
    if (calls->scopes_used > SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH)
        sf_calls_forget(calls);
    struct sf_inlined *chain = calls->scopes + calls->scopes_used;
    struct sf_scope scope = {.method = code->nmethod.method, .bci = SF_NO_BCI};
    do {
        if (site->scope_count == SF_MAX_INLINE_DEPTH ||
            (offset && !sf_scope_read(code->source->vm, &code->nmethod, offset, &scope)))
            return false;
        chain[site->scope_count++] = (struct sf_inlined){scope.method, 0, scope.bci};
        offset = scope.caller;
    } while (offset);
    site->first_scope = calls->scopes_used;
    calls->scopes_used += site->scope_count;
    return scope.method == code->nmethod.method;
}

static bool is_cacheable(const struct method_code *code, struct sf_record record)
{
    return record.scope != 0 && sf_range_holds(code->nmethod.blob.code, record.pc);
}

static bool find_chain(const struct method_code *code, struct sf_record record,
                       struct sf_site *site)
{
    struct sf_calls *calls = code->source->calls;
    if (!is_cacheable(code, record))
        return read_chain(code, record.scope, site);
    const struct sf_call_check check = sf_call_check_of(calls, code->source->vm);
    const struct sf_call *call = sf_calls_find(calls, &check, record.pc);
    if (call) {
        site->first_scope = call->first_scope;
        site->scope_count = call->scope_count;
        return true;
    }
    if (!read_chain(code, record.scope, site))
        return false;
    int32_t bci = calls->scopes[site->first_scope + site->scope_count - 1].bci;
    sf_calls_add(calls, record.pc,
                 (struct sf_call){.blob_distance = (uint32_t)(record.pc - site->blob),
                                  .stamp = sf_calls_stamp(calls->generation, code->nmethod.stamp),
                                  .first_scope = (uint16_t)site->first_scope,
                                  .bci_plus_one = (uint16_t)(bci < 0 ? 0 : bci + 1),
                                  .frame_size = site->frame_size,
                                  .scope_count = site->scope_count,
                                  .compiler = site->compiler & 15U,
                                  .tier = site->tier & 15U,
                                  .flags = site->flags & SF_FRAME_OSR});
    return true;
}

static bool is_in_handler(const struct method_code *code, uint64_t handler, struct sf_site *site)
{
    struct sf_routine near = code->routine;
    near.code = (struct sf_range){handler - HANDLER_REACH, handler + HANDLER_REACH};
    struct sf_flow_result result;
    if (!sf_range_holds(near.code, site->pc) || !sf_range_holds(code->nmethod.blob.code, handler) ||
        !sf_flow_behind(code->source->flow, &near, SF_ENTRY_DECLARED_FRAME, handler, site->pc,
                        &result))
        return false;
    sf_site_take_rule(site, &result);
    return true;
}

/* The VM sends a frame to a handler in place of the pc at which it stopped. */
static bool find_handler(const struct method_code *code, struct sf_site *site)
{
    const struct sf_nmethod *nmethod = &code->nmethod;
    for (size_t i = 0; i < SF_COUNT_OF(nmethod->deopt_handlers); i++) {
        int32_t slot;
        if (!is_in_handler(code, nmethod->deopt_handlers[i], site) ||
            __builtin_sub_overflow(nmethod->original_pc_slot, site->frame_size, &slot))
            continue;
        site->traits |= SF_SITE_REDIRECTED;
        site->stands_for = sf_in_slot(SF_BASE_CALLER_SP, slot);
        return true;
    }
    if (!is_in_handler(code, nmethod->exception_handler, site))
        return false;
    site->traits |= SF_SITE_REDIRECTED;
    site->stands_for = sf_in_register(code->source->vm->facts.exception_pc_register, 0);
    return true;
}

SF_RARE static void become_static_call_stub(const struct method_code *code, struct sf_site *site)
{
    *site = (struct sf_site){.pc = site->pc,
                             .blob = site->blob,
                             .interrupted = site->interrupted,
                             .kind = SF_FRAME_STUB,
                             .subject = SF_STATIC_CALL_STUB_NAME};
    struct sf_routine stubs = {.code = {code->nmethod.stubs, code->nmethod.blob.code.end}};
    sf_site_find_rule(code->source->flow, &stubs, 0, site);
}

static enum sf_compiler compiler_of(const struct sf_vm *vm, unsigned tier)
{
    if (tier < TOP_TIER)
        return SF_COMPILER_C1;
    return vm->top_tier_is_jvmci ? SF_COMPILER_JVMCI : SF_COMPILER_C2;
}

static void follow_flow(const struct method_code *code, struct sf_record record,
                        struct sf_site *site)
{
    struct sf_calls *calls = code->source->calls;
    uint64_t alike =
        sf_site_find_rule(code->source->flow, &code->routine, code->nmethod.verified_entry, site);
    if (!alike || !site->interrupted || !is_cacheable(code, record))
        return;
    sf_stretches_add(&calls->stretches, site->pc, alike, record.pc,
                     sf_calls_stamp(calls->generation, code->nmethod.stamp));
    site->traits |= SF_SITE_AMONG_CALLS;
}

static bool in_compiled_method(struct method_code *code, struct sf_site *site)
{
    const struct sf_vm *vm = code->source->vm;
    site->kind = SF_FRAME_COMPILED;
    site->tier = code->nmethod.tier;
    site->compiler = (uint8_t)compiler_of(vm, site->tier);
    site->flags = code->nmethod.is_osr ? SF_FRAME_OSR : 0;
    code->routine.is_compiled_java = true;
    code->routine.has_record = has_record;
    code->routine.context = code;

    /* A record describes the code that ends at its pc: the call before a return address, or the
     * instruction about to run. */
    struct sf_record record;
    if (!sf_record_from(vm, &code->nmethod, site->pc + site->interrupted, &record))
        return false;
    code->next = record;
    __builtin_prefetch(code->source->calls->pairs[sf_call_pair_of(record.pc)]);
    sf_scope_prefetch(&code->nmethod, record.scope);
    if (record.pc != site->pc || record.scope == 0)
        site->flags |= SF_FRAME_APPROXIMATE;

    if (!(site->flags & SF_FRAME_APPROXIMATE)) {
        site->rule = sf_declared_frame_rule(vm->arch, site->frame_size);
        site->finds_caller_by = SF_FOUND_BY_FRAME_SIZE;
        site->traits |= SF_SITE_AMONG_CALLS;
    } else if (find_handler(code, site)) {
        record.scope = 0;
    } else if (site->pc >= code->nmethod.stubs && site->interrupted) {
        become_static_call_stub(code, site);
        return true;
    } else {
        follow_flow(code, record, site);
    }
    return find_chain(code, record, site);
}

SF_RARE static void in_native_wrapper(const struct method_code *code, struct sf_site *site)
{
    const struct sf_vm *vm = code->source->vm;
    struct sf_flow *flow = code->source->flow;
    struct sf_flow_result result;
    site->kind = SF_FRAME_JNI;
    if (sf_method_is(vm, site->subject, SF_CONTINUATION_CLASS, SF_CONTINUATION_YIELD))
        site->traits |= SF_SITE_YIELD;
    if (!sf_method_is(vm, site->subject, SF_CONTINUATION_CLASS, SF_CONTINUATION_ENTER)) {
        sf_site_find_rule(flow, &code->routine, code->nmethod.verified_entry, site);
        /* A yield stays on its own stack until the entry's sp is in sp itself. */
        uint8_t base = site->rule.caller_sp.base;
        if ((site->traits & SF_SITE_YIELD) && base != vm->arch->sp && base != vm->arch->fp &&
            sf_flow_behind(flow, &code->routine, SF_ENTRY_CALL, code->nmethod.verified_entry,
                           site->pc, &result))
            sf_site_take_rule(site, &result);
        return;
    }

    /* This wrapper starts with an entry for the interpreter, and ends with an exception handler
     * that is entered with the frame in place. */
    site->flags |= SF_FRAME_CARRIER;
    if (sf_flow_ahead(flow, &code->routine, site->pc, &result) == SF_FLOW_CERTAIN ||
        sf_flow_behind(flow, &code->routine, SF_ENTRY_INTERPRETED_CALL, code->routine.code.start,
                       site->pc, &result) ||
        sf_flow_behind(flow, &code->routine, SF_ENTRY_DECLARED_FRAME,
                       code->nmethod.exception_handler, site->pc, &result))
        sf_site_take_rule(site, &result);
}

SF_USUAL bool sf_site_in_nmethod(const struct sf_site_source *source, const struct sf_blob *blob,
                                 struct sf_site *site)
{
    struct method_code code = {
        .source = source,
        .routine = sf_generated_routine(source->vm, blob->code, blob->frame_size),
    };
    if (!sf_nmethod_read(source->vm, blob, &code.nmethod) || !code.nmethod.method)
        return false;
    site->subject = code.nmethod.method;
    if (blob->kind == SF_BLOB_NMETHOD)
        return in_compiled_method(&code, site);

    if (site->pc >= code.nmethod.stubs && site->interrupted) {
        become_static_call_stub(&code, site);
        return true;
    }
    in_native_wrapper(&code, site);
    return true;
}
