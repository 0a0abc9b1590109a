#include "walker/core/unwind/cfi.h"

#include "walker/core/unwind/cursor.h"
#include "walker/core/unwind/expression.h"

/* The general registers, and x86-64's return address. Other columns are passed over. */
#define COLUMNS SF_REGISTER_COUNT
#define MAX_REMEMBERED 8

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These have an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_LOW_BITS = 0x3f,
};

/* DWARF's register rules. */
enum how {
    SAME_VALUE,
    UNDEFINED,
    OFFSET,
    VAL_OFFSET,
    REGISTER,
    EXPRESSION,
    VAL_EXPRESSION,
    OUT_OF_RANGE,
};

struct column {
    enum how how;
    int32_t operand; /* an offset, a register, or the distance from the FDE to an expression */
};

struct state {
    struct column cfa; /* a REGISTER, with `cfa_offset`, or a VAL_EXPRESSION */
    uint64_t cfa_offset;
    struct column columns[COLUMNS];
};

struct machine {
    const struct sf_fde *fde;
    struct sf_dwarf_cursor cursor;
    uint64_t location;
    struct state now, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static bool fits(uint64_t number)
{
    return (int64_t)number == (int32_t)number;
}

static struct column column_of(enum how how, uint64_t operand)
{
    return (struct column){fits(operand) ? how : OUT_OF_RANGE, (int32_t)operand};
}

static struct column pass_expression(struct machine *machine, enum how how)
{
    uint64_t distance = machine->cursor.at - machine->fde->address;
    sf_dwarf_block(&machine->cursor);
    return column_of(how, distance);
}

/* Reads what follows the number of a register. */
static struct column read_column(struct machine *machine, unsigned opcode, uint64_t number)
{
    struct sf_dwarf_cursor *cursor = &machine->cursor;
    uint64_t factor = machine->fde->data_factor;
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
        return column_of(OFFSET, sf_dwarf_uleb(cursor) * factor);
    case CFA_OFFSET_EXTENDED_SF:
        return column_of(OFFSET, sf_dwarf_sleb(cursor) * factor);
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        return column_of(OFFSET, 0 - sf_dwarf_uleb(cursor) * factor);
    case CFA_VAL_OFFSET:
        return column_of(VAL_OFFSET, sf_dwarf_uleb(cursor) * factor);
    case CFA_VAL_OFFSET_SF:
        return column_of(VAL_OFFSET, sf_dwarf_sleb(cursor) * factor);
    case CFA_REGISTER:
        return column_of(REGISTER, sf_dwarf_uleb(cursor));
    case CFA_EXPRESSION:
        return pass_expression(machine, EXPRESSION);
    case CFA_VAL_EXPRESSION:
        return pass_expression(machine, VAL_EXPRESSION);
    case CFA_RESTORE_EXTENDED:
        return machine->initial.columns[number % COLUMNS];
    case CFA_UNDEFINED:
        return column_of(UNDEFINED, 0);
    case CFA_SAME_VALUE:
        return column_of(SAME_VALUE, 0);
    default:
        cursor->failed = true;
        return column_of(UNDEFINED, 0);
    }
}

static void set_column(struct machine *machine, unsigned opcode, uint64_t number)
{
    struct column column = read_column(machine, opcode, number);
    if (number < COLUMNS)
        machine->now.columns[number] = column;
}

static void define_cfa(struct machine *machine, unsigned opcode)
{
    struct sf_dwarf_cursor *cursor = &machine->cursor;
    struct state *now = &machine->now;
    bool sets_both = opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF;
    /* Half of a rule can be changed only while there is the other half. */
    cursor->failed |= !sets_both && now->cfa.how != REGISTER;
    if (sets_both || opcode == CFA_DEF_CFA_REGISTER)
        now->cfa = column_of(REGISTER, sf_dwarf_uleb(cursor));
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        now->cfa_offset = sf_dwarf_uleb(cursor);
    else if (opcode != CFA_DEF_CFA_REGISTER)
        now->cfa_offset = sf_dwarf_sleb(cursor) * machine->fde->data_factor;
}

static void move_to(struct machine *machine, uint64_t location)
{
    machine->cursor.failed |= location < machine->location;
    machine->location = location;
}

static void advance(struct machine *machine, uint64_t delta)
{
    move_to(machine, machine->location + delta * machine->fde->code_factor);
}

/* Compilers count on the CFA being remembered too. */
static void remember_or_restore(struct machine *machine, bool remembers)
{
    if (machine->remembered_count == (remembers ? MAX_REMEMBERED : 0))
        machine->cursor.failed = true;
    else if (remembers)
        machine->remembered[machine->remembered_count++] = machine->now;
    else
        machine->now = machine->remembered[--machine->remembered_count];
}

static void execute(struct machine *machine, enum sf_arch arch)
{
    struct sf_dwarf_cursor *cursor = &machine->cursor;
    unsigned opcode = sf_dwarf_byte(cursor);
    switch (opcode > CFA_LOW_BITS ? opcode & ~(unsigned)CFA_LOW_BITS : opcode) {
    case CFA_NOP:
        break;
    case CFA_ADVANCE_LOC:
        advance(machine, opcode & CFA_LOW_BITS);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(machine, sf_dwarf_fixed(cursor, 1U << (opcode - CFA_ADVANCE_LOC1), false));
        break;
    case CFA_SET_LOC:
        move_to(machine, sf_dwarf_pointer(cursor, machine->fde->pointer_encoding, 0));
        break;
    case CFA_OFFSET:
        set_column(machine, CFA_OFFSET_EXTENDED, opcode & CFA_LOW_BITS);
        break;
    case CFA_RESTORE:
        set_column(machine, CFA_RESTORE_EXTENDED, opcode & CFA_LOW_BITS);
        break;
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE:
        remember_or_restore(machine, opcode == CFA_REMEMBER_STATE);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(machine, opcode);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        machine->now.cfa = pass_expression(machine, VAL_EXPRESSION);
        break;
    case CFA_GNU_ARGS_SIZE:
        sf_dwarf_uleb(cursor);
        break;
    /* Every return address has its signature stripped, whether or not it has one. */
    case CFA_AARCH64_NEGATE_RA_STATE:
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        cursor->failed |= arch != SF_ARCH_AARCH64;
        break;
    default:
        set_column(machine, opcode, sf_dwarf_uleb(cursor));
    }
}

/* Stops at the first row past `pc`. */
static bool run(struct machine *machine, const struct sf_expression_site *site,
                struct sf_range instructions, struct sf_row *row)
{
    sf_dwarf_cursor_init(&machine->cursor, site->memory, instructions);
    while (machine->location <= site->pc && sf_dwarf_has_more(&machine->cursor)) {
        execute(machine, site->arch);
        if (!machine->cursor.failed)
            sf_row_cut(row, site->pc, machine->location);
    }
    return !machine->cursor.failed;
}

static struct sf_location in_register(const struct sf_expression_site *site, int32_t number,
                                      uint64_t offset)
{
    return (uint32_t)number < sf_arch_info(site->arch)->register_count && fits(offset)
               ? sf_in_register((unsigned)number, (int32_t)offset)
               : (struct sf_location){0};
}

static struct sf_location locate(const struct machine *machine, struct sf_expression_site *site,
                                 uint64_t number)
{
    struct column column = machine->now.columns[number];
    uint64_t expression = sf_offset(machine->fde->address, column.operand);
    switch (column.how) {
    case SAME_VALUE:
        return (struct sf_location){.kind = SF_LOCATION_SAME};
    case OFFSET:
        return sf_in_slot(SF_BASE_CALLER_SP, column.operand);
    case VAL_OFFSET:
        return sf_in_register(SF_BASE_CALLER_SP, column.operand);
    case REGISTER:
        return in_register(site, column.operand, 0);
    case EXPRESSION:
        return sf_expression_location(site, expression, SF_EXPRESSION_ADDRESS);
    case VAL_EXPRESSION:
        return sf_expression_location(site, expression, SF_EXPRESSION_VALUE);
    default:
        return (struct sf_location){0};
    }
}

static struct sf_location locate_cfa(const struct machine *machine, struct sf_expression_site *site)
{
    struct column cfa = machine->now.cfa;
    if (cfa.how == VAL_EXPRESSION)
        return sf_expression_location(site, sf_offset(machine->fde->address, cfa.operand),
                                      SF_EXPRESSION_CFA);
    return in_register(site, cfa.how == REGISTER ? cfa.operand : -1, machine->now.cfa_offset);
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
static void separate_sp_from_cfa(const struct machine *machine, struct sf_expression_site *site,
                                 struct sf_rule *rule)
{
    const struct sf_arch_info *arch = sf_arch_info(site->arch);
    const struct sf_location cfa = rule->caller_sp, usual = sf_in_register(SF_BASE_CALLER_SP, 0);
    struct sf_location sp = locate(machine, site, arch->sp);
    bool has_own_rule =
        machine->now.columns[arch->sp].how > UNDEFINED && memcmp(&sp, &usual, sizeof sp) != 0;
    if (!has_own_rule && (site->arch != SF_ARCH_AARCH64 || cfa.base != arch->result))
        return;
    rule->caller_sp = has_own_rule ? sp : (struct sf_location){0};
    rebase(&rule->caller_sp, cfa);
    rebase(&rule->return_address, cfa);
    for (unsigned i = 0; i < arch->preserved_count; i++)
        rebase(&rule->preserved[i], cfa);
}

static struct sf_rule make_rule(const struct machine *machine, struct sf_expression_site *site)
{
    const struct sf_arch_info *arch = sf_arch_info(site->arch);
    uint64_t return_column = machine->fde->return_column;
    if (machine->now.columns[return_column].how == UNDEFINED)
        return (struct sf_rule){.kind = SF_RULE_ROOT};
    struct sf_rule rule = {.kind = SF_RULE_CALLER,
                           .caller_sp = locate_cfa(machine, site),
                           .return_address = locate(machine, site, return_column)};
    /* glibc's rawmemchr names x15 as its return column, even before it has moved x30 there. */
    bool is_link = !arch->call_push && return_column == arch->link;
    if (rule.return_address.kind == SF_LOCATION_SAME)
        rule.return_address = is_link ? sf_in_register(arch->link, 0) : (struct sf_location){0};
    if (rule.caller_sp.kind == SF_LOCATION_UNKNOWN ||
        rule.return_address.kind == SF_LOCATION_UNKNOWN)
        return (struct sf_rule){.kind = SF_RULE_NONE};
    for (unsigned i = 0; i < arch->preserved_count; i++)
        rule.preserved[i] = locate(machine, site, arch->preserved[i]);
    separate_sp_from_cfa(machine, site, &rule);
    return rule;
}

void sf_cfi_row(enum sf_arch arch, const struct sf_memory *memory, const struct sf_fde *fde,
                uint64_t pc, struct sf_row *row)
{
    sf_row_cut(row, pc, fde->code.start);
    sf_row_cut(row, pc, fde->code.end);
    if (!sf_range_holds(fde->code, pc))
        return;
    if (fde->is_signal_frame) {
        row->rule.kind = SF_RULE_SIGNAL;
        return;
    }
    struct sf_expression_site site = {arch, memory, pc, false};
    struct machine machine; /* most of it is never used, so it is not cleared */
    machine.fde = fde;
    machine.location = fde->code.start;
    machine.remembered_count = 0;
    machine.now = machine.initial = (struct state){0};
    if (fde->return_column >= COLUMNS || !run(&machine, &site, fde->initial_instructions, row))
        return;
    machine.initial = machine.now;
    if (run(&machine, &site, fde->instructions, row))
        row->rule = make_rule(&machine, &site);
    if (site.used_pc) {
        row->start = pc;
        row->end = pc + 1;
    }
}
