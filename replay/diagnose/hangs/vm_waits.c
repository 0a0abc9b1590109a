/* Waits inside HotSpot: for its mutexes, and for the VM thread. */
#include "replay/diagnose/hangs/steps.h"

#include <stdlib.h>
#include <string.h>

#define MAX_MUTEXES 1024

/* VMStructs says nothing of safepoints, so the functions on the stacks have to. */
#define BEGIN_SAFEPOINT "_ZN20SafepointSynchronize5beginE"
#define BLOCK_AT_SAFEPOINT "_ZN20SafepointSynchronize5blockE"
#define EVALUATE_OPERATION "_ZN8VMThread18evaluate_operationE"
#define REQUEST_OPERATION "_ZN8VMThread7executeE"

static void wait_for_mutex(struct sf_graph *graph, struct sf_party *party, uint64_t mutex)
{
    struct sf_inspector *inspector = graph->inspector;
    struct sf_party *owner =
        sf_index_find(&graph->by_vm_thread, sf_member_word(inspector, mutex, SF_X_MUTEX_OWNER));
    char name[64];
    if (!owner || owner == party ||
        !sf_read_string(&inspector->vm->memory, sf_member_word(inspector, mutex, SF_X_MUTEX_NAME),
                        name, sizeof name))
        return;
    const struct sf_wait wait = {.kind = SF_WAIT_VM_MUTEX};
    bool is_new = false;
    struct sf_resource *resource = sf_resource_at(graph, mutex, &wait, &is_new);
    if (is_new) {
        resource->wait.name = sf_pool_copy_text(graph->pool, name);
        sf_resource_add_owner(graph, resource, owner);
    }
    sf_party_wait_for(graph, party, resource, false, false);
}

/* A Mutex lists no waiters. Each is in the C library, in a system call on the mutex's futex. */
void sf_find_mutex_waits(struct sf_graph *graph)
{
    struct sf_inspector *inspector = graph->inspector;
    const struct sf_vm *vm = inspector->vm;
    uint64_t array = sf_member_word(inspector, 0, SF_X_MUTEXES);
    uint64_t count = sf_member(inspector, 0, SF_X_MUTEX_COUNT, sizeof(int32_t));
    uint64_t futex_offset =
        sf_exported(inspector, SF_X_MUTEX_OWNER) + inspector->layouts.mutex_futex;
    struct sf_map mutexes = {0};
    uint64_t mutex = 0;
    for (uint64_t i = 0; i < count && i < MAX_MUTEXES &&
                         sf_read_word(&vm->memory, array + i * SF_WORD_SIZE, &mutex);
         i++)
        sf_stored(inspector, sf_map_put(&mutexes, mutex + futex_offset, mutex));

    for (size_t i = 0; i < graph->parties.count; i++) {
        struct sf_party *party = graph->parties.items[i];
        const uint64_t *found = sf_map_find(&mutexes, sf_party_futex(graph, party));
        if (found && !party->thread->waiting_for)
            wait_for_mutex(graph, party, *found);
    }
    sf_map_deinit(&mutexes);
}

static struct sf_party *find_vm_thread(const struct sf_graph *graph)
{
    for (size_t i = 0; i < graph->parties.count; i++) {
        const struct sf_input_thread *thread = graph->parties.items[i]->thread;
        if (thread->vm_thread && !thread->thread.java_thread && thread->name &&
            strcmp(thread->name, "VM Thread") == 0)
            return graph->parties.items[i];
    }
    return NULL;
}

/* Returns the name of a thread that waits for its operation, or NULL. */
static const char *find_waits_for_vm_thread(struct sf_graph *graph)
{
    const char *requester = NULL;
    for (size_t i = 0; i < graph->parties.count; i++) {
        struct sf_party *party = graph->parties.items[i];
        if (!party->thread->vm_thread || party->thread->waiting_for)
            continue;
        struct sf_stack stack = {0};
        sf_party_walk(graph, party, &stack);
        if (sf_stack_has_frame(&stack, "", REQUEST_OPERATION)) {
            sf_party_set_wait(graph, party, &(struct sf_wait){.kind = SF_WAIT_VM_OPERATION});
            requester = requester ? requester : party->thread->name;
        } else if (sf_stack_has_frame(&stack, "", BLOCK_AT_SAFEPOINT)) {
            sf_party_set_wait(graph, party, &(struct sf_wait){.kind = SF_WAIT_SAFEPOINT});
        }
        sf_stack_deinit(&stack);
    }
    return requester;
}

/* As safepoint_safe() in safepoint.cpp. A new thread has not started. */
static bool is_in_unsafe_state(const struct sf_input_thread *thread)
{
    return thread->vm_state && strcmp(thread->vm_state, "blocked") != 0 &&
           strcmp(thread->vm_state, "in_native") != 0 && strcmp(thread->vm_state, "new") != 0;
}

/* In JDK 8 and 11, a thread that has come to stop claims to be in the VM until it gets the
 * Safepoint_lock. The VM thread keeps that while any other thread runs. */
static bool holds_up_safepoint(struct sf_graph *graph, const struct sf_party *party)
{
    if (!is_in_unsafe_state(party->thread))
        return false;
    struct sf_stack stack = {0};
    sf_party_walk(graph, party, &stack);
    bool has_arrived = sf_stack_has_frame(&stack, "", BLOCK_AT_SAFEPOINT);
    sf_stack_deinit(&stack);
    return !has_arrived;
}

void sf_find_pending_safepoint(struct sf_graph *graph)
{
    const struct sf_party *vm_thread = find_vm_thread(graph);
    if (!vm_thread)
        return;
    struct sf_stack stack = {0};
    sf_party_walk(graph, vm_thread, &stack);
    bool is_pending = sf_stack_has_frame(&stack, "", BEGIN_SAFEPOINT);
    bool is_busy = is_pending || sf_stack_has_frame(&stack, "", EVALUATE_OPERATION);
    sf_stack_deinit(&stack);
    const char *requester = is_busy ? find_waits_for_vm_thread(graph) : NULL;

    SF_ARRAY(struct sf_party *) late = {0};
    for (size_t i = 0; is_pending && i < graph->parties.count; i++) {
        if (holds_up_safepoint(graph, graph->parties.items[i]))
            sf_stored(graph->inspector, sf_array_push(&late, graph->parties.items[i]));
    }
    sf_graph_add_finding(graph, SF_FINDING_SAFEPOINT, late.items, late.count, late.count,
                         requester);
    free((void *)late.items);
}
