/* Sites in stubs and adapters. */
#include "walker/core/site/archive.h"
#include "walker/core/site/kinds.h"

/* Adapters end in a jump that leaves the stack as only their entry can explain. */
static void in_adapter(struct sf_site_analyser *analyser, const struct sf_routine *routine,
                       enum sf_entry_kind kind, struct sf_site *site)
{
    struct sf_flow_result result;
    if (sf_flow_behind(analyser->flow, routine, kind, 0, site->pc, &result))
        sf_site_take_rule(site, &result);
}

static bool in_thaw_stub(struct sf_site_analyser *analyser, struct sf_range code,
                         struct sf_site *site)
{
    if (!sf_vm_has(analyser->vm, SF_THREAD_VIRTUAL_THREAD))
        return false;
    struct sf_routine routine = sf_generated_routine(analyser->vm, code, 0);
    struct sf_flow_result result;
    enum sf_thaw_phase phase = sf_flow_thaw_phase(analyser->flow, &routine, site->pc, &result);
    if (phase == SF_THAW_NONE)
        return false;
    if (phase == SF_THAW_AFTER || (phase == SF_THAW_RETURNING && site->interrupted)) {
        sf_site_take_rule(site, &result);
        return true;
    }
    site->traits |= SF_SITE_THAW;
    site->finds_caller_by = SF_FOUND_BY_CONTINUATION;
    if (phase == SF_THAW_RETURNING) {
        site->traits |= SF_SITE_THAWING;
        site->frame_size = result.pushed;
    } else if (site->pc == code.start && !site->interrupted) {
        site->traits |= SF_SITE_RETURN_BARRIER;
    }
    return true;
}

static bool is_dispatch(enum sf_blob_kind kind)
{
    return kind == SF_BLOB_VTABLE_STUBS || kind == SF_BLOB_INLINE_CACHES;
}

static struct sf_stub stub_around(const struct sf_vm *vm, const struct sf_blob *blob, uint64_t pc)
{
    struct sf_stub stub = {.code = blob->code, .name = blob->name};
    /* One from an AOT cache is named after its signature alone, which may be empty. */
    if (blob->kind == SF_BLOB_ADAPTER)
        stub.name = SF_ADAPTER_NAME;
    else if (blob->kind == SF_BLOB_VTABLE_STUBS)
        stub.name = sf_vtable_stub_name(vm, blob, pc);
    else if (blob->frame_size == 0 && !is_dispatch(blob->kind))
        (void)sf_stub_at(vm, pc, &stub);
    return stub;
}

void sf_site_in_stub(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                     struct sf_site *site, struct sf_range *bounds)
{
    const struct sf_vm *vm = analyser->vm;
    const struct sf_stub stub = stub_around(vm, blob, site->pc);
    *bounds = stub.code;
    site->subject = stub.name;
    if (site->pc == vm->call_stub_return)
        site->traits |= SF_SITE_JAVA_CALL;
    if (blob->kind == SF_BLOB_DEOPTIMIZATION)
        site->traits |= SF_SITE_DEOPTIMIZING;
    if (blob->kind == SF_BLOB_SAFEPOINT)
        site->traits |= SF_SITE_POLL_HANDLER;

    /* Routines of one blob jump into each other, so the search may cross all of it. */
    struct sf_routine routine = sf_generated_routine(vm, blob->code, blob->frame_size);
    if (blob->kind == SF_BLOB_ADAPTER) {
        in_adapter(analyser, &routine, SF_ENTRY_ADAPTER, site);
    } else if (blob->kind == SF_BLOB_METHOD_HANDLES) {
        routine.code = stub.code;
        in_adapter(analyser, &routine, SF_ENTRY_INTERPRETED_CALL, site);
    } else if (!in_thaw_stub(analyser, stub.code, site) &&
               !sf_site_in_preempt_stub(analyser, stub.code, site)) {
        uint64_t entry = is_dispatch(blob->kind) ? 0 : stub.code.start;
        sf_site_find_rule(analyser->flow, &routine, entry, site);
    }
}

/* None of these calls anything, so none holds a return address. */
bool sf_site_in_archive(struct sf_site_analyser *analyser, struct sf_site *site,
                        struct sf_range *bounds)
{
    struct sf_archived_stub stub;
    if (!site->interrupted || !sf_archived_stub_at(analyser->vm, analyser->flow, site->pc, &stub))
        return false;
    *site = (struct sf_site){
        .pc = site->pc, .interrupted = true, .kind = SF_FRAME_STUB, .subject = stub.name};
    *bounds = stub.code;
    const struct sf_routine routine = sf_generated_routine(analyser->vm, stub.code, 0);
    if (stub.name == SF_TRAMPOLINE_NAME)
        in_adapter(analyser, &routine, stub.entry, site);
    else
        sf_site_find_rule(analyser->flow, &routine, 0, site);
    return true;
}
