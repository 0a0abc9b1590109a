#include "walker/image/module_list.h"

#include "walker/core/base/error.h"
#include "walker/image/sort.h"
#include "walker/image/tables.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct tables {
    struct tables *older;
    struct sf_symbol_table functions;
    struct sf_unwind_table unwind;
};

/* Nothing that was once published is freed before the list, since a walk may still be using it. */
struct listed_image {
    struct listed_image *next;
    struct sf_image *image;
    char *path; /* without " (deleted)" */
    uint64_t inode;
    uint64_t base;
    bool loaded;
    bool doubted;
    bool whole;
    struct sf_symbol_table variables;
    struct tables *tables;
};

struct state {
    struct state *older;
    struct sf_modules modules;
    struct sf_module items[];
};

struct sf_module_list {
    struct listed_image *entries;
    struct sf_modules modules;
    _Atomic(struct state *) state;
};

static struct sf_module describe(const struct listed_image *entry)
{
    const struct sf_image_layout *layout = sf_image_layout(entry->image);
    const char *slash = strrchr(entry->path, '/');
    struct sf_module module = {
        .name = slash ? slash + 1 : entry->path,
        .base = entry->base,
        .start = entry->base + layout->start,
        .end = entry->base + layout->end,
        .code_start = entry->base + layout->code_start,
        .code_end = entry->base + layout->code_end,
        .data_start = entry->base + layout->data_start,
        .data_end = entry->base + layout->data_end,
        .variables = entry->variables.symbols.items,
        .variable_count = entry->variables.symbols.count,
    };
    if (entry->tables) {
        module.rows = entry->tables->unwind.rows.items;
        module.row_count = entry->tables->unwind.rows.count;
        module.rules = entry->tables->unwind.rules.items;
        module.rule_count = entry->tables->unwind.rules.count;
        module.functions = entry->tables->functions.symbols.items;
        module.function_count = entry->tables->functions.symbols.count;
    }
    return module;
}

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
    state->modules = (struct sf_modules){state->items, 0, list->modules.address_bits};
    for (const struct listed_image *entry = list->entries; entry; entry = entry->next) {
        if (entry->loaded)
            state->items[state->modules.count++] = describe(entry);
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

static void destroy_tables(struct tables *tables)
{
    while (tables) {
        struct tables *older = tables->older;
        sf_symbol_table_deinit(&tables->functions);
        sf_unwind_table_deinit(&tables->unwind);
        free(tables);
        tables = older;
    }
}

static void destroy_entry(struct listed_image *entry)
{
    destroy_tables(entry->tables);
    sf_symbol_table_deinit(&entry->variables);
    sf_image_destroy(entry->image);
    free(entry->path);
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
           sf_mapping_path_length(mapping->path) == strlen(entry->path) &&
           strncmp(mapping->path, entry->path, strlen(entry->path)) == 0;
}

static bool has_writable_data(const struct listed_image *entry, const struct sf_mappings *mappings)
{
    struct sf_module module = describe(entry);
    const struct sf_mapping *end = mappings->items + mappings->count;
    for (const struct sf_mapping *data = sf_mapping_at(mappings, module.data_start);
         data && data < end && data->start < module.data_end; data++) {
        uint64_t address = data->start > module.data_start ? data->start : module.data_start;
        if (data->writable && maps_file_of(data, entry))
            return data->offset + (address - data->start) ==
                   sf_image_offset(entry->image, address - entry->base);
    }
    return false;
}

/* A file that is merely mapped, as this library maps it, is neither executable nor writable. Under
 * qemu no code is executable either. */
static bool is_loaded(const struct listed_image *entry, const struct sf_mappings *mappings)
{
    struct sf_module module = describe(entry);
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
        const struct sf_image_layout *layout = sf_image_layout(entry->image);
        if (entry->loaded && address - entry->base >= layout->start &&
            address - entry->base < layout->end)
            return entry;
    }
    return NULL;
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
    *entry = (struct listed_image){
        .next = list->entries,
        .image = image,
        .path = strndup(mapping->path, sf_mapping_path_length(mapping->path)),
        .inode = mapping->inode,
        .base = mapping->start - sf_image_layout(image)->start,
    };
    bool filled = entry->path && sf_image_variables(image, &entry->variables);
    entry->loaded = filled && is_loaded(entry, mappings);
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
        bool loaded = entry->loaded && !entry->doubted && is_loaded(entry, mappings);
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

void sf_module_list_doubt(struct sf_module_list *list, uint64_t address)
{
    struct listed_image *entry = entry_at(list, address);
    if (entry)
        entry->doubted = true;
}

static bool convert(struct listed_image *entry, const struct sf_wanted *wanted)
{
    struct tables *tables = calloc(1, sizeof *tables);
    if (!tables || !sf_image_functions(entry->image, wanted, &tables->functions) ||
        !sf_image_unwind_rules(entry->image, wanted, &tables->unwind)) {
        destroy_tables(tables);
        return false;
    }
    tables->older = entry->tables;
    entry->tables = tables;
    entry->whole = wanted->everything;
    if (entry->whole)
        sf_image_release_pages(entry->image);
    return true;
}

static struct sf_wanted narrow(struct sf_wanted wanted, const struct listed_image *entry)
{
    struct sf_module module = describe(entry);
    wanted.base = entry->base;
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
        if (!entry->loaded || entry->whole || (!wanted.everything && wanted.count == 0))
            continue;
        if (!convert(entry, &wanted))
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
    return entry ? entry->image : NULL;
}
