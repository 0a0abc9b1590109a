/* Reduces x86-64 instructions to their effects on the stack and on control. */
#include "walker/core/analysis/decoder.h"
#include "walker/core/base/memory.h"

#include <string.h>

/* DWARF numbers plus one, so that other registers are 0. */
#define LEGACY(name, low_byte)                                                                     \
    [X86_REG_R##name] = SF_R##name + 1, [X86_REG_E##name] = SF_R##name + 1,                        \
    [X86_REG_##name] = SF_R##name + 1, [X86_REG_##low_byte] = SF_R##name + 1
#define NUMBERED(n)                                                                                \
    [X86_REG_R##n] = (n) + 1, [X86_REG_R##n##D] = (n) + 1, [X86_REG_R##n##W] = (n) + 1,            \
    [X86_REG_R##n##B] = (n) + 1
static const uint8_t register_numbers[X86_REG_ENDING] = {
    LEGACY(AX, AL),
    LEGACY(DX, DL),
    LEGACY(CX, CL),
    LEGACY(BX, BL),
    LEGACY(SI, SIL),
    LEGACY(DI, DIL),
    LEGACY(BP, BPL),
    LEGACY(SP, SPL),
    [X86_REG_AH] = SF_RAX + 1,
    [X86_REG_DH] = SF_RDX + 1,
    [X86_REG_CH] = SF_RCX + 1,
    [X86_REG_BH] = SF_RBX + 1,
    NUMBERED(8),
    NUMBERED(9),
    NUMBERED(10),
    NUMBERED(11),
    NUMBERED(12),
    NUMBERED(13),
    NUMBERED(14),
    NUMBERED(15),
};

static uint8_t number_of(unsigned reg)
{
    return reg < X86_REG_ENDING ? (uint8_t)(register_numbers[reg] - 1) : SF_NO_REGISTER;
}

static uint8_t whole_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG && operand->size == SF_WORD_SIZE ? number_of(operand->reg)
                                                                        : SF_NO_REGISTER;
}

/* The base of an operand of the form [base + constant]. */
static uint8_t plain_base(const cs_x86_op *operand)
{
    return operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
                   operand->mem.segment == X86_REG_INVALID
               ? number_of(operand->mem.base)
               : SF_NO_REGISTER;
}

static void push(struct sf_instruction *out, uint8_t reg)
{
    sf_add_effect(out, SF_EFFECT_STORE, reg, SF_RSP, -SF_WORD_SIZE);
    sf_add_effect(out, SF_EFFECT_SET, SF_RSP, SF_RSP, -SF_WORD_SIZE);
}

/* A word from memory passes through a register number that x86-64 does not use. */
static void push_operand(struct sf_instruction *out, const cs_x86_op *operand)
{
    const uint8_t scratch = SF_REGISTER_COUNT - 1;
    bool is_in_memory = plain_base(operand) != SF_NO_REGISTER;
    if (is_in_memory)
        sf_add_effect(out, SF_EFFECT_LOAD, scratch, plain_base(operand), operand->mem.disp);
    push(out, is_in_memory ? scratch : whole_register(operand));
}

static void pop(struct sf_instruction *out, uint8_t reg)
{
    if (reg != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_LOAD, reg, SF_RSP, 0);
    if (reg != SF_RSP)
        sf_add_effect(out, SF_EFFECT_SET, SF_RSP, SF_RSP, SF_WORD_SIZE);
}

static bool reduce_move(const cs_x86_op *to, const cs_x86_op *from, struct sf_instruction *out)
{
    uint8_t target = whole_register(to);
    if (plain_base(to) != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_STORE, whole_register(from), plain_base(to), to->mem.disp);
    else if (target == SF_NO_REGISTER)
        return false;
    else if (from->type == X86_OP_IMM)
        sf_add_constant(out, target, from->imm);
    else if (whole_register(from) != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_SET, target, whole_register(from), 0);
    else if (plain_base(from) != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_LOAD, target, plain_base(from), from->mem.disp);
    return out->effect_count > 0;
}

static bool reduce_arithmetic(unsigned id, uint8_t target, const cs_x86_op *from,
                              struct sf_instruction *out)
{
    if (target == SF_NO_REGISTER)
        return false;
    if (id == X86_INS_LEA && plain_base(from) != SF_NO_REGISTER)
        sf_add_effect(out, SF_EFFECT_SET, target, plain_base(from), from->mem.disp);
    else if (from->type != X86_OP_IMM)
        return false;
    else if (id == X86_INS_AND)
        sf_add_effect(out, SF_EFFECT_ALIGN, target, target, 0);
    else
        sf_add_effect(out, SF_EFFECT_SET, target, target,
                      id == X86_INS_ADD ? from->imm : -from->imm);
    return true;
}

/* The instructions that move the stack pointer, or carry values that a rule may need. */
static bool reduce_stack_effects(const cs_insn *decoded, struct sf_instruction *out)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;
    switch (decoded->id) {
    case X86_INS_PUSH:
        push_operand(out, &operands[0]);
        return true;
    case X86_INS_PUSHFQ:
        push(out, SF_NO_REGISTER);
        return true;
    case X86_INS_POP:
        pop(out, whole_register(&operands[0]));
        return true;
    case X86_INS_POPFQ:
        pop(out, SF_NO_REGISTER);
        return true;
    case X86_INS_LEAVE:
        sf_add_effect(out, SF_EFFECT_SET, SF_RSP, SF_RBP, 0);
        pop(out, SF_RBP);
        return true;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
        return reduce_move(&operands[0], &operands[1], out);
    /* The c2i adapter may put a floating-point argument where its return address was. */
    case X86_INS_MOVSS:
    case X86_INS_MOVSD:
    case X86_INS_VMOVSS:
    case X86_INS_VMOVSD:
        return operands[1].type == X86_OP_REG && reduce_move(&operands[0], &operands[1], out);
    case X86_INS_LEA:
    case X86_INS_ADD:
    case X86_INS_SUB:
    case X86_INS_AND:
        return reduce_arithmetic(decoded->id, whole_register(&operands[0]), &operands[1], out);
    default:
        return false;
    }
}

static enum sf_control control_of(const cs_insn *decoded)
{
    const cs_detail *detail = decoded->detail;
    switch (decoded->id) {
    case X86_INS_RET:
        return SF_CONTROL_RETURN;
    case X86_INS_CALL:
        return SF_CONTROL_CALL;
    case X86_INS_JMP:
        return detail->x86.operands[0].type == X86_OP_IMM ? SF_CONTROL_JUMP
                                                          : SF_CONTROL_JUMP_INDIRECT;
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2:
    case X86_INS_LJMP:
    case X86_INS_LCALL:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
    case X86_INS_ENTER:
        return SF_CONTROL_TRAP;
    default:
        return memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) ? SF_CONTROL_BRANCH
                                                                         : SF_CONTROL_NEXT;
    }
}

/* Capstone's operand access flags are unreliable, so the destination is taken to be the first
 * operand of everything that is not known only to read it. */
static void reduce_clobbers(const cs_insn *decoded, struct sf_instruction *out)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    unsigned written = 1;
    switch (decoded->id) {
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_BT:
    case X86_INS_NOP:
    case X86_INS_MUL:
    case X86_INS_DIV:
    case X86_INS_IDIV:
        written = 0;
        break;
    case X86_INS_XCHG:
    case X86_INS_XADD:
    case X86_INS_MULX:
        written = 2;
        break;
    case X86_INS_CMPXCHG:
        sf_add_clobber(out, SF_RAX);
        break;
    case X86_INS_SYSCALL:
        out->is_system_call = true;
        out->clobbered |= 1U << SF_RAX | 1U << SF_RCX | 1U << SF_R11;
        break;
    default:
        break;
    }
    for (unsigned i = 0; i < written && i < x86->op_count; i++)
        if (x86->operands[i].type == X86_OP_REG)
            sf_add_clobber(out, number_of(x86->operands[i].reg));
    for (unsigned i = 0; i < decoded->detail->regs_write_count; i++)
        sf_add_clobber(out, number_of(decoded->detail->regs_write[i]));
}

/* `test [page], eax` faults when a safepoint is due; `cmp rsp, [thread]` feeds a branch. */
static bool has_poll_form(const cs_insn *decoded)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;
    if (decoded->id == X86_INS_TEST)
        return operands[0].type == X86_OP_MEM && operands[1].type == X86_OP_REG &&
               operands[1].reg == X86_REG_EAX;
    return decoded->id == X86_INS_CMP && whole_register(&operands[0]) == SF_RSP &&
           operands[1].type == X86_OP_MEM;
}

static void reduce(const cs_insn *decoded, struct sf_instruction *out)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    out->length = (uint8_t)decoded->size;
    out->control = (uint8_t)control_of(decoded);
    if (out->control == SF_CONTROL_NEXT) {
        out->is_poll = has_poll_form(decoded);
        if (!reduce_stack_effects(decoded, out))
            reduce_clobbers(decoded, out);
    } else if (x86->op_count > 0 && x86->operands[0].type == X86_OP_IMM) {
        out->target = (uint64_t)x86->operands[0].imm;
    } else if (x86->op_count > 0) {
        out->target_register = whole_register(&x86->operands[0]);
        out->target_base = plain_base(&x86->operands[0]);
        out->target_offset =
            out->target_base == SF_NO_REGISTER ? 0 : (int32_t)x86->operands[0].mem.disp;
    }
}

/* Capstone 4 lacks or misreads many vector instructions. None moves the stack pointer or jumps,
 * so it is enough to know their length and which general register they write. */

enum {
    VEX3 = 0xc4,
    VEX2 = 0xc5,
    EVEX = 0x62,
    MAP_0F = 1,
    MAP_0F3A = 3,
    MAP_APX = 4,
};

struct vector_opcode {
    unsigned map;
    uint8_t opcode;
    uint8_t reg, rm; /* as encoded, 0 to 15 */
    bool rm_is_register;
};

static void clobber_vector_result(const struct vector_opcode *vector, uint8_t prefix,
                                  struct sf_instruction *out)
{
    static const uint8_t dwarf[] = {SF_RAX, SF_RCX, SF_RDX, SF_RBX, SF_RSP, SF_RBP, SF_RSI, SF_RDI,
                                    SF_R8,  SF_R9,  SF_R10, SF_R11, SF_R12, SF_R13, SF_R14, SF_R15};
    /* Scalar conversions; mask extractions, vpextrw and kmov. */
    static const uint8_t conversions[] = {0x2c, 0x2d, 0x78, 0x79};
    static const uint8_t extractions[] = {0x50, 0x93, 0xc5, 0xd7};
    static const uint8_t element_stores[] = {0x14, 0x15, 0x16, 0x17};
    const uint8_t prefix_66 = 1;
    if (vector->map == MAP_0F &&
        (memchr(extractions, vector->opcode, sizeof extractions) ||
         (prefix > prefix_66 && memchr(conversions, vector->opcode, sizeof conversions))))
        sf_add_clobber(out, dwarf[vector->reg]);
    bool is_vmovq = vector->map == MAP_0F && vector->opcode == 0x7e && prefix == prefix_66;
    if (vector->rm_is_register &&
        (is_vmovq || (vector->map == MAP_0F3A &&
                      memchr(element_stores, vector->opcode, sizeof element_stores))))
        sf_add_clobber(out, dwarf[vector->rm]);
}

size_t sf_x86_64_operand_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 1U + has_sib + (mode == 1) + (mode == 2 || has_no_base ? 4 : 0);
}

static bool step_over_vector(const uint8_t *bytes, size_t size, struct sf_instruction *out)
{
    static const uint8_t with_immediate[] = {0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
    bool is_short = bytes[0] == VEX2;
    size_t at = is_short ? 2 : 3 + (size_t)(bytes[0] == EVEX);
    if ((!is_short && bytes[0] != VEX3 && bytes[0] != EVEX) || size < at + 2)
        return false;
    uint8_t modrm = bytes[at + 1];
    struct vector_opcode vector = {
        .map = is_short ? MAP_0F : bytes[1] & 7U,
        .opcode = bytes[at],
        .reg = (uint8_t)((modrm >> 3 & 7) | (bytes[1] & 0x80 ? 0 : 8)),
        .rm = (uint8_t)((modrm & 7) | (is_short || bytes[1] & 0x20 ? 0 : 8)),
        .rm_is_register = modrm >> 6 == 3,
    };
    size_t length = at + 1 + sf_x86_64_operand_length(modrm, size > at + 2 ? bytes[at + 2] : 0);
    if (vector.map == MAP_0F3A ||
        (vector.map == MAP_0F && memchr(with_immediate, vector.opcode, sizeof with_immediate)))
        length++;
    /* APX puts general instructions, push and pop among them, under the same prefix. */
    if (length > size || vector.map == 0 || vector.map == MAP_APX)
        return false;
    out->length = (uint8_t)length;
    clobber_vector_result(&vector, bytes[is_short ? 1 : 2] & 3, out);
    return true;
}

bool sf_decode_x86_64(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                      struct sf_instruction *instruction)
{
    const uint8_t *cursor = bytes;
    size_t left = size;
    uint64_t next = pc;
    if (bytes[0] == EVEX ||
        !cs_disasm_iter(decoder->handle, &cursor, &left, &next, decoder->decoded)) {
        decoder->decoded->size = 0;
        return step_over_vector(bytes, size, instruction);
    }
    reduce(decoder->decoded, instruction);
    return true;
}
