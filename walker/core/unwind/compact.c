/* The layout is that of <mach-o/compact_unwind_encoding.h>: an index of pages, and in each page the
 * functions' encodings. */
#include "walker/core/unwind/compact.h"

#include "walker/core/unwind/cfi.h"
#include "walker/core/unwind/compact_encoding.h"
#include "walker/core/unwind/search.h"

enum {
    REGULAR_PAGE = 2,
    COMPRESSED_PAGE = 3,
};

struct compact_search {
    const struct sf_memory *memory;
    struct sf_range section;
    struct {
        uint32_t version;
        uint32_t common_encodings, common_count;
        uint32_t personalities, personality_count;
        uint32_t index, index_count;
    } header;
    struct sf_table_entry in_index; /* its value is the page's offset, and 0 in the last entry */
    struct {
        uint32_t kind;
        uint16_t entries, count;
    } page;
};

static bool read_at(const struct compact_search *search, uint64_t offset, void *out, size_t size)
{
    return offset + size <= search->section.end - search->section.start &&
           sf_read(search->memory, search->section.start + offset, out, size);
}

static bool read_pair(const struct compact_search *search, uint64_t offset,
                      struct sf_table_entry *entry)
{
    uint32_t words[2];
    if (!read_at(search, offset, words, sizeof words))
        return false;
    *entry = (struct sf_table_entry){words[0], words[1]};
    return true;
}

/* An entry's third word is for exceptions. */
static bool read_index_entry(const void *table, uint64_t number, struct sf_table_entry *entry)
{
    const struct compact_search *search = table;
    return read_pair(search, search->header.index + number * 3 * sizeof(uint32_t), entry);
}

/* The value of a compressed entry is only the number of its encoding. */
static bool read_page_entry(const void *table, uint64_t number, struct sf_table_entry *entry)
{
    const struct compact_search *search = table;
    uint64_t entries = search->in_index.value + search->page.entries;
    uint32_t word;
    if (search->page.kind == REGULAR_PAGE)
        return read_pair(search, entries + number * 2 * sizeof word, entry);
    if (search->page.kind != COMPRESSED_PAGE ||
        !read_at(search, entries + number * sizeof word, &word, sizeof word))
        return false;
    *entry = (struct sf_table_entry){search->in_index.start + (word & 0xffffff), word >> 24};
    return true;
}

/* Encodings are numbered through those that all pages share, and then the page's own. */
static bool read_encoding(const struct compact_search *search, uint64_t number, uint32_t *encoding)
{
    uint64_t list = search->header.common_encodings;
    if (number >= search->header.common_count) {
        struct {
            uint16_t offset, count;
        } own;
        number -= search->header.common_count;
        if (!read_at(search, search->in_index.value + sizeof search->page, &own, sizeof own) ||
            number >= own.count)
            return false;
        list = search->in_index.value + own.offset;
    }
    return read_at(search, list + number * sizeof *encoding, encoding, sizeof *encoding);
}

void sf_compact_row(const struct sf_unwind_tables *tables, const struct sf_memory *memory,
                    uint64_t offset, struct sf_row *row)
{
    struct compact_search search = {.memory = memory, .section = tables->unwind_info};
    struct sf_table_entry function;
    if (!read_at(&search, 0, &search.header, sizeof search.header) || search.header.version != 1 ||
        !sf_search_entries(read_index_entry, &search, search.header.index_count, offset, row,
                           &search.in_index) ||
        search.in_index.value == 0 ||
        !read_at(&search, search.in_index.value, &search.page, sizeof search.page) ||
        !sf_search_entries(read_page_entry, &search, search.page.count, offset, row, &function))
        return;
    uint32_t encoding = (uint32_t)function.value;
    if (search.page.kind == COMPRESSED_PAGE && !read_encoding(&search, function.value, &encoding))
        return;
    struct sf_fde fde;
    if (!sf_compact_is_dwarf(tables->arch, encoding))
        row->rule = sf_compact_rule(tables->arch, memory, function.start, encoding);
    else if (tables->eh_frame &&
             sf_fde_read(memory, false, tables->eh_frame + (encoding & SF_COMPACT_FDE_OFFSET),
                         &fde))
        sf_cfi_row(tables->arch, memory, &fde, offset, row);
}
