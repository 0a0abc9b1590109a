#include "walker/core/site/archive.h"

#include "walker/core/site/kinds.h"

static bool is_method_entry(const struct sf_vm *vm, uint64_t address, enum sf_entry_kind *entry)
{
    struct sf_blob blob;
    *entry = SF_ENTRY_INTERPRETED_CALL;
    if (sf_in_interpreter(vm, address))
        return true;
    if (!sf_blob_at(vm, address, &blob))
        return false;
    if (blob.kind == SF_BLOB_METHOD_HANDLES)
        return true;
    /* An abstract method has a runtime stub in place of its adapter. */
    *entry = SF_ENTRY_CALL;
    return blob.kind == SF_BLOB_ADAPTER || (blob.frame_size > 0 && address == blob.code.start);
}

/* Not every JDK exports where its archives are, so a trampoline is known by where it goes. */
bool sf_archived_stub_at(const struct sf_vm *vm, struct sf_flow *flow, uint64_t pc,
                         struct sf_archived_stub *stub)
{
    struct sf_jump jump;
    if (!sf_flow_next_jump(flow, pc, &jump))
        return false;
    *stub = (struct sf_archived_stub){jump.code, SF_TRAMPOLINE_NAME, jump.target, SF_ENTRY_CALL};
    if (sf_range_holds(jump.code, pc) && is_method_entry(vm, jump.target, &stub->entry))
        return true;
    *stub = (struct sf_archived_stub){.code = {pc, jump.code.end}, .name = SF_VTABLE_PATCHER_NAME};
    return sf_range_holds(vm->vtable_patchers, pc) &&
           (!jump.target || sf_range_holds(vm->vtable_patchers, jump.target));
}

/* None of these calls anything, so none holds a return address. */
bool sf_site_in_archive(struct sf_site_analyser *analyser, struct sf_site *site)
{
    struct sf_archived_stub stub;
    if (!site->interrupted || !sf_archived_stub_at(analyser->vm, analyser->flow, site->pc, &stub))
        return false;
    *site = (struct sf_site){
        .pc = site->pc, .interrupted = true, .kind = SF_FRAME_STUB, .subject = stub.name};
    analyser->bounds = stub.code;
    const struct sf_routine routine = sf_generated_routine(analyser->vm, stub.code, 0);
    if (stub.name == SF_TRAMPOLINE_NAME)
        (void)sf_site_look_behind(analyser->flow, &routine, stub.entry, 0, site);
    else
        sf_site_find_rule(analyser->flow, &routine, 0, site);
    return true;
}
