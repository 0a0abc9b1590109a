#include "core/walk/walker.h"

#include "core/hotspot/threads.h"
#include "core/support/error.h"
#include "core/walk/inspect.h"

#include <stdlib.h>
#include <string.h>

struct sf_walker *sf_walker_create_native(const struct sf_target *target, struct sf_error *error)
{
    /* calloc() leaves the pages untouched, which aligned_alloc() and memset() would not. */
    size_t alignment = _Alignof(struct sf_walker);
    char *storage = calloc(1, sizeof(struct sf_walker) + alignment);
    if (!storage) {
        sf_fail_no_memory(error);
        return NULL;
    }
    struct sf_walker *walker = (void *)(storage + (alignment - (uintptr_t)storage % alignment));
    walker->storage = storage;
    walker->generation = 1;
    walker->vm.arch = sf_target_arch_info(target);
    walker->vm.memory = target->memory;
    walker->vm.modules = target->modules;
    walker->flow = sf_flow_create(target->arch, &target->memory, error);
    if (walker->flow)
        return walker;
    free(storage);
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
    free(walker->storage);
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
    memset(walker->codelet_shapes, 0, sizeof walker->codelet_shapes);
    walker->chunk_layout = (struct sf_chunk_layout){0};
    walker->continuation_entry_offset = 0;
    walker->continuation_return_pc = 0;
}

/* A failure may be down to bytes that are missing only now. */
static bool is_worth_caching(const struct sf_site *site)
{
    return site->rule.kind != SF_RULE_NONE || (site->traits & SF_SITE_THAW);
}

const struct sf_site *sf_walker_analyse(struct sf_walker *walker, uint64_t pc, bool interrupted,
                                        enum sf_end *failure)
{
    if (walker->scopes_used > SF_CACHED_SCOPES - SF_MAX_INLINE_DEPTH)
        forget_sites(walker);
    struct sf_site_source source = {&walker->vm, walker->flow, walker->scopes + walker->scopes_used,
                                    walker->codelet_shapes};
    struct sf_site *site = &walker->uncached;
    struct sf_range routine;
    if (!sf_site_analyse(&source, pc, interrupted, site, &routine, failure))
        return NULL;
    site->first_scope = walker->scopes_used;
    if (!is_worth_caching(site))
        return site;
    site->generation = walker->generation;
    walker->scopes_used += site->scope_count;
    struct sf_site *cached = sf_walker_slot(walker, pc, interrupted);
    *cached = *site;
    return cached;
}
