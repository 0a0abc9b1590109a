/* The formats are those of DWARF 5, section 6.4, and the Linux Standard Base's "Exception Frames".
 */
#include "replay/guest/eh_frame.h"

#include <dwarf.h>
#include <string.h>

#define DATA_ALIGNMENT (-8)
#define X86_64_RETURN_COLUMN 16
#define AARCH64_PC_COLUMN 32

struct writer {
    struct sf_buffer *out;
    uint64_t address;
    const struct sf_arch_info *arch;
};

static void put_byte(struct sf_buffer *out, unsigned value)
{
    sf_put_bytes(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_u32(struct sf_buffer *out, uint64_t value)
{
    sf_put_bytes(out, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void patch_u32(struct sf_buffer *out, size_t at, uint64_t value)
{
    if (!out->failed)
        memcpy(out->items + at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_sleb(struct sf_buffer *out, int64_t number)
{
    for (; number < -64 || number > 63; number >>= 7)
        put_byte(out, (unsigned)(number & 0x7f) | 0x80);
    put_byte(out, (unsigned)(number & 0x7f));
}

static void put_addition(struct sf_buffer *out, int64_t addend)
{
    put_byte(out, DW_OP_consts);
    put_sleb(out, addend);
    put_byte(out, DW_OP_plus);
}

/* An expression for the location's value or, if `is_address`, for its slot. That of a register
 * starts with the CFA on its stack. */
static void put_expression(struct sf_buffer *out, struct sf_location location, bool is_address)
{
    size_t start = out->count;
    put_byte(out, 0);
    if (location.base == SF_BASE_CALLER_SP) {
        put_addition(out, location.offset);
    } else {
        put_byte(out, DW_OP_breg0 + location.base);
        put_sleb(out, location.offset);
    }
    if (location.kind == SF_LOCATION_SLOT && !is_address)
        put_byte(out, DW_OP_deref);
    if (location.addend)
        put_addition(out, location.addend);
    if (!out->failed)
        out->items[start] = (uint8_t)(out->count - start - 1);
}

static void put_cfa(struct sf_buffer *out, struct sf_location location)
{
    if (location.kind == SF_LOCATION_REGISTER && location.offset >= 0) {
        put_byte(out, DW_CFA_def_cfa);
        sf_put_number(out, location.base);
        sf_put_number(out, (uint64_t)location.offset);
    } else {
        put_byte(out, DW_CFA_def_cfa_expression);
        put_expression(out, location, false);
    }
}

/* In the plainest form that says it, since walkers know only the forms that compilers use. */
static void put_register(struct sf_buffer *out, unsigned column, struct sf_location location)
{
    bool is_slot = location.kind == SF_LOCATION_SLOT && !location.addend;
    bool is_from_cfa = location.base == SF_BASE_CALLER_SP;
    bool is_copy = location.kind == SF_LOCATION_REGISTER && !is_from_cfa && !location.offset;
    if (location.kind == SF_LOCATION_SAME || (is_copy && location.base == column))
        return;
    if (location.kind == SF_LOCATION_UNKNOWN) {
        put_byte(out, DW_CFA_undefined);
        sf_put_number(out, column);
    } else if (is_slot && is_from_cfa && location.offset <= 0 &&
               location.offset % DATA_ALIGNMENT == 0) {
        put_byte(out, DW_CFA_offset | column);
        sf_put_number(out, (uint64_t)(location.offset / DATA_ALIGNMENT));
    } else if (is_copy) {
        put_byte(out, DW_CFA_register);
        sf_put_number(out, column);
        sf_put_number(out, location.base);
    } else {
        put_byte(out, is_slot ? DW_CFA_expression : DW_CFA_val_expression);
        sf_put_number(out, column);
        put_expression(out, location, is_slot);
    }
}

static unsigned return_column(const struct sf_arch_info *arch, bool is_signal)
{
    if (arch->call_push)
        return X86_64_RETURN_COLUMN;
    return is_signal ? AARCH64_PC_COLUMN : arch->link;
}

static void put_signal_frame(const struct writer *writer)
{
    const struct sf_arch_info *arch = writer->arch;
    put_cfa(writer->out, sf_in_slot(arch->sp, arch->signal_register_offsets[arch->sp]));
    for (unsigned i = 0; i < arch->register_count; i++)
        put_register(writer->out, i, sf_in_slot(arch->sp, arch->signal_register_offsets[i]));
    put_register(writer->out, return_column(arch, true),
                 sf_in_slot(arch->sp, arch->signal_pc_offset));
}

static void put_rule(const struct writer *writer, const struct sf_rule *rule)
{
    const struct sf_arch_info *arch = writer->arch;
    if (rule->kind == SF_RULE_SIGNAL) {
        put_signal_frame(writer);
    } else if (rule->kind == SF_RULE_ROOT) {
        put_register(writer->out, return_column(arch, false), (struct sf_location){0});
    } else {
        put_cfa(writer->out, rule->caller_sp);
        put_register(writer->out, return_column(arch, false), rule->return_address);
        for (unsigned i = 0; i < arch->preserved_count; i++)
            put_register(writer->out, arch->preserved[i], rule->preserved[i]);
    }
}

/* Pads the CIE or FDE that began at `start`, and fills in its length. */
static void end_entry(struct sf_buffer *out, size_t start)
{
    while (!out->failed && (out->count - start) % sizeof(uint32_t))
        put_byte(out, DW_CFA_nop);
    patch_u32(out, start, out->count - start - sizeof(uint32_t));
}

static size_t put_cie(const struct writer *writer, bool is_signal)
{
    struct sf_buffer *out = writer->out;
    const struct sf_arch_info *arch = writer->arch;
    const char *augmentation = is_signal ? "zRS" : "zR";
    size_t start = out->count;
    put_u32(out, 0);  /* length */
    put_u32(out, 0);  /* this is a CIE */
    put_byte(out, 1); /* version */
    sf_put_bytes(out, augmentation, strlen(augmentation) + 1);
    sf_put_number(out, arch->shortest_instruction);
    put_sleb(out, DATA_ALIGNMENT);
    put_byte(out, return_column(arch, is_signal));
    sf_put_number(out, 1); /* the size of the augmentation's data */
    put_byte(out, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    put_cfa(out, sf_in_register(arch->sp, arch->call_push));
    if (arch->call_push)
        put_register(out, X86_64_RETURN_COLUMN, sf_in_slot(SF_BASE_CALLER_SP, -arch->call_push));
    end_entry(out, start);
    return start;
}

static void put_fde(const struct writer *writer, size_t cie, struct sf_range code,
                    const struct sf_rule *rule)
{
    struct sf_buffer *out = writer->out;
    size_t start = out->count;
    put_u32(out, 0); /* length */
    put_u32(out, out->count - cie);
    put_u32(out, code.start - (writer->address + out->count));
    put_u32(out, code.end - code.start);
    sf_put_number(out, 0); /* no augmentation data */
    put_rule(writer, rule);
    end_entry(out, start);
}

static bool has_rule(const struct sf_module *module, size_t row)
{
    return module->rules[module->rows[row].rule].kind != SF_RULE_NONE;
}

void sf_put_eh_frame(struct sf_buffer *out, uint64_t address, const struct sf_arch_info *arch,
                     const struct sf_module *module)
{
    const struct writer writer = {out, address, arch};
    size_t count = 0;
    for (size_t i = 0; i < module->row_count; i++)
        count += has_rule(module, i);

    size_t header = out->count;
    put_byte(out, 1);                                  /* version */
    put_byte(out, DW_EH_PE_pcrel | DW_EH_PE_sdata4);   /* the pointer to .eh_frame */
    put_byte(out, DW_EH_PE_udata4);                    /* the count */
    put_byte(out, DW_EH_PE_datarel | DW_EH_PE_sdata4); /* the table's pairs of pc and FDE */
    put_u32(out, (2 + 2 * count) * sizeof(uint32_t));
    put_u32(out, count);
    size_t pair = out->count;
    for (size_t i = 0; i < 2 * count; i++)
        put_u32(out, 0);

    size_t cie = put_cie(&writer, false);
    size_t signal_cie = put_cie(&writer, true);
    for (size_t i = 0; i < module->row_count; i++) {
        if (!has_rule(module, i))
            continue;
        const struct sf_unwind_row *row = &module->rows[i];
        const struct sf_rule *rule = &module->rules[row->rule];
        struct sf_range code = {module->base + row->start, module->base + row->end};
        patch_u32(out, pair, code.start - (address + header));
        patch_u32(out, pair + sizeof(uint32_t), out->count - header);
        pair += 2 * sizeof(uint32_t);
        put_fde(&writer, rule->kind == SF_RULE_SIGNAL ? signal_cie : cie, code, rule);
    }
    put_u32(out, 0);
}
