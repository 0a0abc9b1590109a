#include "replay/diagnose/hangs/monitor_owners.h"

#include "replay/diagnose/frames/activation.h"
#include "walker/api/image.h"

#include <stdlib.h>

#define MAX_LOCK_STACK_SIZE 1024

void sf_monitor_owners_deinit(struct sf_monitor_owners *owners)
{
    free(owners->by_stack.items);
    sf_map_deinit(&owners->thread_by_id);
    sf_map_deinit(&owners->thread_by_locked);
}

struct sf_object sf_monitor_object(struct sf_inspector *inspector, uint64_t monitor)
{
    uint64_t address = inspector->layouts.monitor_object_is_handle
                           ? sf_member_word(inspector, monitor, SF_X_MONITOR_OBJECT)
                           : monitor + sf_exported(inspector, SF_X_MONITOR_OBJECT);
    uint64_t object = 0;
    return sf_object_at(inspector, sf_heap_root(inspector->vm, address, &object) ? object : 0);
}

static void list_stacks(struct sf_monitor_owners *owners)
{
    struct sf_graph *graph = owners->graph;
    for (size_t i = 0; i < graph->parties.count; i++) {
        struct sf_party *party = graph->parties.items[i];
        struct sf_java_thread thread;
        if (party->thread->thread.java_thread &&
            sf_java_thread_read(graph->inspector->vm, party->thread->thread.java_thread, &thread))
            sf_stored(graph->inspector, sf_array_push(&owners->by_stack, (struct sf_stack_owner){
                                                                             thread.stack, party}));
    }
    if (owners->by_stack.count > 0)
        qsort(owners->by_stack.items, owners->by_stack.count, sizeof *owners->by_stack.items,
              sf_compare_first_words);
}

static int compare_to_stack(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct sf_stack_owner *owner = item;
    return (address >= owner->stack.end) - (address < owner->stack.start);
}

/* Stack locking: the monitor points at the BasicLock in its owner's frame. */
static struct sf_party *owner_of_basic_lock(struct sf_monitor_owners *owners, uint64_t address)
{
    if (owners->by_stack.count == 0)
        list_stacks(owners);
    if (owners->by_stack.count == 0)
        return NULL;
    const struct sf_stack_owner *found = bsearch(
        &address, owners->by_stack.items, owners->by_stack.count, sizeof *found, compare_to_stack);
    return found ? found->party : NULL;
}

static void add_locked_objects(struct sf_monitor_owners *owners, uint64_t thread,
                               struct sf_oop_format format, uint64_t start, uint64_t size)
{
    struct sf_inspector *inspector = owners->graph->inspector;
    for (uint64_t at = 0; size <= MAX_LOCK_STACK_SIZE && at < size; at += SF_WORD_SIZE) {
        uint64_t object = 0;
        if (!sf_read_stack_oop(inspector, format, start + at, false, &object) && object)
            sf_stored(inspector, sf_map_put(&owners->thread_by_locked, object, thread));
    }
}

/* A LockStack's top counts from the JavaThread. A freeze moves it to the start of a chunk. */
static void list_lock_stacks(struct sf_monitor_owners *owners)
{
    struct sf_graph *graph = owners->graph;
    struct sf_inspector *inspector = graph->inspector;
    uint64_t offset = sf_exported(inspector, SF_X_LOCK_STACK);
    uint64_t base = offset + sf_exported(inspector, SF_X_LOCK_STACK_BASE);
    for (size_t i = 0; offset != SF_ABSENT && i < graph->parties.count; i++) {
        const struct sf_input_thread *thread = graph->parties.items[i]->thread;
        uint64_t address = thread->thread.java_thread;
        if (address)
            add_locked_objects(
                owners, thread->object, sf_oop_format_of_thread(inspector, address), address + base,
                sf_member(inspector, address + offset, SF_X_LOCK_STACK_TOP, sizeof(uint32_t)) -
                    base);
    }
    sf_chunk_list chunks = {0};
    for (size_t i = 0; i < graph->unmounted.count; i++) {
        sf_list_chunks(inspector, graph->unmounted.items[i], 1, &chunks);
        if (chunks.count == 0)
            continue;
        uint64_t chunk = chunks.items[0].whole.start;
        add_locked_objects(
            owners, graph->unmounted.items[i], sf_oop_format_of_chunk(inspector, chunk),
            chunk + inspector->chunk_layout.stack,
            sf_field_number(inspector, chunk, SF_FIELD_CHUNK_LOCK_COUNT, 1) * SF_WORD_SIZE);
    }
    free(chunks.items);
}

static struct sf_party *look_up(struct sf_graph *graph, const struct sf_map *threads, uint64_t key)
{
    const uint64_t *thread = key ? sf_map_find(threads, key) : NULL;
    return thread ? sf_party_of_object(graph, *thread) : NULL;
}

/* The thread that inflates a monitor does not know who holds its object. */
static struct sf_party *anonymous_owner(struct sf_monitor_owners *owners, uint64_t monitor)
{
    struct sf_inspector *inspector = owners->graph->inspector;
    uint64_t basic_lock = sf_member_word(inspector, monitor, SF_X_MONITOR_STACK_LOCKER);
    if (basic_lock)
        return owner_of_basic_lock(owners, basic_lock);
    if (!owners->has_lock_stacks)
        list_lock_stacks(owners);
    owners->has_lock_stacks = true;
    return look_up(owners->graph, &owners->thread_by_locked,
                   sf_monitor_object(inspector, monitor).address);
}

static void add_id(struct sf_monitor_owners *owners, uint64_t id, uint64_t thread)
{
    if (thread)
        sf_stored(owners->graph->inspector, sf_map_put(&owners->thread_by_id, id, thread));
}

static void list_ids(struct sf_monitor_owners *owners)
{
    struct sf_graph *graph = owners->graph;
    struct sf_inspector *inspector = graph->inspector;
    for (size_t i = 0; i < graph->unmounted.count; i++)
        add_id(owners, sf_thread_object_id(&inspector->threads, graph->unmounted.items[i]),
               graph->unmounted.items[i]);
    for (size_t i = 0; i < graph->parties.count; i++) {
        const struct sf_party *party = graph->parties.items[i];
        uint64_t java_thread = party->thread->thread.java_thread;
        if (!java_thread)
            continue;
        uint64_t object = sf_platform_thread_object(graph, party);
        if (party->identity.virtual_id)
            add_id(owners, sf_thread_object_id(&inspector->threads, object), object);
        add_id(owners, sf_member_word(inspector, java_thread, SF_X_MONITOR_OWNER_ID),
               party->thread->object);
    }
}

struct sf_party *sf_monitor_owner(struct sf_monitor_owners *owners, uint64_t monitor)
{
    struct sf_graph *graph = owners->graph;
    const struct sf_inspector *inspector = graph->inspector;
    uint64_t owner = sf_member_word(inspector, monitor, SF_X_MONITOR_OWNER);
    if (owner == sf_exported(inspector, SF_X_ANONYMOUS_OWNER))
        return anonymous_owner(owners, monitor);
    if (sf_exported(inspector, SF_X_MONITOR_OWNER_ID) == SF_ABSENT) {
        struct sf_party *party = sf_index_find(&graph->by_vm_thread, owner);
        return party ? party : owner_of_basic_lock(owners, owner);
    }
    if (owners->thread_by_id.count == 0)
        list_ids(owners);
    return look_up(graph, &owners->thread_by_id, owner);
}
