#include "stopped/virtual_threads.h"

#include "core/hotspot/heap.h"
#include "core/hotspot/method.h"
#include "stopped/thread_objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_CLASSES (1 << 22)
#define PIECE_WORDS (1 << 15)
#define FORWARDED 3 /* the low bits of a mark word */

/* The constants of java.lang.VirtualThread that an unmounted thread's state can have. Their values
 * change between updates, and not every release has them all. */
static const struct {
    const char *constant;
    const char *state;
} states[] = {
    {"STARTED", "RUNNABLE"},  {"RUNNABLE", "RUNNABLE"},          {"YIELDED", "RUNNABLE"},
    {"UNPARKED", "RUNNABLE"}, {"UNBLOCKED", "RUNNABLE"},         {"YIELDING", "RUNNABLE"},
    {"PARKING", "RUNNABLE"},  {"TIMED_PARKING", "RUNNABLE"},     {"PARKED", "WAITING"},
    {"WAIT", "WAITING"},      {"WAITING", "RUNNABLE"},           {"TIMED_WAITING", "RUNNABLE"},
    {"BLOCKED", "BLOCKED"},   {"TIMED_PARKED", "TIMED_WAITING"}, {"TIMED_WAIT", "TIMED_WAITING"},
    {"BLOCKING", "BLOCKED"},
};

struct found {
    uint64_t id;
    uint64_t object;
    const char *state;
};

struct search {
    const struct sf_vm *vm;
    const struct sf_memory *uncached;
    struct sf_thread_objects objects;
    uint64_t klass;
    uint32_t state, carrier, continuation, task;
    int32_t state_values[SF_COUNT_OF(states)]; /* -1 where there is no such constant */
    int32_t suspended_bit;

    /* A VirtualThread has (word >> shift & mask) == pattern at this word of its header. */
    unsigned header_word, shift;
    uint64_t mask, pattern;

    SF_ARRAY(struct found) found;
    size_t unreadable;
    uint64_t piece[PIECE_WORDS];
};

static uint64_t member_word(const struct sf_vm *vm, uint64_t owner, const char *member)
{
    const struct sf_vm_entry *entry = sf_vm_table_find(&vm->tables.fields, member);
    uint64_t word = 0;
    return entry && sf_read_word(&vm->memory, owner + entry->value, &word) ? word : 0;
}

static uint64_t find_class(const struct sf_vm *vm, const char *name)
{
    size_t budget = MAX_CLASSES;
    for (uint64_t loader = member_word(vm, 0, "ClassLoaderDataGraph::_head"); loader && --budget;
         loader = member_word(vm, loader, "ClassLoaderData::_next")) {
        for (uint64_t klass = member_word(vm, loader, "ClassLoaderData::_klasses");
             klass && budget > 1; klass = member_word(vm, klass, "Klass::_next_link"), budget--) {
            uint64_t symbol = 0;
            if (sf_vm_read(vm, SF_KLASS_NAME, klass, &symbol) && sf_symbol_equals(vm, symbol, name))
                return klass;
        }
    }
    return 0;
}

static int32_t static_int(const struct search *search, uint64_t mirror, const char *name,
                          int32_t otherwise)
{
    uint32_t offset = sf_class_field(search->vm, search->klass, name);
    int32_t value = 0;
    return offset && sf_read_i32(&search->vm->memory, mirror + offset, &value) ? value : otherwise;
}

static bool learn_header(struct search *search)
{
    const struct sf_vm *vm = search->vm;
    uint64_t base = 0;
    uint64_t shift = 0;
    if (vm->heap.has_narrow_classes &&
        (!sf_vm_read(vm, SF_NARROW_KLASS_BASE, 0, &base) ||
         !sf_vm_read(vm, SF_NARROW_KLASS_SHIFT, 0, &shift) || shift >= 32))
        return false;
    search->pattern = (search->klass - base) >> shift;
    search->mask = vm->heap.has_narrow_classes ? UINT32_MAX : UINT64_MAX;
    search->header_word = !vm->heap.has_compact_headers;
    search->shift = vm->heap.has_compact_headers ? vm->facts.compact_class_shift : 0;
    return true;
}

static bool learn_class(struct search *search)
{
    const struct sf_vm *vm = search->vm;
    uint64_t mirror = sf_member_object(vm, search->klass, "Klass::_java_mirror");
    for (size_t i = 0; i < SF_COUNT_OF(states); i++)
        search->state_values[i] = static_int(search, mirror, states[i].constant, -1);
    search->suspended_bit = static_int(search, mirror, "SUSPENDED", 0);
    search->state = sf_class_field(vm, search->klass, "state");
    search->carrier = sf_class_field(vm, search->klass, "carrierThread");
    search->continuation = sf_class_field(vm, search->klass, "cont");
    search->task = sf_class_field(vm, search->klass, "runContinuation");
    return mirror && search->state && search->carrier && search->continuation && search->task &&
           learn_header(search);
}

static const char *state_of(const struct search *search, uint64_t object)
{
    int32_t value = 0;
    if (!sf_read_i32(&search->vm->memory, object + search->state, &value) || value <= 0)
        return NULL;
    for (size_t i = 0; i < SF_COUNT_OF(states); i++) {
        if (search->state_values[i] == (value & ~search->suspended_bit))
            return states[i].state;
    }
    return NULL;
}

/* The heap also holds old copies of objects that have moved. The thread's task, which is the lambda
 * this::runContinuation, points back at the one in use. */
static bool is_current_copy(struct search *search, uint64_t object)
{
    const struct sf_vm *vm = search->vm;
    uint64_t mark = 0;
    uint64_t task = 0;
    uint64_t klass = 0;
    if (!sf_read_word(&vm->memory, object, &mark) || (mark & FORWARDED) == FORWARDED)
        return false;
    if (!sf_heap_reference(vm, object + search->task, &task)) {
        search->unreadable++;
        return false;
    }
    return task && sf_object_class(vm, task, &klass) &&
           sf_field_object(vm, task, sf_class_field(vm, klass, "arg$1")) == object;
}

static bool consider(struct search *search, uint64_t object)
{
    struct found found = {.object = object, .state = state_of(search, object)};
    if (!found.state || sf_field_object(search->vm, object, search->carrier) ||
        !is_current_copy(search, object))
        return true;
    found.id = sf_thread_object_id(&search->objects, object);
    return sf_array_push(&search->found, found);
}

static bool search_range(struct search *search, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end;) {
        size_t size = end - at < sizeof search->piece ? end - at : sizeof search->piece;
        size_t got = sf_read_some(search->uncached, at, search->piece, size);
        for (size_t i = 0; i < got / SF_WORD_SIZE; i++) {
            if ((search->piece[i] >> search->shift & search->mask) == search->pattern &&
                !consider(search, at + (i - search->header_word) * SF_WORD_SIZE))
                return false;
        }
        at = got == size ? at + size : end;
    }
    return true;
}

/* Everything, for a collector that does not say. */
static struct sf_range heap_range(const struct sf_vm *vm)
{
    const struct sf_vm_entry *reserved =
        sf_vm_table_find(&vm->tables.fields, "CollectedHeap::_reserved");
    uint64_t region =
        reserved ? member_word(vm, 0, "Universe::_collectedHeap") + reserved->value : 0;
    uint64_t start = member_word(vm, region, "MemRegion::_start");
    uint64_t words = member_word(vm, region, "MemRegion::_word_size");
    return (struct sf_range){start, words ? start + words * SF_WORD_SIZE : UINT64_MAX};
}

static bool search_heap(struct search *search, const struct sf_mappings *areas)
{
    struct sf_range heap = heap_range(search->vm);
    for (size_t i = 0; i < areas->count; i++) {
        const struct sf_mapping *area = &areas->items[i];
        if (area->writable &&
            !search_range(search, area->start > heap.start ? area->start : heap.start,
                          area->end < heap.end ? area->end : heap.end))
            return false;
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = ((const struct found *)left)->id;
    uint64_t b = ((const struct found *)right)->id;
    return (a > b) - (a < b);
}

static bool add_found(struct search *search, struct sf_stopped_jvm *jvm)
{
    if (search->found.count > 0)
        qsort(search->found.items, search->found.count, sizeof *search->found.items, compare_ids);
    for (size_t i = 0; i < search->found.count; i++) {
        const struct found *found = &search->found.items[i];
        char name[SF_THREAD_NAME_SIZE];
        char label[32];
        sf_thread_object_name(&search->objects, found->object, name);
        snprintf(label, sizeof label, "#%" PRIu64, found->id);
        struct sf_input_thread thread = {
            .continuation = sf_field_object(search->vm, found->object, search->continuation),
            .name = sf_stopped_jvm_keep(jvm, name),
            .label = sf_stopped_jvm_keep(jvm, label),
            .state = found->state,
            .unmounted = true,
        };
        if (!sf_array_push(&jvm->threads, thread))
            return false;
    }
    return !jvm->out_of_memory &&
           (search->unreadable == 0 ||
            sf_input_note(
                &jvm->input,
                "up to %zu virtual threads are left out: the collector may have moved them",
                search->unreadable));
}

bool sf_add_virtual_threads(struct sf_stopped_jvm *jvm, const struct sf_mappings *areas,
                            const struct sf_memory *uncached)
{
    const struct sf_vm *vm = sf_walker_vm(jvm->input.walker);
    uint64_t klass = jvm->input.native_only ? 0 : find_class(vm, "java/lang/VirtualThread");
    if (!klass)
        return true;
    struct search *search = calloc(1, sizeof *search);
    if (!search)
        return false;
    search->vm = search->objects.vm = vm;
    search->uncached = uncached;
    search->klass = klass;
    bool added = learn_class(search)
                     ? search_heap(search, areas) && add_found(search, jvm)
                     : sf_input_note(&jvm->input, "unmounted virtual threads are left out: "
                                                  "java.lang.VirtualThread cannot be read");
    free(search->found.items);
    free(search);
    return added;
}
