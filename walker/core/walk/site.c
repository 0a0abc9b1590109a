#include "core/walk/archive.h"
#include "core/walk/preempt_stub.h"
#include "core/walk/site_parts.h"

struct sf_routine sf_generated_routine(const struct sf_vm *vm, struct sf_range code,
                                       int32_t frame_size)
{
    uint64_t anchor = sf_vm_offset(vm, SF_THREAD_ANCHOR) + sf_vm_offset(vm, SF_ANCHOR_SP);
    return (struct sf_routine){
        .code = code,
        .frame_size = frame_size,
        .anchor_offset = (int32_t)(anchor & INT32_MAX),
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

void sf_site_find_rule(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                       struct sf_site *site)
{
    struct sf_flow_result result;
    struct sf_routine at_site = *routine;
    at_site.is_caller = !site->interrupted;
    if (sf_flow_find(flow, &at_site, entry, site->pc, &result))
        sf_site_take_rule(site, &result);
}

/* Adapters end in a jump that leaves the stack as only their entry can explain. */
static void in_adapter(const struct sf_site_source *source, const struct sf_routine *routine,
                       enum sf_entry_kind kind, struct sf_site *site)
{
    struct sf_flow_result result;
    if (sf_flow_behind(source->flow, routine, kind, 0, site->pc, &result))
        sf_site_take_rule(site, &result);
}

static bool in_thaw_stub(const struct sf_site_source *source, struct sf_range code,
                         struct sf_site *site)
{
    if (!sf_vm_has(source->vm, SF_THREAD_VIRTUAL_THREAD))
        return false;
    struct sf_routine routine = sf_generated_routine(source->vm, code, 0);
    struct sf_flow_result result;
    enum sf_thaw_phase phase = sf_flow_thaw_phase(source->flow, &routine, site->pc, &result);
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

SF_RARE static void in_stub(const struct sf_site_source *source, const struct sf_blob *blob,
                            struct sf_site *site, struct sf_range *bounds)
{
    const struct sf_vm *vm = source->vm;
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
        in_adapter(source, &routine, SF_ENTRY_ADAPTER, site);
    } else if (blob->kind == SF_BLOB_METHOD_HANDLES) {
        routine.code = stub.code;
        in_adapter(source, &routine, SF_ENTRY_INTERPRETED_CALL, site);
    } else if (!in_thaw_stub(source, stub.code, site) &&
               !sf_site_in_preempt_stub(source, stub.code, site)) {
        uint64_t entry = is_dispatch(blob->kind) ? 0 : stub.code.start;
        sf_site_find_rule(source->flow, &routine, entry, site);
    }
}

/* None of these calls anything, so none holds a return address. */
SF_RARE static bool in_archive(const struct sf_site_source *source, struct sf_site *site,
                               struct sf_range *bounds)
{
    struct sf_archived_stub stub;
    if (!site->interrupted || !sf_archived_stub_at(source->vm, source->flow, site->pc, &stub))
        return false;
    *site = (struct sf_site){
        .pc = site->pc, .interrupted = true, .kind = SF_FRAME_STUB, .subject = stub.name};
    *bounds = stub.code;
    const struct sf_routine routine = sf_generated_routine(source->vm, stub.code, 0);
    if (stub.name == SF_TRAMPOLINE_NAME)
        in_adapter(source, &routine, stub.entry, site);
    else
        sf_site_find_rule(source->flow, &routine, 0, site);
    return true;
}

static bool is_nmethod(enum sf_blob_kind kind)
{
    return kind == SF_BLOB_NMETHOD || kind == SF_BLOB_NATIVE_WRAPPER;
}

static bool has_stamp(const struct sf_site *site)
{
    return site->kind == SF_FRAME_COMPILED || site->kind == SF_FRAME_JNI;
}

/* A stub has no compile id, so its code stands in. Patching then costs only a new analysis. */
static bool identify_stub(const struct sf_vm *vm, const struct sf_site *site, uint64_t *identity)
{
    uint64_t size;
    uint64_t name;
    if (!sf_read_word(&vm->memory, site->pc & ~(uint64_t)(SF_WORD_SIZE - 1), identity) ||
        !sf_vm_read(vm, SF_BLOB_SIZE, site->blob, &size) ||
        !sf_vm_read(vm, SF_BLOB_NAME, site->blob, &name))
        return false;
    *identity ^= sf_hash_word(name + size);
    return true;
}

bool sf_site_is_current(const struct sf_vm *vm, const struct sf_site *site)
{
    if (site->kind == SF_FRAME_NATIVE)
        return sf_native_site_is_current(vm, site);
    if (has_stamp(site)) {
        const struct sf_stamp_offsets offsets = sf_stamp_offsets_of(vm);
        uint32_t stamp;
        return sf_stamp_read(vm->in_process, &vm->memory, &offsets, site->blob, &stamp) &&
               stamp == site->identity;
    }
    uint64_t identity;
    return !site->blob || (sf_blob_is_live(vm, site->blob) && identify_stub(vm, site, &identity) &&
                           identity == site->identity);
}

static bool in_code_cache(const struct sf_site_source *source, struct sf_site *site,
                          struct sf_range *bounds, enum sf_end *failure)
{
    struct sf_blob blob;
    if (!sf_blob_at(source->vm, site->pc, &blob) || site->pc < blob.code.start ||
        site->pc > blob.code.end)
        return false;
    site->blob = blob.whole.start;
    site->frame_size = blob.frame_size;
    *bounds = blob.code;
    *failure = SF_END_BAD_METADATA;
    if (!is_nmethod(blob.kind))
        in_stub(source, &blob, site, bounds);
    else if (!sf_site_in_nmethod(source, &blob, site))
        return false;

    bool is_known_point = site->finds_caller_by == SF_FOUND_BY_FRAME_SIZE ||
                          (site->traits & (SF_SITE_REDIRECTED | SF_SITE_RETURN_BARRIER));
    if (!site->interrupted && !is_known_point && !sf_flow_follows_call(source->flow, site->pc))
        site->traits |= SF_SITE_NOT_AFTER_CALL;
    *failure = SF_END_UNREADABLE_CODE;
    return has_stamp(site) || identify_stub(source->vm, site, &site->identity);
}

bool sf_site_analyse(const struct sf_site_source *source, uint64_t pc, bool interrupted,
                     struct sf_site *site, struct sf_range *routine, enum sf_end *failure)
{
    *site = (struct sf_site){.pc = pc, .interrupted = interrupted, .kind = SF_FRAME_STUB};
    *failure = interrupted ? SF_END_UNKNOWN_CODE : SF_END_BAD_RETURN_ADDRESS;
    if (sf_in_interpreter(source->vm, pc))
        return sf_site_in_interpreter(source, site, routine, failure);
    if (sf_code_heap_at(source->vm, pc))
        return in_code_cache(source, site, routine, failure);
    return sf_site_in_native_code(source, site) || in_archive(source, site, routine);
}
