#include "core/walk/walker.h"

#include "core/hotspot/threads.h"
#include "core/support/error.h"
#include "core/walk/inspect.h"

#include <stdlib.h>

struct sf_walker *sf_walker_create_native(const struct sf_target *target, struct sf_error *error)
{
    struct sf_walker *walker = calloc(1, sizeof *walker);
    if (!walker) {
        sf_fail_no_memory(error);
        return NULL;
    }
    walker->generation = 1;
    walker->vm.arch = sf_arch_info(target->arch);
    walker->vm.memory = target->memory;
    walker->vm.modules = target->modules;
    walker->flow = sf_flow_create(target->arch, &target->memory, error);
    if (walker->flow)
        return walker;
    free(walker);
    return NULL;
}

struct sf_walker *sf_walker_create(const struct sf_target *target, struct sf_error *error)
{
    struct sf_walker *walker = sf_walker_create_native(target, error);
    if (walker && !sf_vm_init(&walker->vm, target, error)) {
        sf_walker_destroy(walker);
        return NULL;
    }
    return walker;
}

void sf_walker_destroy(struct sf_walker *walker)
{
    if (!walker)
        return;
    sf_vm_deinit(&walker->vm);
    sf_flow_destroy(walker->flow);
    free(walker);
}

const struct sf_vm *sf_walker_vm(const struct sf_walker *walker)
{
    return &walker->vm;
}

uint64_t sf_find_java_thread(const struct sf_walker *walker, uint64_t stack_address)
{
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    while (sf_java_thread_next(&walker->vm, &cursor, &thread))
        if (sf_range_holds(thread.stack, stack_address))
            return thread.address;
    return 0;
}

static void forget_sites(struct sf_walker *walker)
{
    walker->generation++;
    walker->scopes_used = 0;
}

void sf_walker_forget(struct sf_walker *walker)
{
    forget_sites(walker);
    walker->chunk_layout = (struct sf_chunk_layout){0};
    walker->continuation_entry_offset = 0;
    walker->continuation_return_pc = 0;
}

/* Modules come and go, and their own tables are quick to search. A failure may be down to bytes
 * that are missing only now. */
static bool is_worth_caching(const struct sf_site *site)
{
    return site->kind != SF_FRAME_NATIVE &&
           (site->rule.kind != SF_RULE_NONE || (site->traits & SF_SITE_THAW));
}

const struct sf_site *sf_walker_site(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                     enum sf_end *failure)
{
    pc &= walker->vm.arch->address_mask;
    struct sf_site *cached = &walker->sites[sf_hash_word(pc * 2 + interrupted) % SF_CACHED_SITES];
    if (cached->pc == pc && cached->interrupted == interrupted &&
        cached->generation == walker->generation && sf_site_is_current(&walker->vm, cached))
        return cached;

    if (walker->scopes_used > SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH)
        forget_sites(walker);
    struct sf_site_source source = {&walker->vm, walker->flow,
                                    walker->scopes + walker->scopes_used};
    struct sf_site *site = &walker->uncached;
    struct sf_range routine;
    if (!sf_site_analyse(&source, pc, interrupted, site, &routine, failure))
        return NULL;
    site->first_scope = walker->scopes_used;
    if (!is_worth_caching(site))
        return site;
    site->generation = walker->generation;
    walker->scopes_used += site->scope_count;
    *cached = *site;
    return cached;
}
