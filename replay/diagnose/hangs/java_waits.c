#include "replay/diagnose/hangs/class_init.h"
#include "replay/diagnose/hangs/monitor_owners.h"
#include "replay/diagnose/hangs/steps.h"
#include "replay/diagnose/hangs/synchronizers.h"

#include <string.h>

struct search {
    struct sf_graph *graph;
    struct sf_monitor_owners owners;
    struct sf_synchronizers synchronizers;
    struct sf_index initializations;
};

/* NULL if memory ran out. */
static struct sf_resource *monitor_resource(struct search *search, uint64_t monitor)
{
    const struct sf_wait wait = {.kind = SF_WAIT_MONITOR,
                                 .object = sf_monitor_object(search->graph->inspector, monitor)};
    bool is_new = false;
    struct sf_resource *resource = sf_resource_at(search->graph, monitor, &wait, &is_new);
    if (is_new)
        sf_resource_add_owner(search->graph, resource, sf_monitor_owner(&search->owners, monitor));
    return resource;
}

static void wait_to_enter(struct search *search, struct sf_party *party, uint64_t monitor,
                          bool is_reentry)
{
    struct sf_resource *resource = monitor_resource(search, monitor);
    /* A thread owns the monitor a moment before it stops saying that it waits. */
    if (resource && !(resource->owners.count > 0 && resource->owners.items[0] == party))
        sf_party_wait_for(search->graph, party, resource, false, is_reentry);
}

static bool is_joining(struct sf_graph *graph, const struct sf_party *party)
{
    struct sf_stack stack = {0};
    sf_party_walk(graph, party, &stack);
    size_t top = 0;
    while (top < stack.frames.count &&
           (!sf_frame_is_java(&stack.frames.items[top].frame) ||
            strcmp(stack.frames.items[top].names.class_name, "java/lang/Object") == 0))
        top++;
    bool joins = top < stack.frames.count &&
                 strcmp(stack.frames.items[top].names.class_name, "java/lang/Thread") == 0 &&
                 strcmp(stack.frames.items[top].names.name, "join") == 0;
    sf_stack_deinit(&stack);
    return joins;
}

static void wait_for_notification(struct search *search, struct sf_party *party, uint64_t monitor,
                                  bool has_timeout)
{
    struct sf_graph *graph = search->graph;
    struct sf_wait wait = {.kind = SF_WAIT_NOTIFICATION,
                           .object = sf_monitor_object(graph->inspector, monitor),
                           .has_timeout = has_timeout};
    struct sf_party *joined = sf_index_find(&graph->by_object, wait.object.address);
    if (!joined || !is_joining(graph, party)) {
        sf_party_set_wait(graph, party, &wait);
        return;
    }
    wait.kind = SF_WAIT_JOIN;
    bool is_new = false;
    struct sf_resource *resource = sf_resource_at(graph, wait.object.address, &wait, &is_new);
    if (is_new)
        sf_resource_add_owner(graph, resource, joined);
    sf_party_wait_for(graph, party, resource, has_timeout, false);
}

static bool wants_write_lock(struct sf_graph *graph, const struct sf_party *party)
{
    struct sf_stack stack = {0};
    sf_party_walk(graph, party, &stack);
    bool wants = sf_stack_has_frame(
        &stack, "java/util/concurrent/locks/ReentrantReadWriteLock$WriteLock", "");
    sf_stack_deinit(&stack);
    return wants;
}

static void wait_in_park(struct search *search, struct sf_party *party, bool has_timeout)
{
    struct sf_graph *graph = search->graph;
    uint64_t blocker =
        sf_field_reference(graph->inspector, party->thread->object, SF_FIELD_PARK_BLOCKER);
    struct sf_resource *lock = sf_held_synchronizer(&search->synchronizers, blocker);
    const struct sf_wait wait = {.kind = SF_WAIT_PARK,
                                 .object = sf_object_at(graph->inspector, blocker),
                                 .has_timeout = has_timeout};
    if (lock && lock->is_open)
        lock->is_open = !wants_write_lock(graph, party);
    if (lock)
        sf_party_wait_for(graph, party, lock, has_timeout, false);
    else
        sf_party_set_wait(graph, party, &wait);
}

/* Object.wait() changes the thread's status, and the VM's own wait for an initialiser does not. */
static void wait_for_initializer(struct search *search, struct sf_party *party, uint64_t monitor)
{
    struct sf_graph *graph = search->graph;
    uint64_t lock = 0;
    if (graph->inspector->layouts.init_monitor.is_native)
        lock = sf_party_futex(graph, party);
    else if (monitor)
        lock = sf_monitor_object(graph->inspector, monitor).address;
    if (lock)
        sf_party_wait_for(graph, party,
                          sf_initialization_with_lock(graph, &search->initializations, party, lock),
                          false, false);
}

/* The status is the carrier's, also while a virtual thread blocks it. */
static void examine_java_thread(struct search *search, struct sf_party *party)
{
    struct sf_inspector *inspector = search->graph->inspector;
    uint64_t thread = party->thread->thread.java_thread;
    uint64_t pending = sf_member_word(inspector, thread, SF_X_PENDING_MONITOR);
    uint64_t waiting = sf_member_word(inspector, thread, SF_X_WAITING_MONITOR);
    int32_t status = 0;
    if (!sf_thread_object_status(&inspector->threads,
                                 sf_platform_thread_object(search->graph, party), &status))
        status = 0;
    bool has_timeout = status & SF_STATUS_WAITING_WITH_TIMEOUT;
    if (pending || (waiting && (status & SF_STATUS_BLOCKED_ON_MONITOR_ENTER)))
        wait_to_enter(search, party, pending ? pending : waiting, waiting != 0);
    else if (status & SF_STATUS_RUNNABLE)
        wait_for_initializer(search, party, waiting);
    else if (waiting)
        wait_for_notification(search, party, waiting, has_timeout);
    else if (status & SF_STATUS_PARKED)
        wait_in_park(search, party, has_timeout);
}

/* Most are idle, and get no party unless the input lists them. */
static void examine_unmounted(struct search *search, uint64_t object)
{
    struct sf_graph *graph = search->graph;
    struct sf_inspector *inspector = graph->inspector;
    const struct sf_memory *memory = &inspector->vm->memory;
    uint64_t waiter = sf_field_number(inspector, object, SF_FIELD_OBJECT_WAITER, SF_WORD_SIZE);
    uint64_t blocker = sf_field_reference(inspector, object, SF_FIELD_PARK_BLOCKER);
    if (!waiter && !sf_index_find(&graph->by_object, object) &&
        !sf_held_synchronizer(&search->synchronizers, blocker))
        return;
    struct sf_party *party = sf_party_of_object(graph, object);
    const char *state = party ? party->thread->state : NULL;
    if (!state || !strcmp(state, "RUNNABLE") || !strcmp(state, "TERMINATED"))
        return;
    bool has_timeout = strcmp(state, "TIMED_WAITING") == 0;
    uint64_t monitor = 0;
    uint8_t is_wait = 0;
    if (!waiter)
        wait_in_park(search, party, has_timeout);
    else if (!sf_read_word(memory, waiter + inspector->layouts.waiter.monitor, &monitor) ||
             !sf_read_u8(memory, waiter + inspector->layouts.waiter.is_wait, &is_wait))
        return;
    else if (strcmp(state, "BLOCKED") == 0)
        wait_to_enter(search, party, monitor, is_wait);
    else
        wait_for_notification(search, party, monitor, has_timeout);
}

void sf_find_java_waits(struct sf_graph *graph)
{
    struct search search = {.graph = graph, .owners.graph = graph, .synchronizers.graph = graph};
    for (size_t i = 0; i < graph->parties.count; i++) {
        if (graph->parties.items[i]->thread->thread.java_thread)
            examine_java_thread(&search, graph->parties.items[i]);
    }
    for (size_t i = 0; i < graph->unmounted.count; i++)
        examine_unmounted(&search, graph->unmounted.items[i]);
    sf_monitor_owners_deinit(&search.owners);
    sf_synchronizers_deinit(&search.synchronizers);
    sf_index_deinit(&search.initializations);
}
