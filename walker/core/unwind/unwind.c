#include "walker/core/unwind/unwind.h"

#include "walker/core/unwind/cfi.h"
#include "walker/core/unwind/compact.h"
#include "walker/core/unwind/search.h"

static bool read_shifted(void *context, uint64_t offset, void *out, size_t size)
{
    const struct sf_shifted_memory *shifted = context;
    return shifted->memory && sf_read(shifted->memory, shifted->base + offset, out, size);
}

struct sf_memory sf_shifted_view(struct sf_shifted_memory *shifted)
{
    return (struct sf_memory){read_shifted, shifted};
}

static bool read_stored_row(const void *rows, uint64_t number, struct sf_table_entry *entry)
{
    *entry = (struct sf_table_entry){((const struct sf_unwind_row *)rows)[number].start, number};
    return true;
}

static void search_stored_rows(const struct sf_module *module, uint64_t offset, struct sf_row *row)
{
    struct sf_table_entry entry;
    if (!sf_search_entries(read_stored_row, module->rows, module->row_count, offset, row, &entry))
        return;
    const struct sf_unwind_row *stored = &module->rows[entry.value];
    sf_row_cut(row, offset, stored->end);
    if (offset < stored->end && stored->rule < module->rule_count)
        row->rule = module->rules[stored->rule];
}

struct table_in_memory {
    const struct sf_fde_table *table;
    const struct sf_memory *memory;
};

static bool read_table_entry(const void *table, uint64_t number, struct sf_table_entry *entry)
{
    const struct table_in_memory *place = table;
    return sf_fde_table_entry(place->memory, place->table, number, &entry->start, &entry->value);
}

static void search_eh_frame_hdr(const struct sf_unwind_tables *tables,
                                const struct sf_memory *memory, uint64_t offset, struct sf_row *row)
{
    const struct table_in_memory table = {&tables->eh_frame_hdr, memory};
    struct sf_table_entry entry;
    struct sf_fde fde;
    if (sf_search_entries(read_table_entry, &table, table.table->count, offset, row, &entry) &&
        sf_fde_read(memory, false, entry.value, &fde))
        sf_cfi_row(tables->arch, memory, &fde, offset, row);
}

static bool read_place(const void *places, uint64_t number, struct sf_table_entry *entry)
{
    const struct sf_fde_place *place = (const struct sf_fde_place *)places + number;
    *entry = (struct sf_table_entry){place->start, place->fde};
    return true;
}

static void search_index(enum sf_arch arch, const struct sf_fde_index *index,
                         const struct sf_memory *memory, uint64_t offset, struct sf_row *row)
{
    bool is_debug_frame = index->debug_frame.read;
    const struct sf_memory *section = is_debug_frame ? &index->debug_frame : memory;
    struct sf_table_entry entry;
    struct sf_fde fde;
    if (sf_search_entries(read_place, index->places, index->count, offset, row, &entry) &&
        sf_fde_read(section, is_debug_frame, entry.value, &fde))
        sf_cfi_row(arch, section, &fde, offset, row);
}

struct sf_row sf_module_row(const struct sf_module *module, const struct sf_memory *memory,
                            uint64_t address)
{
    const struct sf_unwind_tables *tables = &module->tables;
    struct sf_shifted_memory loaded = {memory, module->base};
    const struct sf_memory view = tables->file.read ? tables->file : sf_shifted_view(&loaded);
    uint64_t offset = address - module->base;
    if (offset >= UINT32_MAX)
        return (struct sf_row){.start = UINT32_MAX, .end = UINT64_MAX};

    struct sf_row row = {.end = UINT32_MAX};
    search_stored_rows(module, offset, &row);
    if (row.rule.kind == SF_RULE_NONE && tables->unwind_info.end)
        sf_compact_row(tables, &view, offset, &row);
    if (row.rule.kind == SF_RULE_NONE)
        search_eh_frame_hdr(tables, &view, offset, &row);
    for (size_t i = 0; row.rule.kind == SF_RULE_NONE && i < tables->index_count; i++)
        search_index(tables->arch, &tables->indexes[i], &view, offset, &row);
    return row;
}
