/* Converts DWARF call frame information into rules. */
#include "walker/image/cfi.h"

#include "walker/core/base/memory.h"
#include "walker/image/bare_code.h"
#include "walker/image/expression.h"
#include "walker/image/image_private.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct cfi_conversion {
    const struct sf_image *image;
    const struct sf_wanted *wanted;
    Dwarf_CFI *cfi;
    struct sf_unwind_builder *builder;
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

static void rebase(struct sf_location *location, struct sf_location cfa)
{
    if (location->kind < SF_LOCATION_REGISTER || location->base != SF_BASE_CALLER_SP)
        return;
    location->base = cfa.base;
    if (cfa.kind != SF_LOCATION_REGISTER ||
        __builtin_add_overflow(location->offset, cfa.offset, &location->offset))
        *location = (struct sf_location){0};
}

/* In longjmp and setcontext the CFA is the address of the saved registers, and no stack pointer.
 * glibc then gives sp a rule of its own, except on AArch64, where it has that address in x0. */
static void separate_sp_from_cfa(Dwarf_Frame *frame, struct sf_expression_site *site,
                                 struct sf_rule *rule)
{
    const struct sf_arch_info *arch = sf_arch_info(site->arch);
    const struct sf_location cfa = rule->caller_sp, usual = sf_in_register(SF_BASE_CALLER_SP, 0);
    struct sf_location sp;
    bool has_own_rule = locate(frame, arch->sp, site, &sp) == SAVING_DESCRIBED &&
                        memcmp(&sp, &usual, sizeof sp) != 0;
    if (!has_own_rule && (site->arch != SF_ARCH_AARCH64 || cfa.base != arch->result))
        return;
    rule->caller_sp = has_own_rule ? sp : (struct sf_location){0};
    rebase(&rule->caller_sp, cfa);
    rebase(&rule->return_address, cfa);
    for (unsigned i = 0; i < arch->preserved_count; i++)
        rebase(&rule->preserved[i], cfa);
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
    separate_sp_from_cfa(frame, site, &rule);
    return rule;
}

bool sf_convert_cfi(Dwarf_CFI *cfi, enum sf_arch arch, uint64_t pc, uint64_t limit,
                    struct sf_unwind_builder *builder)
{
    Dwarf_Frame *frame = NULL;
    while (pc < limit && dwarf_cfi_addrframe(cfi, pc, &frame) == 0) {
        struct sf_expression_site site = {arch, pc, false};
        struct sf_rule rule = convert_frame(frame, &site);
        Dwarf_Addr end = 0;
        dwarf_frame_info(frame, NULL, &end, NULL);
        free(frame);
        if (site.used_pc || end <= pc)
            end = pc + 1;
        if (end > limit)
            end = limit;
        if (!sf_unwind_add(builder, pc, end, &rule))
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

static bool convert_functions(struct cfi_conversion *conversion, const struct function_index *index)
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
        if (!sf_convert_cfi(conversion->cfi, layout->arch, start, limit, conversion->builder))
            return false;
        done = limit;
    }
    return true;
}

bool sf_image_unwind_rules(const struct sf_image *image, const struct sf_wanted *wanted,
                           struct sf_unwind_table *table)
{
    if (image->macho)
        return sf_macho_unwind_rules(image, wanted, table);
    struct function_index index = find_index(image);
    struct sf_unwind_builder builder = {.table = table};
    Dwarf_CFI *cfi = index.entries.size ? dwarf_getcfi_elf(image->elf) : NULL;
    struct cfi_conversion conversion = {image, wanted, cfi, &builder};
    bool converted =
        !cfi || (convert_functions(&conversion, &index) && sf_add_bare_code(image, &builder));
    converted =
        converted && (!image->extension || image->extension->more_rules(image, wanted, &builder));
    dwarf_cfi_end(cfi);
    sf_unwind_builder_deinit(&builder);
    return converted;
}
