/* The cache of sites. One is used only while its code is still there. */
#include "walker/core/fast/caches.h"

/* A stub has no compile id, so its code stands in. Patching then costs only a new analysis. */
static bool identify_stub(const struct sf_vm *vm, const struct sf_site *site, uint64_t *identity)
{
    uint64_t size;
    uint64_t name;
    if (!sf_blob_is_live(vm, site->blob) ||
        !sf_read_word(&vm->memory, site->pc & ~(uint64_t)(SF_WORD_SIZE - 1), identity) ||
        !sf_vm_read(vm, SF_BLOB_SIZE, site->blob, &size) ||
        !sf_vm_read(vm, SF_BLOB_NAME, site->blob, &name))
        return false;
    *identity ^= sf_hash_word(name + size);
    return true;
}

/* To make an nmethod not entrant, the VM writes a jump over its verified entry, and then sets its
 * state. Either may change what an analysis of an interrupted pc finds. */
static struct sf_entry_code read_entry_code(const struct sf_vm *vm, const struct sf_blob *blob)
{
    struct sf_nmethod nmethod;
    struct sf_entry_code entry;
    if (!sf_nmethod_read(vm, blob, &nmethod) ||
        !sf_range_holds(blob->code, nmethod.verified_entry) ||
        !sf_read(&vm->memory, nmethod.verified_entry, &entry.bytes, sizeof entry.bytes))
        return (struct sf_entry_code){0};
    entry.distance = (uint32_t)(nmethod.verified_entry - blob->whole.start);
    return entry;
}

SF_INLINE bool has_entry_code(const struct sf_fast_walker *fast, uint64_t blob,
                              struct sf_entry_code entry)
{
    uint32_t bytes;
    return entry.distance &&
           sf_read_mapped(fast->identity.is_in_process, &fast->reference.vm.memory,
                          blob + entry.distance, &bytes, sizeof bytes) &&
           bytes == entry.bytes;
}

/* The interpreter, the call stub and archives are never freed. A module's identity changes when it
 * is replaced, or its tables are. */
SF_USUAL static bool identify(const struct sf_fast_walker *fast, const struct sf_site *site,
                              struct sf_entry_code entry, uint64_t *identity)
{
    const struct sf_vm *vm = &fast->reference.vm;
    *identity = 0;
    if (site->kind == SF_FRAME_NATIVE) {
        const struct sf_module *module = sf_module_at(vm->modules, site->pc);
        if (module)
            *identity = sf_hash_word(sf_hash_word(module->base + module->row_count) +
                                     (uintptr_t)module->rows) +
                        sf_hash_word((uintptr_t)module->functions) + module->fingerprint +
                        (uintptr_t)module->name;
        return module;
    }
    if (site->kind != SF_FRAME_COMPILED && site->kind != SF_FRAME_JNI)
        return !site->blob || (site->traits & SF_SITE_JAVA_CALL) ||
               identify_stub(vm, site, identity);
    uint32_t of_nmethod = 0;
    bool is_there = sf_nmethod_identity(&fast->identity, &vm->memory, site->blob, &of_nmethod);
    uint8_t state = 0;
    if (is_there && site->interrupted && sf_vm_has(vm, SF_NMETHOD_STATE))
        is_there =
            sf_read_mapped(fast->identity.is_in_process, &vm->memory,
                           site->blob + sf_vm_offset(vm, SF_NMETHOD_STATE), &state, sizeof state);
    *identity = (uint64_t)state << 32 | of_nmethod;
    return is_there && (!site->interrupted || has_entry_code(fast, site->blob, entry));
}

/* A failure may be down to bytes that are missing only now. */
static bool is_worth_caching(const struct sf_site *site)
{
    return site->rule.kind != SF_RULE_NONE || (site->traits & (SF_SITE_THAW | SF_SITE_PREEMPTED));
}

static void drop_sites_with_scopes(struct sf_fast_walker *fast)
{
    for (size_t i = 0; i < SF_CACHED_SITES; i++) {
        struct sf_cached_site *entry = &fast->sites[i % 2][i / 4][i / 2 % 2];
        entry->generation = entry->site.scope_count ? 0 : entry->generation;
    }
    fast->site_scopes_used = 0;
}

SF_RARE static const struct sf_site *learn(struct sf_fast_walker *fast, uint64_t pc,
                                           bool interrupted, enum sf_end *failure)
{
    struct sf_blob blob;
    bool is_in_blob = sf_blob_at(&fast->reference.vm, pc, &blob);
    if (is_in_blob && blob.kind == SF_BLOB_NMETHOD)
        sf_fast_pin_nmethod(fast, &blob);
    /* It is read first, so that a patch during the analysis shows. */
    struct sf_entry_code entry = {0};
    if (is_in_blob && interrupted &&
        (blob.kind == SF_BLOB_NMETHOD || blob.kind == SF_BLOB_NATIVE_WRAPPER))
        entry = read_entry_code(&fast->reference.vm, &blob);
    if (fast->site_scopes_used > SF_CACHED_SITE_SCOPES - SF_MAX_INLINE_DEPTH)
        drop_sites_with_scopes(fast);
    const struct sf_site *site =
        sf_reference_functions.find_site(&fast->reference, pc, interrupted, failure);
    uint64_t identity;
    if (!site || !is_worth_caching(site) || !identify(fast, site, entry, &identity))
        return site;
    struct sf_cached_site *pair = sf_site_pair(fast, pc, interrupted);
    if (pair[0].site.pc != pc)
        pair[1] = pair[0];
    pair[0] = (struct sf_cached_site){identity, entry, fast->identity.generation, *site};
    pair[0].site.scopes = &fast->site_scopes[fast->site_scopes_used];
    for (size_t i = 0; i < site->scope_count; i++)
        fast->site_scopes[fast->site_scopes_used++] = site->scopes[i];
    return site;
}

SF_USUAL const struct sf_site *sf_fast_find_site(struct sf_walker *walker, uint64_t pc,
                                                 bool interrupted, enum sf_end *failure)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    const struct sf_cached_site *entry = sf_site_entry(fast, pc, interrupted);
    uint64_t identity;
    return entry && identify(fast, &entry->site, entry->entry_code, &identity) &&
                   identity == entry->identity
               ? &entry->site
               : learn(fast, pc, interrupted, failure);
}
