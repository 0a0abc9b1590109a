#include "replay/read/stopped/thread_containers.h"

#include "replay/read/stopped/thread_objects.h"
#include "walker/api/hotspot.h"

#include <stdlib.h>

#define MAX_CLASSES (1 << 22)
#define MAX_REFERENCES (1 << 28)

#define CONTAINERS "jdk/internal/vm/ThreadContainers"
#define MAP "java/util/concurrent/ConcurrentHashMap"

struct java_field {
    const char *holder;
    const char *name;
};

static const struct java_field roots[] = {
    {CONTAINERS, "CONTAINER_REGISTRY"},
    {CONTAINERS "$RootContainer$TrackingRootContainer", "VTHREADS"},
};

/* The only references that are followed, from those roots and from each platform thread. */
static const struct java_field links[] = {
    {"java/lang/ref/Reference", "referent"},
    {"java/util/concurrent/ThreadPerTaskExecutor", "threads"},
    {"jdk/internal/vm/SharedThreadContainer", "virtualThreads"},
    {"java/lang/Thread", "headStackableScopes"},
    {"jdk/internal/vm/StackableScope", "previous"},
    {"jdk/internal/misc/ThreadFlock$ThreadContainerImpl", "flock"},
    {"jdk/internal/misc/ThreadFlock", "threads"},
    {MAP "$CollectionView", "map"},
    {MAP, "table"},
    {MAP, "nextTable"},
    {MAP "$Node", "key"},
    {MAP "$Node", "next"},
    {MAP "$TreeBin", "first"},
};

/* For one Klass: the offsets of the links that its instances have. */
struct class_links {
    uint32_t offsets[SF_COUNT_OF(links)]; /* 0 for a link that the class lacks */
    bool is_table;
    bool is_virtual_thread;
};

struct container_search {
    const struct sf_vm *vm;
    struct sf_virtual_thread_list *list;
    SF_ARRAY(uint64_t) pending;
    struct sf_map seen;
    SF_ARRAY(struct class_links) classes;
    struct sf_map index_by_klass;
    size_t references;
};

static bool enqueue(struct container_search *search, uint64_t object)
{
    return !object || sf_map_find(&search->seen, object) ||
           (sf_map_put(&search->seen, object, 0) && sf_array_push(&search->pending, object));
}

static bool follow(struct container_search *search, uint64_t address)
{
    uint64_t object = 0;
    if (++search->references <= MAX_REFERENCES && sf_heap_reference(search->vm, address, &object))
        return enqueue(search, object);
    search->list->some_unreadable = true;
    return true;
}

/* A damaged length may be huge, so the first slot that cannot be read ends the table. */
static bool follow_table(struct container_search *search, struct sf_range table)
{
    size_t step = search->vm->heap.has_narrow_oops ? sizeof(uint32_t) : sizeof(uint64_t);
    for (uint64_t at = table.start, slot; at < table.end; at += step) {
        if (search->references > MAX_REFERENCES || !sf_read(&search->vm->memory, at, &slot, step)) {
            search->list->some_unreadable = true;
            break;
        }
        if (!follow(search, at))
            return false;
    }
    return true;
}

/* NULL if memory ran out. */
static const struct class_links *links_of_class(struct container_search *search, uint64_t klass)
{
    const struct sf_vm *vm = search->vm;
    const uint64_t *index = sf_map_find(&search->index_by_klass, klass);
    if (index)
        return &search->classes.items[*index];
    struct class_links class_links = {
        .is_table = sf_class_ancestor(vm, klass, "[L" MAP "$Node;") != 0,
        .is_virtual_thread = sf_class_ancestor(vm, klass, "java/lang/VirtualThread") != 0,
    };
    for (size_t i = 0; i < SF_COUNT_OF(links); i++)
        class_links.offsets[i] =
            sf_class_field(vm, sf_class_ancestor(vm, klass, links[i].holder), links[i].name);
    if (!sf_map_put(&search->index_by_klass, klass, search->classes.count) ||
        !sf_array_push(&search->classes, class_links))
        return NULL;
    return &search->classes.items[search->classes.count - 1];
}

static bool visit(struct container_search *search, uint64_t object)
{
    uint64_t klass = 0;
    if (!sf_object_class(search->vm, object, &klass)) {
        search->list->some_unreadable = true;
        return true;
    }
    const struct class_links *class_links = links_of_class(search, klass);
    bool visited = class_links && (!class_links->is_virtual_thread ||
                                   sf_array_push(&search->list->objects, object));
    for (size_t i = 0; visited && i < SF_COUNT_OF(links); i++)
        visited = !class_links->offsets[i] || follow(search, object + class_links->offsets[i]);

    struct sf_range table;
    if (!visited || !class_links->is_table || !sf_array_elements(search->vm, object, &table))
        return visited;
    return follow_table(search, table);
}

static uint64_t member_word(const struct sf_vm *vm, uint64_t owner, const char *member)
{
    const struct sf_vm_entry *entry = sf_vm_table_find(&vm->tables.fields, member);
    uint64_t word = 0;
    return entry && sf_read_word(&vm->memory, owner + entry->value, &word) ? word : 0;
}

static bool follow_static_roots(struct container_search *search, uint64_t klass)
{
    const struct sf_vm *vm = search->vm;
    uint64_t name = 0;
    if (!sf_vm_read(vm, SF_KLASS_NAME, klass, &name))
        return true;
    search->list->some_untracked |=
        sf_symbol_equals(vm, name, CONTAINERS "$RootContainer$CountingRootContainer") &&
        sf_field_object(vm, sf_member_object(vm, klass, "Klass::_java_mirror"),
                        sf_class_field(vm, klass, "VTHREAD_COUNT"));
    for (size_t i = 0; i < SF_COUNT_OF(roots); i++) {
        if (!sf_symbol_equals(vm, name, roots[i].holder))
            continue;
        uint64_t statics = sf_member_object(vm, klass, "Klass::_java_mirror");
        uint32_t offset = sf_class_field(vm, klass, roots[i].name);
        if (statics && offset)
            return follow(search, statics + offset);
        search->list->some_unreadable = true;
    }
    return true;
}

/* A damaged list may run in a cycle. That comes back to the mark, which moves ever more rarely. */
struct list_guard {
    size_t count;
    uint64_t mark;
};

static bool goes_on(struct list_guard *guard, uint64_t item)
{
    if (!item || guard->count == MAX_CLASSES)
        return false;
    guard->count = item == guard->mark ? MAX_CLASSES : guard->count + 1;
    if ((guard->count & (guard->count - 1)) == 0)
        guard->mark = item;
    return guard->count < MAX_CLASSES;
}

static bool follow_all_static_roots(struct container_search *search)
{
    const struct sf_vm *vm = search->vm;
    struct list_guard guard = {0};
    for (uint64_t loader = member_word(vm, 0, "ClassLoaderDataGraph::_head");
         goes_on(&guard, loader); loader = member_word(vm, loader, "ClassLoaderData::_next")) {
        for (uint64_t klass = member_word(vm, loader, "ClassLoaderData::_klasses");
             goes_on(&guard, klass); klass = member_word(vm, klass, "Klass::_next_link")) {
            if (!follow_static_roots(search, klass))
                return false;
        }
    }
    search->list->some_unreadable |= guard.count == MAX_CLASSES;
    return true;
}

bool sf_list_virtual_threads(const struct sf_vm *vm, struct sf_virtual_thread_list *list)
{
    if (!sf_vm_table_find(&vm->tables.fields, "JavaThread::_vthread"))
        return true;
    struct container_search search = {.vm = vm, .list = list};
    struct sf_thread_cursor cursor = {0};
    struct sf_java_thread thread;
    bool listed = follow_all_static_roots(&search);
    while (listed && sf_java_thread_next(vm, &cursor, &thread))
        listed = enqueue(&search, sf_member_object(vm, thread.address, "JavaThread::_threadObj"));
    while (listed && search.pending.count > 0 &&
           (!list->limit || list->objects.count <= list->limit))
        listed = visit(&search, search.pending.items[--search.pending.count]);
    free(search.pending.items);
    free(search.classes.items);
    sf_map_deinit(&search.seen);
    sf_map_deinit(&search.index_by_klass);
    return listed;
}
