#include "walker/core/unwind/expression.h"

#include "walker/core/unwind/cursor.h"

#define MAX_DEPTH 8
#define MAX_SIZE 256
#define X86_64_RIP 16

/* DWARF 5, 7.7.1. */
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then signed and unsigned in turn, of 1, 2, 4 and 8 bytes */
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
};

/* `number`, plus the value of `location` unless the term is a constant. */
struct term {
    bool constant;
    struct sf_location location;
    uint64_t number;
};

struct evaluation {
    struct sf_expression_site *site;
    struct term stack[MAX_DEPTH];
    size_t depth;
};

static bool push(struct evaluation *evaluation, struct term term)
{
    if (evaluation->depth == MAX_DEPTH)
        return false;
    evaluation->stack[evaluation->depth++] = term;
    return true;
}

static bool push_constant(struct evaluation *evaluation, uint64_t number)
{
    return push(evaluation, (struct term){.constant = true, .number = number});
}

static bool push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
    struct sf_expression_site *site = evaluation->site;
    if (site->arch == SF_ARCH_X86_64 && number == X86_64_RIP) {
        /* The load base is missing from this pc, but the PLT looks only at the low bits. */
        site->used_pc = true;
        return push_constant(evaluation, site->pc + offset);
    }
    return number < sf_arch_info(site->arch)->register_count &&
           push(evaluation, (struct term){false, sf_in_register((unsigned)number, 0), offset});
}

static struct sf_location fold(struct term term)
{
    int64_t number = (int64_t)term.number;
    if (!term.constant && term.location.kind == SF_LOCATION_REGISTER && number == (int32_t)number)
        term.location.offset = (int32_t)number;
    else if (!term.constant && term.location.kind == SF_LOCATION_SLOT && number == (int16_t)number)
        term.location.addend = (int16_t)number;
    else
        return (struct sf_location){0};
    return term.location;
}

static bool dereference(struct evaluation *evaluation)
{
    if (evaluation->depth == 0)
        return false;
    struct sf_location address = fold(evaluation->stack[--evaluation->depth]);
    return address.kind == SF_LOCATION_REGISTER &&
           push(evaluation, (struct term){false, sf_in_slot(address.base, address.offset), 0});
}

static bool combine(struct evaluation *evaluation, unsigned operation)
{
    if (evaluation->depth < 2)
        return false;
    struct term right = evaluation->stack[--evaluation->depth];
    struct term *left = &evaluation->stack[evaluation->depth - 1];
    if (!right.constant)
        return false;
    if (operation == OP_PLUS || operation == OP_MINUS) {
        left->number += operation == OP_PLUS ? right.number : 0 - right.number;
        return true;
    }
    if (operation == OP_AND)
        left->number &= right.number;
    else if (operation == OP_GE)
        left->number = (int64_t)left->number >= (int64_t)right.number;
    else
        left->number = right.number < 64 ? left->number << right.number : 0;
    return left->constant;
}

static bool execute(struct evaluation *evaluation, struct sf_dwarf_cursor *cursor)
{
    unsigned op = sf_dwarf_byte(cursor);
    if (op >= OP_LIT0 && op <= OP_LIT31)
        return push_constant(evaluation, op - OP_LIT0);
    if (op >= OP_CONST1U && op <= OP_CONST8S)
        return push_constant(evaluation,
                             sf_dwarf_fixed(cursor, 1U << (op - OP_CONST1U) / 2, op % 2));
    if ((op >= OP_BREG0 && op <= OP_BREG31) || op == OP_BREGX) {
        uint64_t number = op == OP_BREGX ? sf_dwarf_uleb(cursor) : op - OP_BREG0;
        return push_register(evaluation, number, sf_dwarf_sleb(cursor));
    }
    switch (op) {
    case OP_CONSTU:
        return push_constant(evaluation, sf_dwarf_uleb(cursor));
    case OP_CONSTS:
        return push_constant(evaluation, sf_dwarf_sleb(cursor));
    case OP_PLUS_UCONST:
        return push_constant(evaluation, sf_dwarf_uleb(cursor)) && combine(evaluation, OP_PLUS);
    case OP_DEREF:
        return dereference(evaluation);
    case OP_PLUS:
    case OP_MINUS:
    case OP_AND:
    case OP_GE:
    case OP_SHL:
        return combine(evaluation, op);
    default:
        return false;
    }
}

struct sf_location sf_expression_location(struct sf_expression_site *site, uint64_t block,
                                          enum sf_expression_kind kind)
{
    struct sf_dwarf_cursor cursor;
    sf_dwarf_cursor_init(&cursor, site->memory, (struct sf_range){block, block + MAX_SIZE});
    struct sf_range operations = sf_dwarf_block(&cursor);
    cursor.at = operations.start;
    cursor.end = operations.end;

    struct evaluation evaluation = {.site = site};
    if (kind != SF_EXPRESSION_CFA)
        push(&evaluation, (struct term){false, sf_in_register(SF_BASE_CALLER_SP, 0), 0});
    while (sf_dwarf_has_more(&cursor))
        if (!execute(&evaluation, &cursor))
            return (struct sf_location){0};
    if (cursor.failed || evaluation.depth == 0 ||
        (kind == SF_EXPRESSION_ADDRESS && !dereference(&evaluation)))
        return (struct sf_location){0};
    return fold(evaluation.stack[evaluation.depth - 1]);
}
