#include "walker/image/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 8
#define X86_64_RIP 16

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
    if (operation == DW_OP_plus || operation == DW_OP_minus) {
        left->number += operation == DW_OP_plus ? right.number : 0 - right.number;
        return true;
    }
    if (operation == DW_OP_and)
        left->number &= right.number;
    else if (operation == DW_OP_ge)
        left->number = (int64_t)left->number >= (int64_t)right.number;
    else
        left->number = right.number < 64 ? left->number << right.number : 0;
    return left->constant;
}

static bool execute(struct evaluation *evaluation, const Dwarf_Op *op)
{
    unsigned atom = op->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push_constant(evaluation, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push_constant(evaluation, op->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(evaluation, atom - DW_OP_breg0, op->number);
    switch (atom) {
    case DW_OP_bregx:
        return push_register(evaluation, op->number, op->number2);
    case DW_OP_call_frame_cfa:
        return push(evaluation, (struct term){false, sf_in_register(SF_BASE_CALLER_SP, 0), 0});
    case DW_OP_plus_uconst:
        return push_constant(evaluation, op->number) && combine(evaluation, DW_OP_plus);
    case DW_OP_deref:
        return dereference(evaluation);
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_and:
    case DW_OP_ge:
    case DW_OP_shl:
        return combine(evaluation, atom);
    default:
        return false;
    }
}

struct sf_location sf_expression_value(struct sf_expression_site *site, const Dwarf_Op *ops,
                                       size_t count)
{
    struct evaluation evaluation; /* clearing its stack would take longer than all the rest */
    evaluation.site = site;
    evaluation.depth = 0;
    for (size_t i = 0; i < count; i++) {
        if (!execute(&evaluation, &ops[i]))
            return (struct sf_location){0};
    }
    return evaluation.depth ? fold(evaluation.stack[evaluation.depth - 1])
                            : (struct sf_location){0};
}

struct sf_location sf_expression_location(struct sf_expression_site *site, const Dwarf_Op *ops,
                                          size_t count)
{
    if (count == 1 && ops[0].atom == DW_OP_regx) {
        Dwarf_Op value = {.atom = DW_OP_bregx, .number = ops[0].number};
        return sf_expression_value(site, &value, 1);
    }
    if (count > 0 && ops[count - 1].atom == DW_OP_stack_value)
        return sf_expression_value(site, ops, count - 1);
    struct sf_location address = sf_expression_value(site, ops, count);
    return address.kind == SF_LOCATION_REGISTER ? sf_in_slot(address.base, address.offset)
                                                : (struct sf_location){0};
}
