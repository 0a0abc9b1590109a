/* Converts __unwind_info, and the DWARF that it falls back on, into rules. */
#include "walker/image/cfi.h"
#include "walker/image/compact_encoding.h"
#include "walker/image/image_private.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGULAR_PAGE = 2,
    COMPRESSED_PAGE = 3,
};

/* An encoding holds from its start to that of the next entry. */
struct compact_entry {
    uint32_t start;
    uint32_t encoding;
};

struct compact_conversion {
    const struct sf_image *image;
    struct sf_bytes section;
    SF_ARRAY(struct compact_entry) entries;
    struct sf_symbol_table functions;
    struct sf_unwind_builder builder;
    unsigned char *wrapper;
    Elf *elf;
    Dwarf_CFI *cfi;
};

/* 0 past the section's end. */
static uint32_t word_at(const struct compact_conversion *conversion, uint64_t offset,
                        uint64_t index)
{
    uint32_t word = 0;
    offset += index * sizeof word;
    if (offset + sizeof word <= conversion->section.size)
        memcpy(&word, conversion->section.data + offset, sizeof word);
    return word;
}

static struct compact_entry compressed_entry(const struct compact_conversion *conversion,
                                             uint32_t page, uint32_t first_start, uint32_t word)
{
    uint32_t number = word >> 24;
    uint32_t common_count = word_at(conversion, 0, 2);
    uint64_t own = (uint64_t)page + (word_at(conversion, page, 2) & UINT16_MAX);
    return (struct compact_entry){first_start + (word & 0xffffff),
                                  number < common_count
                                      ? word_at(conversion, word_at(conversion, 0, 1), number)
                                      : word_at(conversion, own, number - common_count)};
}

/* An entry that is out of order replaces the one before it, or is left out. */
static bool add_entry(struct compact_conversion *conversion, struct compact_entry entry)
{
    size_t count = conversion->entries.count;
    if (count > 0 && entry.start < conversion->entries.items[count - 1].start)
        return true;
    conversion->entries.count -=
        count > 0 && entry.start == conversion->entries.items[count - 1].start;
    return sf_array_push(&conversion->entries, entry);
}

static bool add_page(struct compact_conversion *conversion, uint32_t page, uint32_t first_start,
                     size_t *budget)
{
    uint32_t kind = word_at(conversion, page, 0);
    uint64_t entries = (uint64_t)page + (word_at(conversion, page, 1) & UINT16_MAX);
    uint32_t count = word_at(conversion, page, 1) >> 16;
    if (page == 0 || (kind != REGULAR_PAGE && kind != COMPRESSED_PAGE) || count > *budget)
        return add_entry(conversion, (struct compact_entry){first_start, 0});
    *budget -= count;
    for (uint64_t i = 0; i < count; i++) {
        struct compact_entry entry =
            kind == REGULAR_PAGE
                ? (struct compact_entry){word_at(conversion, entries, 2 * i),
                                         word_at(conversion, entries, 2 * i + 1)}
                : compressed_entry(conversion, page, first_start, word_at(conversion, entries, i));
        if (!add_entry(conversion, entry))
            return false;
    }
    return true;
}

/* The header's words: version, common encodings and their count, personalities and their count,
 * the index and its count. The index has three words for each page, and ends with one for none. */
static bool read_entries(struct compact_conversion *conversion)
{
    size_t budget = conversion->section.size / sizeof(uint32_t);
    uint32_t index = word_at(conversion, 0, 5);
    uint32_t count = word_at(conversion, 0, 6);
    if (word_at(conversion, 0, 0) != 1 || count > budget)
        return true;
    for (uint64_t i = 0; i < count; i++) {
        if (!add_page(conversion, word_at(conversion, index, 3 * i + 1),
                      word_at(conversion, index, 3 * i), &budget))
            return false;
    }
    return true;
}

/* libdw reads CFI only from ELF, so __eh_frame becomes the one section of a small ELF file. */
static bool open_dwarf(struct compact_conversion *conversion)
{
    const struct sf_macho *macho = conversion->image->macho;
    struct wrapper {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } wrapper = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine =
                       conversion->image->layout.arch == SF_ARCH_X86_64 ? EM_X86_64 : EM_AARCH64,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct wrapper, sections),
                   .e_ehsize = sizeof wrapper.header,
                   .e_shentsize = sizeof wrapper.sections[0],
                   .e_shnum = SF_COUNT_OF(wrapper.sections),
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct wrapper, names),
                        .sh_size = sizeof wrapper.names},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_addr = macho->dwarf_unwind.address,
                        .sh_offset = sizeof wrapper,
                        .sh_size = macho->dwarf_unwind.size},
        .names = "\0.eh_frame",
    };
    unsigned char *frames = NULL;
    bool copied = sf_macho_copy(macho, macho->dwarf_unwind, &frames);
    size_t size = sizeof wrapper + macho->dwarf_unwind.size;
    if (!frames)
        return copied;
    conversion->wrapper = malloc(size);
    if (conversion->wrapper) {
        memcpy(mempcpy(conversion->wrapper, &wrapper, sizeof wrapper), frames,
               macho->dwarf_unwind.size);
        conversion->elf = elf_memory((char *)conversion->wrapper, size);
        conversion->cfi = dwarf_getcfi_elf(conversion->elf);
    }
    free(frames);
    return conversion->wrapper != NULL;
}

/* The tables do not mark these. _sigtramp's rule leads to the saved registers: on x86-64 through
 * the ucontext_t in rbx, and on AArch64 past the siginfo_t and ucontext_t above its frame. */
static struct sf_rule rule_by_name(const struct sf_image *image, const char *name)
{
    enum {
        CONTEXT_POINTER = 48,
        EXCEPTION_STATE_SIZE = 16,
        ARM64_CONTEXT = 16 + 104 + 56,
    };
    struct sf_rule rule = {0};
    if (strcmp(name, "thread_start") == 0 || strcmp(name, "start_wqthread") == 0 ||
        strcmp(name, "start") == 0)
        rule.kind = image->macho->is_system ? SF_RULE_ROOT : SF_RULE_NONE;
    if (strcmp(name, "_sigtramp") != 0)
        return rule;
    rule.kind = SF_RULE_SIGNAL;
    rule.caller_sp = sf_in_register(SF_X29, ARM64_CONTEXT + EXCEPTION_STATE_SIZE);
    if (image->layout.arch == SF_ARCH_X86_64) {
        rule.caller_sp = sf_in_slot(SF_RBX, CONTEXT_POINTER);
        rule.caller_sp.addend = EXCEPTION_STATE_SIZE;
    }
    return rule;
}

static bool convert_piece(struct compact_conversion *conversion, const struct compact_entry *entry,
                          uint64_t start, uint64_t end)
{
    enum sf_arch arch = conversion->image->layout.arch;
    if (sf_compact_is_dwarf(arch, entry->encoding))
        return !conversion->cfi ||
               sf_convert_cfi(conversion->cfi, arch, start, end, &conversion->builder);
    struct sf_rule rule = sf_compact_rule(conversion->image, entry->start, entry->encoding);
    return sf_unwind_add(&conversion->builder, start, end, &rule);
}

/* Neighbouring functions may share an entry, and one function may have several. */
static bool convert_functions(struct compact_conversion *conversion)
{
    const struct compact_entry *entries = conversion->entries.items;
    size_t first = 0;
    bool converted = true;
    for (size_t i = 0; converted && i < conversion->functions.symbols.count; i++) {
        const struct sf_symbol *function = &conversion->functions.symbols.items[i];
        uint32_t end = function->start + function->size;
        struct sf_rule named = rule_by_name(conversion->image, function->name);
        converted = sf_unwind_add(&conversion->builder, function->start, end, &named);
        while (first + 1 < conversion->entries.count && entries[first + 1].start <= function->start)
            first++;
        for (size_t at = first;
             converted && at + 1 < conversion->entries.count && entries[at].start < end; at++)
            converted = convert_piece(conversion, &entries[at],
                                      entries[at].start > function->start ? entries[at].start
                                                                          : function->start,
                                      entries[at + 1].start < end ? entries[at + 1].start : end);
    }
    return converted;
}

bool sf_macho_unwind_rules(const struct sf_image *image, const struct sf_wanted *wanted,
                           struct sf_unwind_table *table)
{
    const struct sf_macho *macho = image->macho;
    struct compact_conversion conversion = {.image = image, .builder.table = table};
    unsigned char *section = NULL;
    bool converted = sf_macho_copy(macho, macho->compact_unwind, &section);
    conversion.section = (struct sf_bytes){section, section ? macho->compact_unwind.size : 0};
    converted = converted && read_entries(&conversion) && open_dwarf(&conversion) &&
                sf_macho_functions(macho, wanted, &conversion.functions) &&
                convert_functions(&conversion);
    dwarf_cfi_end(conversion.cfi);
    elf_end(conversion.elf);
    free(conversion.wrapper);
    sf_unwind_builder_deinit(&conversion.builder);
    sf_symbol_table_deinit(&conversion.functions);
    free(conversion.entries.items);
    free(section);
    return converted;
}
