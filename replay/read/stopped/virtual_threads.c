#include "replay/read/stopped/virtual_threads.h"

#include "replay/read/stopped/thread_containers.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Constants of java.lang.VirtualThread, whose values change between updates. In any other state, an
 * unmounted thread is RUNNABLE. */
static const struct {
    const char *constant;
    const char *state;
} states[] = {
    {"NEW", "NEW"},         {"TERMINATED", "TERMINATED"},      {"PARKED", "WAITING"},
    {"WAIT", "WAITING"},    {"TIMED_PARKED", "TIMED_WAITING"}, {"TIMED_WAIT", "TIMED_WAITING"},
    {"BLOCKED", "BLOCKED"},
};

_Static_assert(SF_COUNT_OF(states) == SF_VIRTUAL_THREAD_STATES, "one value for each state");

struct thread_with_id {
    uint64_t id;
    uint64_t object;
};

static int32_t constant(const struct sf_virtual_thread_class *type, const char *name,
                        int32_t otherwise)
{
    const struct sf_vm *vm = type->vm;
    uint64_t statics = sf_member_object(vm, type->klass, "Klass::_java_mirror");
    uint32_t offset = sf_class_field(vm, type->klass, name);
    int32_t value = 0;
    return offset && sf_read_i32(&vm->memory, statics + offset, &value) ? value : otherwise;
}

struct sf_virtual_thread_class sf_virtual_thread_class_of(const struct sf_vm *vm, uint64_t object)
{
    struct sf_virtual_thread_class type = {.vm = vm};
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

static const char *state_of(const struct sf_virtual_thread_class *type, uint64_t object)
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

struct sf_input_thread sf_unmounted_thread(struct sf_stopped_jvm *jvm,
                                           const struct sf_virtual_thread_class *type,
                                           struct sf_thread_objects *objects, uint64_t object)
{
    char name[SF_THREAD_NAME_SIZE];
    char label[32];
    sf_thread_object_name(objects, object, name);
    snprintf(label, sizeof label, "#%" PRIu64, sf_thread_object_id(objects, object));
    return (struct sf_input_thread){
        .object = object,
        .continuation = sf_field_object(type->vm, object, type->continuation),
        .name = sf_stopped_jvm_copy_text(jvm, name),
        .label = sf_stopped_jvm_copy_text(jvm, label),
        .state = state_of(type, object),
        .unmounted = true,
    };
}

static bool add_if_unmounted(struct sf_stopped_jvm *jvm, const struct sf_virtual_thread_class *type,
                             struct sf_thread_objects *objects, uint64_t object)
{
    const char *state = state_of(type, object);
    if (!state || strcmp(state, "NEW") == 0 || strcmp(state, "TERMINATED") == 0 ||
        sf_field_object(type->vm, object, type->carrier))
        return true;
    const struct sf_input_thread thread = sf_unmounted_thread(jvm, type, objects, object);
    return sf_array_push(&jvm->threads, thread) && !jvm->out_of_memory;
}

static bool add_in_order(struct sf_stopped_jvm *jvm, const uint64_t *found, size_t count)
{
    struct sf_thread_objects objects = {.vm = sf_walker_vm(jvm->input.walker)};
    struct sf_virtual_thread_class type = sf_virtual_thread_class_of(objects.vm, found[0]);
    struct thread_with_id *order = calloc(count, sizeof *order);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct thread_with_id){sf_thread_object_id(&objects, found[i]), found[i]};
    qsort(order, count, sizeof *order, sf_compare_first_words);
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_if_unmounted(jvm, &type, &objects, order[i].object);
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
