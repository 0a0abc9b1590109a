/* Sites in stubs and adapters. */
#include "walker/core/site/kinds.h"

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

/* A stub may put the trap for a failed check before its entry, which is aligned. */
static uint64_t entry_of(const struct sf_site_analyser *analyser, struct sf_range code)
{
    const unsigned longest_stop = 4; /* instructions: three load its message */
    struct sf_instruction last = {0};
    uint64_t pc = code.start;
    for (unsigned i = 0; i < longest_stop && last.control == SF_CONTROL_NEXT &&
                         sf_flow_decode(analyser->flow, pc, &last);
         i++)
        pc += last.length;
    uint64_t mask = analyser->vm->code_entry_alignment - 1;
    return last.control == SF_CONTROL_TRAP ? (pc + mask) & ~mask : code.start;
}

/* An exception that leaves an upcall goes to code that ends the VM. That is entered in the upcall
 * stub's frame and never leaves it, so only the name shows that fp points at one. */
static bool in_upcall_handler(struct sf_site_analyser *analyser, const struct sf_routine *routine,
                              uint64_t entry, struct sf_site *site)
{
    const struct sf_vm *vm = analyser->vm;
    char name[sizeof SF_UPCALL_STUB_PREFIX - 1];
    struct sf_flow_result result;
    if (!sf_read(&vm->memory, site->subject, name, sizeof name) ||
        memcmp(name, SF_UPCALL_STUB_PREFIX, sizeof name) != 0 ||
        sf_flow_ahead(analyser->flow, routine, entry, &result) != SF_FLOW_NONE)
        return false;
    result = (struct sf_flow_result){.rule = sf_frame_rule(vm->arch->fp, 2 * SF_WORD_SIZE)};
    sf_site_take_rule(site, &result);
    return true;
}

void sf_site_in_stub(struct sf_site_analyser *analyser, const struct sf_blob *blob,
                     struct sf_site *site)
{
    const struct sf_vm *vm = analyser->vm;
    const struct sf_stub stub = stub_around(vm, blob, site->pc);
    analyser->bounds = stub.code;
    site->subject = stub.name;
    if (site->pc == vm->call_stub_return)
        site->traits |= SF_SITE_JAVA_CALL;
    if (blob->kind == SF_BLOB_DEOPTIMIZATION)
        site->traits |= SF_SITE_DEOPTIMIZING;
    if (blob->kind == SF_BLOB_SAFEPOINT)
        site->traits |= SF_SITE_POLL_HANDLER;

    /* Routines of one blob jump into each other, so the search may cross all of it. */
    struct sf_routine routine = sf_generated_routine(vm, blob->code, blob->frame_size);
    /* An adapter ends in a jump that shows nothing of its caller, so only its entry can. */
    if (blob->kind == SF_BLOB_ADAPTER) {
        (void)sf_site_look_behind(analyser->flow, &routine, SF_ENTRY_ADAPTER, 0, site);
    } else if (blob->kind == SF_BLOB_METHOD_HANDLES) {
        routine.code = stub.code;
        (void)sf_site_look_behind(analyser->flow, &routine, SF_ENTRY_INTERPRETED_CALL, 0, site);
    } else if (blob->kind == SF_BLOB_YIELD) {
        sf_site_in_yield(analyser->flow, &routine, blob->code.start, site);
    } else if (!in_thaw_stub(analyser, stub.code, site) &&
               !sf_site_in_preempt_stub(analyser, stub.code, site) &&
               (is_dispatch(blob->kind) ||
                !in_upcall_handler(analyser, &routine, stub.code.start, site))) {
        uint64_t entry = is_dispatch(blob->kind) ? 0 : entry_of(analyser, stub.code);
        sf_site_find_rule(analyser->flow, &routine, entry, site);
    }
}
