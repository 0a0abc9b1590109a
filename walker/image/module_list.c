#include "walker/image/module_list.h"

#include "walker/core/base/error.h"
#include "walker/image/library.h"
#include "walker/image/sort.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Nothing that was once published is freed before the list, since a walk may still be using it. */
struct listed_image {
    struct listed_image *next;
    struct sf_library library; /* its path has no " (deleted)" */
    uint64_t inode;
    bool loaded;
};

struct state {
    struct state *older;
    struct sf_modules modules;
    struct sf_module items[];
};

struct sf_module_list {
    struct listed_image *entries;
    struct sf_modules modules;
    struct sf_memory running; /* unset unless the list follows a target */
    _Atomic(struct state *) state;
};

static int compare_modules(const void *left, const void *right)
{
    return sf_compare_first_words(&((const struct sf_module *)left)->start,
                                  &((const struct sf_module *)right)->start);
}

static bool publish(struct sf_module_list *list)
{
    size_t count = 0;
    for (const struct listed_image *entry = list->entries; entry; entry = entry->next)
        count += entry->loaded;
    struct state *state = malloc(sizeof *state + count * sizeof state->items[0]);
    if (!state)
        return false;
    state->older = atomic_load(&list->state);
    state->modules = list->modules;
    state->modules.items = state->items;
    state->modules.count = 0;
    for (const struct listed_image *entry = list->entries; entry; entry = entry->next) {
        if (entry->loaded)
            state->items[state->modules.count++] = entry->library.module;
    }
    qsort(state->items, count, sizeof state->items[0], compare_modules);
    list->modules = state->modules;
    atomic_store(&list->state, state);
    return true;
}

struct sf_module_list *sf_module_list_create(void)
{
    struct sf_module_list *list = calloc(1, sizeof *list);
    if (list && publish(list))
        return list;
    free(list);
    return NULL;
}

static void destroy_entry(struct listed_image *entry)
{
    sf_library_deinit(&entry->library);
    free(entry);
}

void sf_module_list_destroy(struct sf_module_list *list)
{
    if (!list)
        return;
    while (list->entries) {
        struct listed_image *entry = list->entries;
        list->entries = entry->next;
        destroy_entry(entry);
    }
    for (struct state *state = atomic_load(&list->state); state;) {
        struct state *older = state->older;
        free(state);
        state = older;
    }
    free(list);
}

void sf_module_list_set_address_bits(struct sf_module_list *list, unsigned bits)
{
    list->modules.address_bits = bits;
}

void sf_module_list_follow(struct sf_module_list *list, struct sf_memory memory)
{
    list->running = memory;
    list->modules.slow_read = memory.read;
}

const struct sf_modules *sf_module_list_modules(const struct sf_module_list *list)
{
    return &list->modules;
}

const struct sf_modules *sf_module_list_published(const struct sf_module_list *list)
{
    return &atomic_load(&list->state)->modules;
}

static bool maps_file_of(const struct sf_mapping *mapping, const struct listed_image *entry)
{
    return mapping && mapping->inode == entry->inode &&
           sf_mapping_path_length(mapping->path) == strlen(entry->library.path) &&
           strncmp(mapping->path, entry->library.path, strlen(entry->library.path)) == 0;
}

static bool has_writable_data(const struct listed_image *entry, const struct sf_mappings *mappings)
{
    struct sf_module module = entry->library.module;
    const struct sf_mapping *end = mappings->items + mappings->count;
    for (const struct sf_mapping *data = sf_mapping_at(mappings, module.data_start);
         data && data < end && data->start < module.data_end; data++) {
        uint64_t address = data->start > module.data_start ? data->start : module.data_start;
        if (data->writable && maps_file_of(data, entry))
            return !entry->library.image ||
                   data->offset + (address - data->start) ==
                       sf_image_offset(entry->library.image, address - module.base);
    }
    return false;
}

/* A file that is merely mapped, as this library maps it, is neither executable nor writable. Under
 * qemu no code is executable either. */
static bool is_loaded(const struct listed_image *entry, const struct sf_mappings *mappings)
{
    struct sf_module module = entry->library.module;
    const struct sf_mapping *header = sf_mapping_at(mappings, module.start);
    const struct sf_mapping *code = sf_mapping_at(mappings, module.code_start);
    return maps_file_of(header, entry) && header->start == module.start && header->offset == 0 &&
           module.end > module.start && code &&
           (maps_file_of(code, entry) || code->path[0] == '\0') &&
           (code->executable || has_writable_data(entry, mappings));
}

static bool may_begin_module(const struct sf_mappings *mappings, size_t index)
{
    enum {
        MAPPINGS_OF_A_MODULE = 8
    };
    const struct sf_mapping *first = &mappings->items[index];
    if (first->offset != 0 || (first->path[0] != '/' && strcmp(first->path, "[vdso]") != 0))
        return false;
    for (size_t i = index; i < mappings->count && i < index + MAPPINGS_OF_A_MODULE; i++) {
        const struct sf_mapping *mapping = &mappings->items[i];
        if ((mapping->executable || (mapping->writable && i > index)) &&
            strcmp(mapping->path, first->path) == 0)
            return true;
    }
    return false;
}

static struct listed_image *entry_at(const struct sf_module_list *list, uint64_t address)
{
    for (struct listed_image *entry = list->entries; entry; entry = entry->next) {
        const struct sf_module *module = &entry->library.module;
        if (entry->loaded && address >= module->start && address < module->end)
            return entry;
    }
    return NULL;
}

static bool detach(const struct sf_module_list *list, struct sf_library *library)
{
    library->module.fingerprint = sf_module_fingerprint(&library->module, &list->running);
    return sf_library_cover(library, &(struct sf_wanted){.everything = true}) &&
           sf_library_detach(library, false);
}

/* Takes over `image`. */
static bool add_entry(struct sf_module_list *list, const struct sf_mappings *mappings,
                      const struct sf_mapping *mapping, struct sf_image *image)
{
    struct listed_image *entry = malloc(sizeof *entry);
    if (!entry) {
        sf_image_destroy(image);
        return false;
    }
    *entry = (struct listed_image){.next = list->entries, .inode = mapping->inode};
    bool filled = sf_library_init(&entry->library, image, mapping->path,
                                  sf_mapping_path_length(mapping->path), mapping->start);
    entry->loaded = filled && is_loaded(entry, mappings);
    if (entry->loaded && list->running.read && !mapping->goes_unnamed)
        entry->loaded = filled = detach(list, &entry->library);
    if (entry->loaded)
        list->entries = entry;
    else
        destroy_entry(entry);
    return filled;
}

bool sf_module_list_update(struct sf_module_list *list, const struct sf_mappings *mappings,
                           sf_image_finder *find, void *context, struct sf_error *error)
{
    bool changed = false;
    for (struct listed_image *entry = list->entries; entry; entry = entry->next) {
        /* A file that was rewritten in place has its old path and inode. */
        bool loaded = entry->loaded && is_loaded(entry, mappings) &&
                      sf_module_is_loaded(&entry->library.module, &list->running);
        changed |= loaded != entry->loaded;
        entry->loaded = loaded;
    }
    const struct listed_image *newest = list->entries;
    bool added = true;
    for (size_t i = 0; added && i < mappings->count; i++) {
        const struct sf_mapping *mapping = &mappings->items[i];
        if (!may_begin_module(mappings, i) || entry_at(list, mapping->start))
            continue;
        struct sf_image *image = find(context, mapping);
        added = !image || add_entry(list, mappings, mapping, image);
    }
    changed |= list->entries != newest;
    return ((!changed || publish(list)) && added) || sf_fail_no_memory(error);
}

static struct sf_wanted narrow(struct sf_wanted wanted, const struct listed_image *entry)
{
    struct sf_module module = entry->library.module;
    wanted.base = module.base;
    while (wanted.count > 0 && wanted.addresses[0] < module.code_start) {
        wanted.addresses++;
        wanted.count--;
    }
    while (wanted.count > 0 && wanted.addresses[wanted.count - 1] > module.code_end)
        wanted.count--;
    return wanted;
}

static bool cover(struct sf_module_list *list, struct sf_wanted all, struct sf_error *error)
{
    bool changed = false;
    for (struct listed_image *entry = list->entries; entry; entry = entry->next) {
        struct sf_wanted wanted = narrow(all, entry);
        if (!entry->loaded || entry->library.is_whole || (!wanted.everything && wanted.count == 0))
            continue;
        if (!sf_library_cover(&entry->library, &wanted))
            return sf_fail_no_memory(error);
        changed = true;
    }
    return !changed || publish(list) || sf_fail_no_memory(error);
}

bool sf_module_list_cover_all(struct sf_module_list *list, struct sf_error *error)
{
    return cover(list, (struct sf_wanted){.everything = true}, error);
}

bool sf_module_list_cover(struct sf_module_list *list, uint64_t *addresses, size_t count,
                          struct sf_error *error)
{
    if (count > 0)
        qsort(addresses, count, sizeof *addresses, sf_compare_first_words);
    return cover(list, (struct sf_wanted){.addresses = addresses, .count = count}, error);
}

const struct sf_image *sf_module_list_image(const struct sf_module_list *list, uint64_t address)
{
    const struct listed_image *entry = entry_at(list, address);
    return entry ? entry->library.image : NULL;
}
