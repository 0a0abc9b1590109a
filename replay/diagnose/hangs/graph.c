#include "replay/diagnose/hangs/graph.h"

#include "replay/read/input/thread_walk.h"
#include "replay/read/stack/frame_text.h"
#include "replay/read/stopped/thread_containers.h"

#include <stdlib.h>
#include <string.h>

/* Unless --virtual-threads has listed them all, no more keep a live JVM stopped. */
#define MAX_UNLISTED_VIRTUAL_THREADS 100000

void sf_index_deinit(struct sf_index *index)
{
    sf_map_deinit(&index->positions);
    free((void *)index->items.items);
}

void sf_index_put(struct sf_graph *graph, struct sf_index *index, uint64_t key, void *item)
{
    if (key && item)
        sf_stored(graph->inspector, sf_array_push(&index->items, item) &&
                                        sf_map_put(&index->positions, key, index->items.count - 1));
}

void *sf_index_find(const struct sf_index *index, uint64_t key)
{
    const uint64_t *position = sf_map_find(&index->positions, key);
    return position ? index->items.items[*position] : NULL;
}

uint64_t sf_platform_thread_object(const struct sf_graph *graph, const struct sf_party *party)
{
    uint64_t java_thread = party->thread->thread.java_thread;
    uint64_t object =
        java_thread ? sf_member_object(graph->inspector->vm, java_thread, "JavaThread::_threadObj")
                    : 0;
    return sf_canonical(graph->inspector, object);
}

static const char *copy_name(struct sf_graph *graph, uint64_t object)
{
    char name[SF_THREAD_NAME_SIZE];
    sf_thread_object_name(&graph->inspector->threads, object, name);
    return sf_stopped_jvm_copy_text(graph->jvm, name);
}

static struct sf_party *add_party(struct sf_graph *graph, struct sf_input_thread *thread)
{
    struct sf_party *party = sf_pool_allocate(graph->pool, 1, sizeof *party);
    if (!party || !thread || !sf_stored(graph->inspector, sf_array_push(&graph->parties, party)))
        return NULL;
    party->thread = thread;
    thread->object = sf_canonical(graph->inspector, thread->object);
    party->identity = (struct sf_thread_identity){
        .name = thread->name, .tid = thread->tid, .state = thread->state};
    uint64_t platform_object = sf_platform_thread_object(graph, party);
    if (thread->unmounted || (platform_object && platform_object != thread->object)) {
        party->identity.virtual_id =
            sf_thread_object_id(&graph->inspector->threads, thread->object);
        party->identity.virtual_name =
            thread->unmounted ? thread->name : copy_name(graph, thread->object);
        sf_index_put(graph, &graph->by_object, platform_object, party);
    }
    sf_index_put(graph, &graph->by_object, thread->object, party);
    sf_index_put(graph, &graph->by_vm_thread, thread->vm_thread, party);
    return party;
}

struct sf_party *sf_party_of_object(struct sf_graph *graph, uint64_t object)
{
    struct sf_inspector *inspector = graph->inspector;
    struct sf_party *party = sf_index_find(&graph->by_object, object);
    if (party || !sf_is_instance(inspector, object, "java/lang/Thread"))
        return party;
    struct sf_input_thread thread = {.object = object};
    if (sf_is_instance(inspector, object, "java/lang/VirtualThread")) {
        if (!graph->virtual_thread_class.vm)
            graph->virtual_thread_class = sf_virtual_thread_class_of(inspector->vm, object);
        thread = sf_unmounted_thread(graph->jvm, &graph->virtual_thread_class, &inspector->threads,
                                     object);
    } else {
        thread.name = copy_name(graph, object);
        thread.state = sf_thread_object_state(&inspector->threads, object);
    }
    return add_party(graph, sf_pool_copy(graph->pool, &thread, 1, sizeof thread));
}

static void list_unmounted(struct sf_graph *graph)
{
    struct sf_inspector *inspector = graph->inspector;
    struct sf_virtual_thread_list list = {.limit = MAX_UNLISTED_VIRTUAL_THREADS};
    for (size_t i = 0; i < graph->jvm->threads.count; i++) {
        const struct sf_input_thread *thread = &graph->jvm->threads.items[i];
        if (thread->unmounted)
            sf_stored(inspector, sf_array_push(&graph->unmounted, thread->object));
    }
    if (graph->unmounted.count > 0 || inspector->is_collecting)
        return;
    sf_stored(inspector, sf_list_virtual_threads(inspector->vm, &list));
    for (size_t i = 0; i < list.objects.count; i++) {
        uint64_t object = sf_canonical(inspector, list.objects.items[i]);
        if (!sf_index_find(&graph->by_object, object))
            sf_stored(inspector, sf_array_push(&graph->unmounted, object));
    }
    if (list.objects.count > list.limit)
        sf_stored(inspector, sf_input_note(&graph->jvm->input,
                                           "the findings cover only %zu virtual threads: "
                                           "--virtual-threads takes in all",
                                           list.limit));
    free(list.objects.items);
}

void sf_graph_init(struct sf_graph *graph, struct sf_stopped_jvm *jvm,
                   struct sf_inspector *inspector)
{
    *graph = (struct sf_graph){.jvm = jvm, .inspector = inspector, .pool = &jvm->input.pool};
    for (size_t i = 0; i < jvm->threads.count; i++)
        (void)add_party(graph, &jvm->threads.items[i]);
    list_unmounted(graph);
}

void sf_graph_deinit(struct sf_graph *graph)
{
    for (size_t i = 0; i < graph->resources.count; i++)
        free((void *)graph->resources.items[i]->owners.items);
    free((void *)graph->resources.items);
    free((void *)graph->parties.items);
    free(graph->findings.items);
    free(graph->unmounted.items);
    sf_index_deinit(&graph->by_vm_thread);
    sf_index_deinit(&graph->by_object);
    sf_index_deinit(&graph->by_address);
}

struct sf_resource *sf_resource_at(struct sf_graph *graph, uint64_t address,
                                   const struct sf_wait *wait, bool *is_new)
{
    struct sf_resource *resource = sf_index_find(&graph->by_address, address);
    *is_new = false;
    if (resource)
        return resource;
    resource = sf_pool_allocate(graph->pool, 1, sizeof *resource);
    if (!resource || !sf_stored(graph->inspector, sf_array_push(&graph->resources, resource)))
        return NULL;
    *is_new = true;
    resource->wait = *wait;
    resource->index = graph->resources.count - 1;
    sf_index_put(graph, &graph->by_address, address, resource);
    return resource;
}

void sf_resource_add_owner(struct sf_graph *graph, struct sf_resource *resource,
                           struct sf_party *owner)
{
    if (owner)
        sf_stored(graph->inspector, sf_array_push(&resource->owners, owner));
}

static void list_owners(struct sf_graph *graph, struct sf_resource *resource)
{
    size_t count = resource->owners.count;
    if (count > SF_MAX_LISTED_OWNERS)
        count = SF_MAX_LISTED_OWNERS;
    const struct sf_thread_identity **owners =
        (const struct sf_thread_identity **)sf_pool_allocate(graph->pool, count, sizeof(void *));
    for (size_t i = 0; owners && i < count; i++)
        owners[resource->wait.owner_count++] = &resource->owners.items[i]->identity;
    resource->wait.owners = owners;
}

void sf_party_set_wait(struct sf_graph *graph, struct sf_party *party, const struct sf_wait *wait)
{
    party->thread->waiting_for = sf_pool_copy(graph->pool, wait, 1, sizeof *wait);
}

void sf_party_wait_for(struct sf_graph *graph, struct sf_party *party, struct sf_resource *resource,
                       bool has_timeout, bool is_reentry)
{
    if (!party || !resource || party->waits_for)
        return;
    if (resource->first_waiter) {
        resource->last_waiter->next_waiter = party;
    } else {
        resource->first_waiter = party;
        list_owners(graph, resource);
    }
    resource->last_waiter = party;
    party->waits_for = resource;
    struct sf_wait wait = resource->wait;
    wait.has_timeout = has_timeout;
    wait.is_reentry = is_reentry;
    sf_party_set_wait(graph, party, &wait);
}

uint64_t sf_party_futex(const struct sf_graph *graph, const struct sf_party *party)
{
    const struct sf_registers *registers = &party->thread->thread.registers;
    unsigned argument = graph->inspector->layouts.syscall_argument;
    return sf_register_known(registers, argument) &&
                   !sf_code_heap_at(graph->inspector->vm, registers->pc)
               ? registers->value[argument]
               : 0;
}

void sf_party_walk(struct sf_graph *graph, const struct sf_party *party, struct sf_stack *stack)
{
    sf_stored(graph->inspector, sf_input_walk_unmerged(&graph->jvm->input, party->thread, stack));
}

bool sf_stack_has_frame(const struct sf_stack *stack, const char *class_name, const char *name)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct sf_description *names = &stack->frames.items[i].names;
        if (strcmp(names->class_name, class_name) == 0 &&
            strncmp(names->name, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

/* The JDK also writes the class of each lambda. */
static bool is_of_application(const struct sf_stack_frame *frame)
{
    const char *class_name = frame->names.class_name;
    return !sf_is_jdk_class(class_name) && !strstr(class_name, "$$Lambda");
}

/* Of an approximate chain only the compiled method is certain, and not its line. */
void sf_party_locate(struct sf_graph *graph, struct sf_party *party)
{
    if (party->has_location)
        return;
    party->has_location = true;
    struct sf_stack stack = {0};
    sf_party_walk(graph, party, &stack);
    struct sf_stack_frame *best = NULL;
    for (size_t i = 0; i < stack.frames.count && (!best || !is_of_application(best)); i++) {
        struct sf_stack_frame *frame = &stack.frames.items[i];
        bool is_in_doubt =
            frame->frame.kind == SF_FRAME_INLINED && (frame->frame.flags & SF_FRAME_APPROXIMATE);
        if (sf_frame_is_java(&frame->frame) && !is_in_doubt && (!best || is_of_application(frame)))
            best = frame;
    }
    if (best) {
        char text[SF_FRAME_TEXT_SIZE];
        best->frame.bci = SF_NO_BCI;
        if (best->frame.flags & SF_FRAME_APPROXIMATE)
            best->names.line = 0;
        party->identity.at = sf_pool_copy_text(
            graph->pool, sf_frame_text(&best->frame, &best->names, text, sizeof text));
    }
    sf_stack_deinit(&stack);
}

void sf_graph_add_finding(struct sf_graph *graph, enum sf_finding_kind kind,
                          struct sf_party *const *parties, size_t count, size_t located,
                          const char *cause)
{
    struct sf_finding_thread *threads = sf_pool_allocate(graph->pool, count, sizeof *threads);
    if (!threads)
        return;
    for (size_t i = 0; i < count; i++) {
        if (i < located)
            sf_party_locate(graph, parties[i]);
        threads[i] =
            (struct sf_finding_thread){&parties[i]->identity, parties[i]->thread->waiting_for};
    }
    const struct sf_finding finding = {kind, threads, count, count, cause};
    sf_stored(graph->inspector, sf_array_push(&graph->findings, finding));
}
