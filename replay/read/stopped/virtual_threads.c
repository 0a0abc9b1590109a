#include "replay/read/stopped/virtual_threads.h"

#include "replay/read/stopped/thread_containers.h"
#include "replay/read/stopped/thread_objects.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Constants of java.lang.VirtualThread, whose values change between updates. In any other state, an
 * unmounted thread is RUNNABLE. */
static const struct {
    const char *constant;
    const char *state; /* NULL if the thread is not alive */
} states[] = {
    {"NEW", NULL},
    {"TERMINATED", NULL},
    {"PARKED", "WAITING"},
    {"WAIT", "WAITING"},
    {"TIMED_PARKED", "TIMED_WAITING"},
    {"TIMED_WAIT", "TIMED_WAITING"},
    {"BLOCKED", "BLOCKED"},
};

struct virtual_thread_class {
    const struct sf_vm *vm;
    uint64_t klass;
    uint32_t state, carrier, continuation;
    int32_t state_values[SF_COUNT_OF(states)]; /* -1 where there is no such constant */
    int32_t suspended_bit;
};

struct thread_with_id {
    uint64_t id;
    uint64_t object;
};

static int32_t constant(const struct virtual_thread_class *type, const char *name,
                        int32_t otherwise)
{
    const struct sf_vm *vm = type->vm;
    uint64_t statics = sf_member_object(vm, type->klass, "Klass::_java_mirror");
    uint32_t offset = sf_class_field(vm, type->klass, name);
    int32_t value = 0;
    return offset && sf_read_i32(&vm->memory, statics + offset, &value) ? value : otherwise;
}

static struct virtual_thread_class read_class(const struct sf_vm *vm, uint64_t object)
{
    struct virtual_thread_class type = {.vm = vm};
    if (!sf_object_class(vm, object, &type.klass))
        type.klass = 0;
    for (size_t i = 0; i < SF_COUNT_OF(states); i++)
        type.state_values[i] = constant(&type, states[i].constant, -1);
    type.suspended_bit = constant(&type, "SUSPENDED", 0);
    type.state = sf_class_field(vm, type.klass, "state");
    type.carrier = sf_class_field(vm, type.klass, "carrierThread");
    type.continuation = sf_class_field(vm, type.klass, "cont");
    return type;
}

static const char *state_of(const struct virtual_thread_class *type, uint64_t object)
{
    int32_t value = 0;
    if (!sf_read_i32(&type->vm->memory, object + type->state, &value))
        return NULL;
    for (size_t i = 0; i < SF_COUNT_OF(states); i++) {
        if (type->state_values[i] == (value & ~type->suspended_bit))
            return states[i].state;
    }
    return "RUNNABLE";
}

static bool add_if_unmounted(struct sf_stopped_jvm *jvm, const struct virtual_thread_class *type,
                             struct sf_thread_objects *objects, struct thread_with_id found)
{
    const char *state = state_of(type, found.object);
    if (!state || sf_field_object(type->vm, found.object, type->carrier))
        return true;
    char name[SF_THREAD_NAME_SIZE];
    char label[32];
    sf_thread_object_name(objects, found.object, name);
    snprintf(label, sizeof label, "#%" PRIu64, found.id);
    struct sf_input_thread thread = {
        .continuation = sf_field_object(type->vm, found.object, type->continuation),
        .name = sf_stopped_jvm_copy_text(jvm, name),
        .label = sf_stopped_jvm_copy_text(jvm, label),
        .state = state,
        .unmounted = true,
    };
    return sf_array_push(&jvm->threads, thread) && !jvm->out_of_memory;
}

static bool add_in_order(struct sf_stopped_jvm *jvm, const uint64_t *found, size_t count)
{
    struct sf_thread_objects objects = {.vm = sf_walker_vm(jvm->input.walker)};
    struct virtual_thread_class type = read_class(objects.vm, found[0]);
    struct thread_with_id *order = calloc(count, sizeof *order);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct thread_with_id){sf_thread_object_id(&objects, found[i]), found[i]};
    qsort(order, count, sizeof *order, sf_compare_first_words);
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_if_unmounted(jvm, &type, &objects, order[i]);
    free(order);
    return added;
}

bool sf_add_virtual_threads(struct sf_stopped_jvm *jvm)
{
    struct sf_input *input = &jvm->input;
    struct sf_virtual_thread_list list = {0};
    bool added =
        sf_list_virtual_threads(sf_walker_vm(input->walker), &list) &&
        (list.objects.count == 0 || add_in_order(jvm, list.objects.items, list.objects.count));
    free(list.objects.items);
    if (added && list.some_unreadable)
        added = sf_input_note(input, "virtual threads may be missing: part of the Java heap is "
                                     "absent, or is being moved by the collector");
    if (added && list.some_untracked)
        added = sf_input_note(input, "virtual threads that belong to no executor are missing: the "
                                     "JVM runs with -Djdk.trackAllThreads=false");
    return added;
}
