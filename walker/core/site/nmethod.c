/* Sites in compiled methods and in the wrappers of native methods. */
#include "walker/core/site/nmethod.h"

#include "walker/core/hotspot/method.h"
#include "walker/core/site/kinds.h"

static bool has_pc_desc(const void *context, uint64_t pc)
{
    const struct sf_compiled *code = context;
    struct sf_pc_desc pc_desc = code->pc_desc;
    return (pc_desc.pc == pc ||
            sf_pc_desc_from(code->analyser->vm, &code->nmethod, pc, &pc_desc)) &&
           pc_desc.pc == pc && pc_desc.scope != 0;
}

bool sf_compiled_read(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                      struct sf_compiled *code)
{
    code->analyser = analyser;
    code->routine = sf_generated_routine(analyser->vm, blob->code, blob->frame_size);
    code->routine.is_compiled_java = blob->kind == SF_BLOB_NMETHOD;
    code->routine.has_pc_desc = blob->kind == SF_BLOB_NMETHOD ? has_pc_desc : NULL;
    code->routine.context = code;
    if (!sf_nmethod_read(analyser->vm, blob, &code->nmethod))
        return false;
    /* Graal verifies no oops, and makes other calls through rax. */
    code->routine.verify_oop_pops &=
        !analyser->vm->top_tier_is_jvmci || code->nmethod.tier < SF_TOP_TIER;
    /* The last call never returns, so no path runs on into the stubs. */
    if (sf_range_holds(blob->code, code->nmethod.stubs))
        code->routine.code.end = code->nmethod.stubs;
    return code->nmethod.method;
}

bool sf_compiled_describe(struct sf_compiled *code, struct sf_site *site)
{
    const struct sf_vm *vm = code->analyser->vm;
    site->kind = SF_FRAME_COMPILED;
    site->tier = code->nmethod.tier;
    site->compiler = vm->top_tier_is_jvmci ? SF_COMPILER_JVMCI : SF_COMPILER_C2;
    if (site->tier < SF_TOP_TIER)
        site->compiler = SF_COMPILER_C1;
    site->flags = code->nmethod.is_osr ? SF_FRAME_OSR : 0;
    if (!sf_pc_desc_from(vm, &code->nmethod, site->pc + site->interrupted, &code->pc_desc))
        return false;
    if (code->pc_desc.pc != site->pc || code->pc_desc.scope == 0)
        site->flags |= SF_FRAME_APPROXIMATE;
    return true;
}

bool sf_compiled_read_chain(const struct sf_compiled *code, uint32_t offset, struct sf_site *site)
{
    struct sf_scope scope = {.method = code->nmethod.method, .bci = SF_NO_BCI};
    site->scopes = code->analyser->scopes;
    site->scope_count = 0;
    do {
        if (site->scope_count == SF_MAX_INLINE_DEPTH ||
            (offset && !sf_scope_read(code->analyser->vm, &code->nmethod, offset, &scope)))
            return false;
        code->analyser->scopes[site->scope_count++] = scope;
        offset = scope.caller;
    } while (offset);
    return scope.method == code->nmethod.method;
}

static bool is_in_handler(const struct sf_compiled *code, uint64_t handler, struct sf_site *site)
{
    struct sf_routine near = code->routine;
    near.code = sf_around_handler(handler);
    /* Among the stubs, it may go on to check that it never returns. Graal's come before them. */
    if (handler >= code->nmethod.stubs)
        near.code.end = code->nmethod.blob.code.end;
    else if (near.code.end > code->routine.code.end)
        near.code.end = code->routine.code.end;
    return sf_range_holds(near.code, site->pc) &&
           sf_range_holds(code->nmethod.blob.code, handler) &&
           sf_site_look_behind(code->analyser->flow, &near, SF_ENTRY_DECLARED_FRAME, handler, site);
}

/* To deoptimise a frame or throw into it, the VM replaces its pc with a handler's. */
static bool find_handler(const struct sf_compiled *code, struct sf_site *site)
{
    const struct sf_nmethod *nmethod = &code->nmethod;
    for (size_t i = 0; i < SF_COUNT_OF(nmethod->deopt_handlers); i++) {
        int32_t slot;
        if (!is_in_handler(code, nmethod->deopt_handlers[i], site) ||
            __builtin_sub_overflow(nmethod->original_pc_slot, site->frame_size, &slot))
            continue;
        site->traits |= SF_SITE_REDIRECTED;
        site->original_pc = sf_in_slot(SF_BASE_CALLER_SP, slot);
        return true;
    }
    if (!is_in_handler(code, nmethod->exception_handler, site))
        return false;
    site->traits |= SF_SITE_REDIRECTED;
    site->original_pc = sf_in_register(code->analyser->vm->facts.exception_pc_register, 0);
    return true;
}

static void in_static_call_stub(const struct sf_compiled *code, struct sf_site *site)
{
    *site = (struct sf_site){.pc = site->pc,
                             .blob = site->blob,
                             .interrupted = site->interrupted,
                             .kind = SF_FRAME_STUB,
                             .subject = SF_STATIC_CALL_STUB_NAME};
    struct sf_routine stubs = {.code = {code->nmethod.stubs, code->nmethod.blob.code.end}};
    sf_site_find_rule(code->analyser->flow, &stubs, 0, site);
}

/* Graal may record a position in an intrinsic's source without the methods that led there. Only the
 * compiled method is then known. */
static bool read_chain(const struct sf_compiled *code, uint32_t scope, struct sf_site *site)
{
    if (sf_compiled_read_chain(code, scope, site))
        return true;
    site->flags |= SF_FRAME_APPROXIMATE;
    return site->compiler == SF_COMPILER_JVMCI && sf_compiled_read_chain(code, 0, site);
}

/* Once a method is not entrant, its entry jumps away, as if at the end of an epilogue. */
static void find_rule(const struct sf_compiled *code, struct sf_site *site)
{
    sf_site_find_rule(code->analyser->flow, &code->routine, code->nmethod.verified_entry, site);
    if (!code->nmethod.is_osr && site->pc <= code->nmethod.verified_entry)
        site->place = SF_PLACE_PROLOGUE;
}

static bool in_compiled_method(struct sf_compiled *code, struct sf_site *site)
{
    if (!sf_compiled_describe(code, site))
        return false;
    uint32_t scope = code->pc_desc.scope;
    if (!(site->flags & SF_FRAME_APPROXIMATE)) {
        site->rule = sf_declared_frame_rule(code->analyser->vm->arch, site->frame_size);
        site->finds_caller_by = SF_FOUND_BY_FRAME_SIZE;
    } else if (find_handler(code, site)) {
        scope = 0;
    } else if (site->pc >= code->nmethod.stubs && site->interrupted) {
        in_static_call_stub(code, site);
        return true;
    } else {
        find_rule(code, site);
    }
    return read_chain(code, scope, site);
}

static void in_native_wrapper(const struct sf_compiled *code, struct sf_site *site)
{
    const struct sf_vm *vm = code->analyser->vm;
    struct sf_flow *flow = code->analyser->flow;
    struct sf_flow_result result;
    site->kind = SF_FRAME_JNI;
    if (sf_method_is(vm, site->subject, SF_CONTINUATION_CLASS, SF_CONTINUATION_YIELD)) {
        sf_site_in_yield(flow, &code->routine, code->nmethod.verified_entry, site);
        return;
    }
    if (!sf_method_is(vm, site->subject, SF_CONTINUATION_CLASS, SF_CONTINUATION_ENTER)) {
        find_rule(code, site);
        return;
    }

    /* The wrapper of enterSpecial starts with an entry for the interpreter, and ends with an
     * exception handler that is entered with the frame in place. */
    site->flags |= SF_FRAME_CARRIER;
    bool has_rule = sf_flow_ahead(flow, &code->routine, site->pc, &result) == SF_FLOW_CERTAIN;
    if (!has_rule && !sf_flow_dead_end(flow, &code->routine, site->pc, &result, &has_rule))
        has_rule = sf_flow_behind(flow, &code->routine, SF_ENTRY_INTERPRETED_CALL,
                                  code->routine.code.start, site->pc, &result) ||
                   sf_flow_behind(flow, &code->routine, SF_ENTRY_DECLARED_FRAME,
                                  code->nmethod.exception_handler, site->pc, &result);
    if (has_rule)
        sf_site_take_rule(site, &result);
}

bool sf_site_in_nmethod(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                        struct sf_site *site)
{
    struct sf_compiled code;
    if (!sf_compiled_read(analyser, blob, &code))
        return false;
    site->subject = code.nmethod.method;
    if (blob->kind == SF_BLOB_NMETHOD)
        return in_compiled_method(&code, site);
    if (site->pc >= code.nmethod.stubs && site->interrupted)
        in_static_call_stub(&code, site);
    else
        in_native_wrapper(&code, site);
    return true;
}
