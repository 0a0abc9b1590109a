/* Converts DWARF call frame information into rules. */
#include "core/support/map.h"
#include "core/walk/memory.h"
#include "image/expression.h"
#include "image/image_private.h"
#include "image/tables.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct conversion {
    const struct sf_image *image;
    const struct sf_wanted *wanted;
    Dwarf_CFI *cfi;
    struct sf_unwind_table *table;
    struct sf_map rule_by_hash;
};

enum saving {
    SAVING_UNDEFINED,
    SAVING_UNCHANGED,
    SAVING_DESCRIBED,
};

static enum saving locate(Dwarf_Frame *frame, int number, struct sf_expression_site *site,
                          struct sf_location *location)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    *location = (struct sf_location){0};
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return SAVING_DESCRIBED;
    if (count == 0)
        return ops ? SAVING_UNDEFINED : SAVING_UNCHANGED;
    *location = sf_expression_location(site, ops, count);
    return SAVING_DESCRIBED;
}

static struct sf_rule convert_frame(Dwarf_Frame *frame, struct sf_expression_site *site)
{
    const struct sf_arch_info *arch = sf_arch_info(site->arch);
    bool signal = false;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &signal);
    if (signal)
        return (struct sf_rule){.kind = SF_RULE_SIGNAL};

    struct sf_rule rule = {.kind = SF_RULE_CALLER};
    enum saving saving = locate(frame, return_column, site, &rule.return_address);
    if (saving == SAVING_UNDEFINED)
        return (struct sf_rule){.kind = SF_RULE_ROOT};
    if (saving == SAVING_UNCHANGED && (unsigned)return_column < arch->register_count)
        rule.return_address = sf_in_register((unsigned)return_column, 0);

    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) == 0)
        rule.caller_sp = sf_expression_value(site, ops, count);
    if (rule.caller_sp.kind == SF_LOCATION_UNKNOWN || rule.caller_sp.base == SF_BASE_CALLER_SP ||
        rule.return_address.kind == SF_LOCATION_UNKNOWN)
        return (struct sf_rule){.kind = SF_RULE_NONE};

    /* A register that the CFI does not mention is unchanged, though libdw 0.188 calls rbx
     * undefined then. */
    for (unsigned i = 0; i < arch->preserved_count; i++) {
        if (locate(frame, arch->preserved[i], site, &rule.preserved[i]) != SAVING_DESCRIBED)
            rule.preserved[i].kind = SF_LOCATION_SAME;
    }
    return rule;
}

static bool intern(struct conversion *conversion, const struct sf_rule *rule, uint32_t *index)
{
    uint32_t words[sizeof *rule / sizeof(uint32_t)];
    memcpy(words, rule, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < SF_COUNT_OF(words); i++)
        hash = sf_hash_word(hash + words[i]);

    struct sf_unwind_table *table = conversion->table;
    const uint64_t *known = sf_map_find(&conversion->rule_by_hash, hash);
    if (known && memcmp(&table->rules.items[*known], rule, sizeof *rule) == 0) {
        *index = (uint32_t)*known;
        return true;
    }
    *index = (uint32_t)table->rules.count;
    return sf_array_push(&table->rules, *rule) &&
           sf_map_put(&conversion->rule_by_hash, hash, *index);
}

static bool add_row(struct conversion *conversion, uint64_t start, uint64_t end,
                    const struct sf_rule *rule)
{
    struct sf_unwind_row row = {(uint32_t)start, (uint32_t)end, 0};
    if (rule->kind == SF_RULE_NONE)
        return true;
    if (!intern(conversion, rule, &row.rule))
        return false;
    struct sf_unwind_table *table = conversion->table;
    if (table->rows.count > 0) {
        struct sf_unwind_row *last = &table->rows.items[table->rows.count - 1];
        if (last->end == row.start && last->rule == row.rule) {
            last->end = row.end;
            return true;
        }
    }
    return sf_array_push(&table->rows, row);
}

/* Converts from `pc` until the function's CFI ends, and at most to `limit`. */
static bool convert_function(struct conversion *conversion, uint64_t pc, uint64_t limit)
{
    Dwarf_Frame *frame = NULL;
    while (pc < limit && dwarf_cfi_addrframe(conversion->cfi, pc, &frame) == 0) {
        struct sf_expression_site site = {conversion->image->layout.arch, pc, false};
        struct sf_rule rule = convert_frame(frame, &site);
        Dwarf_Addr end = 0;
        dwarf_frame_info(frame, NULL, &end, NULL);
        free(frame);
        if (site.used_pc || end <= pc)
            end = pc + 1;
        if (end > limit)
            end = limit;
        if (!add_row(conversion, pc, end, &rule))
            return false;
        pc = end;
    }
    return true;
}

/* The sorted index of functions in .eh_frame_hdr, in the one encoding that linkers write. */
struct function_index {
    uint64_t address;
    struct sf_bytes entries;
};

struct index_entry {
    int32_t start;
    int32_t description;
};

static struct function_index find_index(const struct sf_image *image)
{
    struct {
        uint8_t version, frame_encoding, count_encoding, entry_encoding;
        int32_t frame;
        uint32_t count;
    } header;
    const Elf64_Phdr *segment = sf_image_segment(image, PT_GNU_EH_FRAME);
    struct sf_bytes bytes =
        segment ? sf_image_bytes_at(image, segment->p_vaddr) : (struct sf_bytes){0};
    if (!segment || !sf_bytes_item(bytes, 0, &header, sizeof header) || header.version != 1 ||
        header.frame_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (bytes.size - sizeof header) / sizeof(struct index_entry))
        return (struct function_index){0};
    return (struct function_index){
        segment->p_vaddr, {bytes.data + sizeof header, header.count * sizeof(struct index_entry)}};
}

static uint64_t function_start(const struct function_index *index, size_t number)
{
    struct index_entry entry;
    return sf_bytes_item(index->entries, number, &entry, sizeof entry)
               ? sf_offset(index->address, entry.start)
               : UINT64_MAX;
}

/* Older C libraries have no CFI for a program's _start. It ends with a call and a hlt. */
static uint64_t bare_entry_size(const struct conversion *conversion)
{
    enum {
        LONGEST = 64,
        CALL_SIZE = 5,
        CALL = 0xe8,
        HLT = 0xf4,
    };
    const struct sf_image *image = conversion->image;
    struct sf_bytes code = sf_image_bytes_at(image, image->entry);
    if (image->layout.arch != SF_ARCH_X86_64 || !sf_image_segment(image, PT_INTERP))
        return 0;
    for (size_t at = CALL_SIZE; at < code.size && at < LONGEST; at++) {
        if (code.data[at] == HLT && code.data[at - CALL_SIZE] == CALL)
            return at + 1;
    }
    return 0;
}

static bool add_bare_entry(struct conversion *conversion)
{
    struct sf_unwind_table *table = conversion->table;
    uint64_t start = conversion->image->entry;
    uint64_t end = start + bare_entry_size(conversion);
    if (end == start || !sf_wanted_includes(conversion->wanted, start, end))
        return true;
    size_t place = 0;
    while (place < table->rows.count && table->rows.items[place].end <= start)
        place++;
    if (place < table->rows.count && table->rows.items[place].start < end)
        return true;

    struct sf_unwind_row row = {(uint32_t)start, (uint32_t)end, 0};
    if (!intern(conversion, &(struct sf_rule){.kind = SF_RULE_ROOT}, &row.rule) ||
        !sf_array_reserve(&table->rows, 1))
        return false;
    struct sf_unwind_row *rows = table->rows.items;
    memmove(rows + place + 1, rows + place, (table->rows.count++ - place) * sizeof row);
    rows[place] = row;
    return true;
}

static bool convert_functions(struct conversion *conversion, const struct function_index *index)
{
    const struct sf_image_layout *layout = &conversion->image->layout;
    uint64_t done = layout->code_start;
    for (size_t i = 0; i < index->entries.size / sizeof(struct index_entry); i++) {
        uint64_t start = function_start(index, i);
        uint64_t limit = function_start(index, i + 1);
        if (limit > layout->code_end)
            limit = layout->code_end;
        if (start < done || start >= limit || !sf_wanted_includes(conversion->wanted, start, limit))
            continue;
        if (limit - start > sf_image_bytes_at(conversion->image, start).size)
            limit = start + sf_image_bytes_at(conversion->image, start).size;
        if (!convert_function(conversion, start, limit))
            return false;
        done = limit;
    }
    return true;
}

bool sf_image_unwind_rules(const struct sf_image *image, const struct sf_wanted *wanted,
                           struct sf_unwind_table *table)
{
    struct function_index index = find_index(image);
    if (index.entries.size == 0 || !sf_arch_info(image->layout.arch))
        return true;
    struct conversion conversion = {image, wanted, dwarf_getcfi_elf(image->elf), table, {0}};
    if (!conversion.cfi)
        return true;
    bool converted = convert_functions(&conversion, &index) && add_bare_entry(&conversion);
    dwarf_cfi_end(conversion.cfi);
    sf_map_deinit(&conversion.rule_by_hash);
    return converted;
}
