#include "walker/core/analysis/paths.h"
#include "walker/core/site/kinds.h"

struct sf_routine sf_generated_routine(const struct sf_vm *vm, struct sf_range code,
                                       int32_t frame_size)
{
    uint64_t anchor = sf_vm_offset(vm, SF_THREAD_ANCHOR) + sf_vm_offset(vm, SF_ANCHOR_SP);
    return (struct sf_routine){
        .code = code,
        .frame_size = frame_size,
        .anchor_offset = (int32_t)(anchor & INT32_MAX),
        .verify_oop_pops = vm->verify_oop_pops,
        .thread_register = vm->facts.thread_register,
        .interpreter = &vm->facts.interpreter,
    };
}

void sf_site_take_rule(struct sf_site *site, const struct sf_flow_result *result)
{
    site->rule = result->rule;
    site->place = (uint8_t)result->place;
    site->finds_caller_by = SF_FOUND_BY_FLOW;
}

bool sf_site_look_behind(struct sf_flow *flow, const struct sf_routine *routine,
                         enum sf_entry_kind kind, uint64_t entry, struct sf_site *site)
{
    struct sf_flow_result result;
    if (!sf_flow_behind(flow, routine, kind, entry, site->pc, &result))
        return false;
    sf_site_take_rule(site, &result);
    return true;
}

void sf_site_find_rule(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                       struct sf_site *site)
{
    struct sf_flow_result result;
    struct sf_routine at_site = *routine;
    at_site.is_caller = !site->interrupted;
    if (sf_flow_find(flow, &at_site, entry, site->pc, &result))
        sf_site_take_rule(site, &result);
}

void sf_site_in_yield(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                      struct sf_site *site)
{
    site->traits |= SF_SITE_YIELD;
    sf_site_find_rule(flow, routine, entry, site);
    /* It loads the ContinuationEntry's sp, but keeps its own caller until it sets sp. */
    uint8_t base = site->rule.caller_sp.base;
    if (base != flow->arch->sp && base != flow->arch->fp)
        (void)sf_site_look_behind(flow, routine, SF_ENTRY_CALL, entry, site);
}

static bool in_code_cache(struct sf_site_analyser *analyser, struct sf_site *site,
                          enum sf_end *failure)
{
    struct sf_blob blob;
    if (!sf_blob_at(analyser->vm, site->pc, &blob) || site->pc < blob.code.start ||
        site->pc > blob.code.end)
        return false;
    site->blob = blob.whole.start;
    site->frame_size = blob.frame_size;
    analyser->bounds = blob.code;
    *failure = SF_END_BAD_METADATA;
    if (blob.kind != SF_BLOB_NMETHOD && blob.kind != SF_BLOB_NATIVE_WRAPPER)
        sf_site_in_stub(analyser, &blob, site);
    else if (!sf_site_in_nmethod(analyser, &blob, site))
        return false;

    bool is_known_point = site->finds_caller_by == SF_FOUND_BY_FRAME_SIZE ||
                          (site->traits & (SF_SITE_REDIRECTED | SF_SITE_RETURN_BARRIER));
    if (!site->interrupted && !is_known_point && !sf_flow_follows_call(analyser->flow, site->pc))
        site->traits |= SF_SITE_NOT_AFTER_CALL;
    return true;
}

static bool analyse(struct sf_site_analyser *analyser, uint64_t pc, bool interrupted,
                    struct sf_site *site, enum sf_end *failure)
{
    *site = (struct sf_site){.pc = pc, .interrupted = interrupted, .kind = SF_FRAME_STUB};
    *failure = interrupted ? SF_END_UNKNOWN_CODE : SF_END_BAD_RETURN_ADDRESS;
    if (sf_in_interpreter(analyser->vm, pc))
        return sf_site_in_interpreter(analyser, site, failure);
    if (sf_code_heap_at(analyser->vm, pc))
        return in_code_cache(analyser, site, failure);
    return sf_site_in_native_code(analyser, site) || sf_site_in_archive(analyser, site);
}

/* verify_oop pops its arguments and changes no register. So until it returns, its caller is as if
 * interrupted at the call. Graal verifies no oops, and makes other calls through rax. */
static bool is_beneath_verify_oop(struct sf_site_analyser *analyser, uint64_t pc,
                                  struct sf_site *site, enum sf_end *failure)
{
    uint64_t call = analyser->vm->verify_oop_pops && sf_code_heap_at(analyser->vm, pc)
                        ? sf_flow_verify_oop_before(analyser->flow, pc)
                        : 0;
    if (!call || !analyse(analyser, call, true, site, failure) ||
        site->compiler == SF_COMPILER_JVMCI)
        return false;
    site->pc = pc;
    site->interrupted = false;
    return true;
}

bool sf_site_analyse(struct sf_site_analyser *analyser, uint64_t pc, bool interrupted,
                     struct sf_site *site, enum sf_end *failure)
{
    return (!interrupted && is_beneath_verify_oop(analyser, pc, site, failure)) ||
           analyse(analyser, pc, interrupted, site, failure);
}
