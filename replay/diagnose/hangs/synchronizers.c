#include "replay/diagnose/hangs/synchronizers.h"

#include "walker/api/image.h"

#include <stdlib.h>

/* In all threads together. */
#define MAX_THREAD_LOCAL_SLOTS (1 << 24)
/* ReentrantReadWriteLock.Sync keeps the number of read holds in the upper half of its state. */
#define SHARED_SHIFT 16

void sf_synchronizers_deinit(struct sf_synchronizers *synchronizers)
{
    free(synchronizers->read_holds.items);
    sf_map_deinit(&synchronizers->first_hold);
}

static void add_holds_of(struct sf_synchronizers *self, uint64_t thread, size_t *budget)
{
    struct sf_inspector *inspector = self->graph->inspector;
    uint64_t map = sf_field_reference(inspector, thread, SF_FIELD_THREAD_LOCALS);
    struct sf_range table;
    if (!map || !sf_array_elements(inspector->vm,
                                   sf_field_reference(inspector, map, SF_FIELD_MAP_TABLE), &table))
        return;
    uint64_t entry = 0;
    for (uint64_t at = table.start;
         at<table.end && * budget> 0 && sf_heap_reference(inspector->vm, at, &entry);
         at += sf_reference_size(inspector->vm), --*budget) {
        uint64_t counter = sf_field_reference(inspector, entry, SF_FIELD_ENTRY_VALUE);
        if (sf_field_number(inspector, counter, SF_FIELD_HOLD_COUNT, sizeof(int32_t)) == 0)
            continue;
        const struct sf_read_hold hold = {sf_field_reference(inspector, entry, SF_FIELD_REFERENT),
                                          thread};
        sf_stored(inspector, sf_array_push(&self->read_holds, hold));
    }
}

/* A lock names only its first reader. Each other one counts its holds in a ThreadLocal. */
static void list_read_holds(struct sf_synchronizers *self)
{
    struct sf_graph *graph = self->graph;
    size_t budget = MAX_THREAD_LOCAL_SLOTS;
    self->has_read_holds = true;
    for (size_t i = 0; i < graph->parties.count; i++) {
        const struct sf_input_thread *thread = graph->parties.items[i]->thread;
        if (thread->thread.java_thread)
            add_holds_of(self, thread->object, &budget);
    }
    for (size_t i = 0; i < graph->unmounted.count; i++)
        add_holds_of(self, graph->unmounted.items[i], &budget);
    if (self->read_holds.count > 0)
        qsort(self->read_holds.items, self->read_holds.count, sizeof *self->read_holds.items,
              sf_compare_first_words);
    for (size_t i = self->read_holds.count; i-- > 0;)
        sf_stored(graph->inspector,
                  sf_map_put(&self->first_hold, self->read_holds.items[i].read_holds, i));
}

static void add_readers(struct sf_synchronizers *self, uint64_t lock, struct sf_resource *resource)
{
    struct sf_graph *graph = self->graph;
    uint64_t first = sf_field_reference(graph->inspector, lock, SF_FIELD_FIRST_READER);
    uint64_t read_holds = sf_field_reference(graph->inspector, lock, SF_FIELD_READ_HOLDS);
    resource->is_open = true;
    sf_resource_add_owner(graph, resource, sf_party_of_object(graph, first));
    if (!self->has_read_holds)
        list_read_holds(self);
    const uint64_t *start = read_holds ? sf_map_find(&self->first_hold, read_holds) : NULL;
    for (size_t i = start ? *start : SIZE_MAX;
         i < self->read_holds.count && self->read_holds.items[i].read_holds == read_holds; i++) {
        if (self->read_holds.items[i].thread != first)
            sf_resource_add_owner(graph, resource,
                                  sf_party_of_object(graph, self->read_holds.items[i].thread));
    }
}

static bool has_readers(struct sf_inspector *inspector, uint64_t lock)
{
    return sf_field_address(inspector, lock, SF_FIELD_READ_HOLDS) &&
           (sf_field_number(inspector, lock, SF_FIELD_STATE, sizeof(int32_t)) >> SHARED_SHIFT ||
            sf_field_number(inspector, lock, SF_FIELD_LONG_STATE, sizeof(int64_t)) >>
                2 * SHARED_SHIFT);
}

struct sf_resource *sf_held_synchronizer(struct sf_synchronizers *synchronizers, uint64_t blocker)
{
    struct sf_graph *graph = synchronizers->graph;
    struct sf_inspector *inspector = graph->inspector;
    uint64_t owner = sf_field_reference(inspector, blocker, SF_FIELD_EXCLUSIVE_OWNER);
    if (!owner && !has_readers(inspector, blocker))
        return NULL;
    const struct sf_wait wait = {.kind = owner ? SF_WAIT_LOCK : SF_WAIT_READERS,
                                 .object = sf_object_at(inspector, blocker)};
    bool is_new = false;
    struct sf_resource *resource = sf_resource_at(graph, blocker, &wait, &is_new);
    if (is_new && owner)
        sf_resource_add_owner(graph, resource, sf_party_of_object(graph, owner));
    else if (is_new)
        add_readers(synchronizers, blocker, resource);
    return resource;
}
