#include "replay/diagnose/hangs/class_init.h"

#include <stdlib.h>

#define MAX_MIRROR_SIZE 1024

/* The lock is an empty int[] in a field of the mirror that the VM injects or borrows, and that has
 * no name in some releases. So every field is tried. */
static void index_by_lock(struct sf_graph *graph, struct sf_index *index, uint64_t klass,
                          struct sf_resource *resource)
{
    const struct sf_vm *vm = graph->inspector->vm;
    uint64_t mirror = sf_member_object(vm, klass, "Klass::_java_mirror");
    uint64_t mirror_class = 0;
    uint64_t size = 0;
    if (!sf_object_class(vm, mirror, &mirror_class) || !sf_instance_size(vm, mirror_class, &size))
        return;
    for (uint64_t at = SF_WORD_SIZE; at < size && at < MAX_MIRROR_SIZE;
         at += sf_reference_size(vm)) {
        uint64_t object = 0;
        if (sf_heap_reference(vm, mirror + at, &object) &&
            sf_is_instance(graph->inspector, object, "[I"))
            sf_index_put(graph, index, sf_canonical(graph->inspector, object), resource);
    }
}

static void index_by_futex(struct sf_graph *graph, struct sf_index *index, uint64_t klass,
                           struct sf_resource *resource)
{
    const struct sf_inspector *inspector = graph->inspector;
    const struct sf_layouts *layouts = &inspector->layouts;
    uint64_t monitor =
        sf_member_word(inspector, sf_offset(klass, layouts->init_monitor.slot), SF_X_INIT_THREAD);
    for (unsigned at = layouts->init_monitor.start; monitor && at < layouts->init_monitor.end;
         at += sizeof(uint32_t))
        sf_index_put(graph, index, monitor + at, resource);
}

static void add_if_being_initialized(struct sf_graph *graph, struct sf_index *index, uint64_t klass)
{
    struct sf_inspector *inspector = graph->inspector;
    uint64_t size = 0;
    if (!sf_instance_size(inspector->vm, klass, &size) ||
        sf_member(inspector, klass, SF_X_INIT_STATE, 1) !=
            sf_exported(inspector, SF_X_BEING_INITIALIZED))
        return;
    const struct sf_wait wait = {
        .kind = SF_WAIT_CLASS_INITIALIZATION,
        .object =
            sf_object_at(inspector, sf_member_object(inspector->vm, klass, "Klass::_java_mirror")),
        .name = sf_class_name(inspector, klass),
    };
    bool is_new = false;
    struct sf_resource *resource = sf_resource_at(graph, klass, &wait, &is_new);
    if (!is_new)
        return;
    sf_resource_add_owner(
        graph, resource,
        sf_index_find(&graph->by_vm_thread, sf_member_word(inspector, klass, SF_X_INIT_THREAD)));
    if (inspector->layouts.init_monitor.is_native)
        index_by_futex(graph, index, klass, resource);
    else
        index_by_lock(graph, index, klass, resource);
}

/* A class waits for its superclass's initialiser before it has a frame of its own, so stacks do not
 * show them all. The tree of subclasses does, in every release. */
static void fill(struct sf_graph *graph, struct sf_index *index, uint64_t any_object)
{
    struct sf_inspector *inspector = graph->inspector;
    SF_ARRAY(uint64_t) pending = {0};
    struct sf_map seen = {0};
    uint64_t root = 0;
    index->is_filled = true;
    bool is_stored =
        !sf_object_class(inspector->vm, any_object, &root) ||
        sf_array_push(&pending, sf_class_ancestor(inspector->vm, root, "java/lang/Object"));
    while (is_stored && pending.count > 0) {
        uint64_t klass = pending.items[--pending.count];
        if (!klass || sf_map_find(&seen, klass))
            continue;
        add_if_being_initialized(graph, index, klass);
        is_stored = sf_map_put(&seen, klass, 0) &&
                    sf_array_push(&pending, sf_member_word(inspector, klass, SF_X_NEXT_SIBLING)) &&
                    sf_array_push(&pending, sf_member_word(inspector, klass, SF_X_SUBKLASS));
    }
    sf_stored(inspector, is_stored);
    free(pending.items);
    sf_map_deinit(&seen);
}

struct sf_resource *sf_initialization_with_lock(struct sf_graph *graph, struct sf_index *index,
                                                const struct sf_party *waiter, uint64_t lock)
{
    if (!index->is_filled)
        fill(graph, index, waiter->thread->object);
    return sf_index_find(index, lock);
}
