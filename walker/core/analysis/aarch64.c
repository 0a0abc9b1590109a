/* Reduces AArch64 instructions to their effects on the stack and on control. */
#include "walker/core/analysis/decoder.h"
#include "walker/core/base/memory.h"

#include <string.h>

enum {
    LENGTH = 4,
    FIELD_MASK = 31, /* of a register in an encoding, where 31 is sp or the zero register */
};

static uint8_t whole_register(unsigned reg)
{
    if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
        return (uint8_t)(reg - ARM64_REG_X0);
    if (reg == ARM64_REG_X29)
        return SF_X29;
    if (reg == ARM64_REG_X30)
        return SF_X30;
    return reg == ARM64_REG_SP ? SF_SP : SF_NO_REGISTER;
}

static uint8_t whole_operand(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG ? whole_register(operand->reg) : SF_NO_REGISTER;
}

/* A whole register, or the one that a 32-bit name is part of. */
static uint8_t any_operand(const cs_arm64_op *operand)
{
    if (operand->type == ARM64_OP_REG && operand->reg >= ARM64_REG_W0 &&
        operand->reg <= ARM64_REG_W30)
        return (uint8_t)(operand->reg - ARM64_REG_W0);
    return whole_operand(operand);
}

static void transfer(struct sf_instruction *out, bool is_load, const cs_arm64_op *operand,
                     uint8_t base, int64_t offset)
{
    uint8_t reg = whole_operand(operand);
    if (is_load && reg != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_LOAD, reg, base, offset);
    else if (is_load)
        sf_add_clobber(out, any_operand(operand));
    else if (reg != SF_NO_REGISTER || operand->reg == ARM64_REG_XZR)
        sf_add_effect(out, SF_EFFECT_STORE, reg, base, offset);
}

static bool is_plain_transfer(unsigned id)
{
    return id == ARM64_INS_LDR || id == ARM64_INS_LDUR || id == ARM64_INS_LDP ||
           id == ARM64_INS_STR || id == ARM64_INS_STUR || id == ARM64_INS_STP ||
           id == ARM64_INS_STLR;
}

/* `at` is the index of the memory operand. A step after the access follows it. */
static void reduce_access(const cs_insn *decoded, unsigned at, struct sf_instruction *out)
{
    const cs_arm64 *arm = &decoded->detail->arm64;
    const cs_arm64_op *operands = arm->operands;
    uint8_t base = whole_register(operands[at].mem.base);
    bool steps_after = arm->op_count > at + 1;
    bool is_load = decoded->mnemonic[0] == 'l';
    int64_t offset = operands[at].mem.disp;
    if (base == SF_NO_REGISTER)
        return;
    if (arm->writeback && !steps_after) {
        sf_add_effect(out, SF_EFFECT_SET, base, base, offset);
        offset = 0;
    }

    if (is_plain_transfer(decoded->id) && operands[at].mem.index == ARM64_REG_INVALID && at <= 2) {
        /* A load into the base comes last. */
        bool is_reversed = at == 2 && whole_operand(&operands[0]) == base;
        for (unsigned i = 0; i < at; i++) {
            unsigned which = is_reversed ? 1 - i : i;
            transfer(out, is_load, &operands[which], base, offset + (int64_t)which * SF_WORD_SIZE);
        }
    } else if (is_load || strchr(decoded->mnemonic, 'x')) {
        /* A store-exclusive writes its status to the first operand. */
        for (unsigned i = 0; i < (is_load ? at : 1); i++)
            sf_add_clobber(out, any_operand(&operands[i]));
    }

    if (steps_after && operands[at + 1].type == ARM64_OP_IMM)
        sf_add_effect(out, SF_EFFECT_SET, base, base, operands[at + 1].imm);
    else if (steps_after && whole_operand(&operands[at + 1]) != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_ADD, base, base, whole_operand(&operands[at + 1]));
    else if (steps_after)
        sf_add_clobber(out, base);
    out->is_poll = decoded->id == ARM64_INS_LDR && operands[0].reg == ARM64_REG_WZR;
}

static int64_t shifted(const cs_arm64_op *operand)
{
    unsigned shift = operand->shift.type == ARM64_SFT_LSL ? operand->shift.value : 0;
    return (int64_t)((uint64_t)operand->imm << (shift & 63));
}

static bool reduce_sum(const cs_insn *decoded, uint8_t target, struct sf_instruction *out)
{
    const cs_arm64_op *operands = decoded->detail->arm64.operands;
    uint8_t base = whole_operand(&operands[1]);
    uint8_t other = whole_operand(&operands[2]);
    if (base == SF_NO_REGISTER)
        return false;
    bool is_add = decoded->id == ARM64_INS_ADD;
    if (operands[2].type == ARM64_OP_IMM && decoded->id == ARM64_INS_AND)
        sf_add_effect(out, SF_EFFECT_ALIGN, target, base, 0);
    else if (operands[2].type == ARM64_OP_IMM)
        sf_add_effect(out, SF_EFFECT_SET, target, base, (is_add ? 1 : -1) * shifted(&operands[2]));
    else if (decoded->id != ARM64_INS_AND && other != SF_NO_REGISTER &&
             operands[2].shift.value == 0)
        sf_add_effect(out, is_add ? SF_EFFECT_ADD : SF_EFFECT_SUBTRACT, target, base, other);
    return out->effect_count > 0;
}

static bool reduce_computation(const cs_insn *decoded, struct sf_instruction *out)
{
    const cs_arm64 *arm = &decoded->detail->arm64;
    const cs_arm64_op *operands = arm->operands;
    uint8_t target = whole_operand(&operands[0]);
    if (target == SF_NO_REGISTER || arm->op_count < 2)
        return false;
    const cs_arm64_op *last = &operands[arm->op_count - 1];
    switch (decoded->id) {
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
    case ARM64_INS_AND:
        return arm->op_count == 3 && reduce_sum(decoded, target, out);
    case ARM64_INS_ORR:
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
        if (arm->op_count == 3 && operands[1].reg != ARM64_REG_XZR)
            return false;
        if (last->type == ARM64_OP_IMM)
            sf_add_constant(out, target, shifted(last));
        else if (whole_operand(last) != SF_NO_REGISTER && last->shift.value == 0)
            sf_add_effect(out, SF_EFFECT_SET, target, whole_operand(last), 0);
        return out->effect_count > 0;
    case ARM64_INS_MOVK:
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
    case ARM64_INS_LDR: /* of a literal */
        sf_add_effect(out, SF_EFFECT_ADDRESS, target, 0, 0);
        return true;
    default:
        return false;
    }
}

static bool writes_first_operand(unsigned id)
{
    return id != ARM64_INS_CMP && id != ARM64_INS_CMN && id != ARM64_INS_TST &&
           id != ARM64_INS_CCMP && id != ARM64_INS_CCMN;
}

static enum sf_control control_of(const cs_insn *decoded)
{
    arm64_cc condition = decoded->detail->arm64.cc;
    switch (decoded->id) {
    case ARM64_INS_B:
        return condition == ARM64_CC_INVALID || condition == ARM64_CC_AL ? SF_CONTROL_JUMP
                                                                         : SF_CONTROL_BRANCH;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        return SF_CONTROL_BRANCH;
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return SF_CONTROL_CALL;
    case ARM64_INS_BR:
        return SF_CONTROL_JUMP_INDIRECT;
    case ARM64_INS_RET:
        /* HotSpot also returns through other registers, as a way to jump. */
        return decoded->detail->arm64.op_count == 0 ||
                       whole_operand(decoded->detail->arm64.operands) == SF_X30
                   ? SF_CONTROL_RETURN
                   : SF_CONTROL_JUMP_INDIRECT;
    case ARM64_INS_BRK:
    case ARM64_INS_HLT:
    case ARM64_INS_DCPS1:
    case ARM64_INS_DCPS2:
    case ARM64_INS_DCPS3:
        return SF_CONTROL_TRAP;
    default:
        return SF_CONTROL_NEXT;
    }
}

static void reduce(const cs_insn *decoded, struct sf_instruction *out)
{
    const cs_arm64 *arm = &decoded->detail->arm64;
    out->control = (uint8_t)control_of(decoded);
    out->is_system_call = decoded->id == ARM64_INS_SVC;
    if (arm->op_count == 0)
        return;
    if (out->control != SF_CONTROL_NEXT) {
        const cs_arm64_op *last = &arm->operands[arm->op_count - 1];
        out->target = last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
        out->target_register = whole_operand(last);
        return;
    }
    for (unsigned i = 0; i < arm->op_count; i++) {
        if (arm->operands[i].type == ARM64_OP_MEM) {
            reduce_access(decoded, i, out);
            return;
        }
    }
    out->is_poll = decoded->id == ARM64_INS_CMP && whole_operand(arm->operands) == SF_SP;
    if (!reduce_computation(decoded, out) && writes_first_operand(decoded->id))
        sf_add_clobber(out, any_operand(arm->operands));
}

/* Classes of encoding that Capstone 4 lacks. They are never left to Capstone 5, so that both give
 * the same result. */
static const struct encoding_class {
    uint32_t mask, bits;
    enum sf_control control;
    bool writes_sp;
    bool is_atomic; /* it may write the register in either of two fields */
} classes[] = {
    /* Signing and checking a pointer count as no effect, since rules strip the signature. */
    {0xfffff01f, 0xd503201f, .control = SF_CONTROL_NEXT},          /* hints: nop, bti, paciasp */
    {0xffff8000, 0xdac10000, .control = SF_CONTROL_NEXT},          /* pacia, autia, xpaci */
    {0xfffffbff, 0xd65f0bff, .control = SF_CONTROL_RETURN},        /* retaa, retab */
    {0xfefff800, 0xd61f0800, .control = SF_CONTROL_JUMP_INDIRECT}, /* braa and the like */
    {0xfefff800, 0xd63f0800, .control = SF_CONTROL_CALL},          /* blraa and the like */
    {0xffff0000, 0x00000000, .control = SF_CONTROL_TRAP},          /* udf */
    {0x3f200c00, 0x38200000, .is_atomic = true},                   /* LSE: ldadd, swp; ldapr */
    {0x3f207c00, 0x08207c00, .is_atomic = true},                   /* LSE: cas, casp */
    {0xffa0f81f, 0x0420501f, .writes_sp = true},                   /* SVE: addvl, addpl */
    {0x1e000000, 0x04000000, .control = SF_CONTROL_NEXT},          /* the rest of SVE */
};

static bool step_over_class(uint32_t word, struct sf_instruction *out)
{
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        if ((word & classes[i].mask) != classes[i].bits)
            continue;
        out->control = (uint8_t)classes[i].control;
        if (classes[i].writes_sp)
            sf_add_clobber(out, SF_SP);
        if (classes[i].is_atomic)
            out->clobbered =
                (1U << (word & FIELD_MASK) | 1U << (word >> 16 & FIELD_MASK)) & ~(1U << SF_SP);
        return true;
    }
    return false;
}

/* Floating-point and SIMD arithmetic, newer forms included, cannot name sp. */
static bool is_vector_arithmetic(uint32_t word)
{
    return (word & 0x0e000000) == 0x0e000000;
}

bool sf_decode_aarch64(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                       struct sf_instruction *instruction)
{
    uint32_t word;
    if (size < LENGTH || pc % LENGTH != 0)
        return false;
    memcpy(&word, bytes, sizeof word);
    instruction->length = LENGTH;
    size = LENGTH;
    bool decoded = cs_disasm_iter(decoder->handle, &bytes, &size, &pc, decoder->decoded);
    if (!decoded)
        decoder->decoded->size = 0;
    if (step_over_class(word, instruction))
        return true;
    if (decoded)
        reduce(decoder->decoded, instruction);
    return decoded || is_vector_arithmetic(word);
}
