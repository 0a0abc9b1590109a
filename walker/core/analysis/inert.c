#include "core/analysis/inert.h"

#include "core/analysis/instruction.h"

#include <stdlib.h>

enum {
    ESCAPE = 0x0f,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_B = 1,
    ENCODED_SP = 4,
    ENCODED_FP = 5,
};

struct opcode {
    /* By kind of operand, a bit for each value of ModRM's reg field with which it is inert. */
    uint16_t with_memory, with_register;
    bool has_modrm;
    uint8_t immediate_length;
};

struct sf_opcodes {
    struct opcode items[256][2][3]; /* escaped or not; with no REX, with one, with REX.W */
};

struct head {
    size_t length;
    uint8_t rex;
    bool is_escaped;
};

bool sf_is_inert(const struct sf_arch_info *arch, const struct sf_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == SF_EFFECT_STORE &&
            instruction->effects[i].reg == arch->fp)
            return false;
    return !instruction->is_poll &&
           (instruction->control == SF_CONTROL_NEXT || instruction->control == SF_CONTROL_BRANCH) &&
           !(sf_written_registers(instruction) >> arch->sp & 1);
}

struct sf_opcodes *sf_opcodes_create(void)
{
    return calloc(1, sizeof(struct sf_opcodes));
}

static struct head head_of(const uint8_t *bytes)
{
    bool has_rex = (bytes[0] & 0xf0) == REX;
    bool is_escaped = bytes[has_rex] == ESCAPE;
    return (struct head){(size_t)has_rex + is_escaped + 1, has_rex ? bytes[0] : 0, is_escaped};
}

static const struct opcode *opcode_of(const struct sf_opcodes *opcodes, const uint8_t *bytes,
                                      struct head head)
{
    unsigned size = (head.rex != 0) + (head.rex & REX_W ? 1U : 0U);
    return &opcodes->items[bytes[head.length - 1]][head.is_escaped][size];
}

/* The instruction's bit in its opcode, or 0 if others with that bit may differ from it. Without a
 * ModRM byte, REX.B is all that can name another register. */
static unsigned bit_of(struct head head, bool has_modrm, uint8_t modrm)
{
    if (!has_modrm)
        return 1U << (head.rex & REX_B);
    unsigned reg = (modrm >> 3 & 7U) | (head.rex & REX_R ? 8U : 0U);
    unsigned rm = (modrm & 7U) | (head.rex & REX_B ? 8U : 0U);
    return (modrm >> 6 == 3 ? rm == ENCODED_SP : reg == ENCODED_FP) ? 0 : 1U << reg;
}

size_t sf_opcodes_inert_length(const struct sf_opcodes *opcodes, const uint8_t *bytes)
{
    struct head head = head_of(bytes);
    const struct opcode *opcode = opcode_of(opcodes, bytes, head);
    const uint8_t *operand = bytes + head.length;
    bool is_memory = opcode->has_modrm && *operand >> 6 != 3;
    if (!((is_memory ? opcode->with_memory : opcode->with_register) &
          bit_of(head, opcode->has_modrm, *operand)))
        return 0;
    return head.length + (opcode->has_modrm ? sf_operand_length(operand[0], operand[1]) : 0) +
           opcode->immediate_length;
}

void sf_opcodes_learn(struct sf_opcodes *opcodes, const uint8_t *bytes, size_t modrm_offset,
                      const struct sf_instruction *instruction)
{
    struct head head = head_of(bytes);
    struct opcode *opcode = (struct opcode *)opcode_of(opcodes, bytes, head);
    const uint8_t *operand = bytes + head.length;
    bool has_modrm = modrm_offset > 0;
    size_t length = head.length + (has_modrm ? sf_operand_length(operand[0], operand[1]) : 0);
    if ((has_modrm && modrm_offset != head.length) || length > instruction->length ||
        !sf_is_inert(sf_arch_info(SF_ARCH_X86_64), instruction))
        return;
    if (!opcode->with_memory && !opcode->with_register)
        *opcode = (struct opcode){0, 0, has_modrm, (uint8_t)(instruction->length - length)};
    if (opcode->has_modrm != has_modrm || length + opcode->immediate_length != instruction->length)
        return;
    uint16_t *bits =
        has_modrm && *operand >> 6 != 3 ? &opcode->with_memory : &opcode->with_register;
    *bits |= (uint16_t)bit_of(head, has_modrm, *operand);
}
