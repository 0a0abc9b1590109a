#include "core/analysis/inert.h"

#include <string.h>

SF_USUAL bool sf_is_inert(const struct sf_arch_info *arch, const struct sf_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        struct sf_effect effect = instruction->effects[i];
        if ((effect.kind == SF_EFFECT_STORE || effect.kind == SF_EFFECT_LOAD) &&
            effect.reg == arch->fp && effect.base == arch->sp)
            return false;
    }
    return !instruction->is_poll &&
           (instruction->control == SF_CONTROL_NEXT || instruction->control == SF_CONTROL_BRANCH) &&
           !(sf_written_registers(instruction) >> arch->sp & 1);
}

void sf_opcodes_learn(struct sf_opcodes *opcodes, const uint8_t *bytes, size_t modrm_offset,
                      const struct sf_instruction *instruction)
{
    struct sf_opcode_head head = sf_opcode_head_of(bytes);
    const uint8_t *operand = bytes + head.length;
    bool has_modrm = modrm_offset > 0;
    size_t length = head.length + (has_modrm ? sf_operand_length(operand[0], operand[1]) : 0);
    if ((has_modrm && modrm_offset != head.length) || length > instruction->length ||
        !sf_is_inert(sf_arch_info(SF_ARCH_X86_64), instruction))
        return;
    uint8_t *index = &opcodes->indices[head.is_escaped][head.rex_class][operand[-1]];
    if (*index == 0) {
        /* Only bytes that are no code have so many. */
        if (opcodes->count == UINT8_MAX)
            memset(opcodes, 0, sizeof *opcodes);
        *index = ++opcodes->count;
        opcodes->items[*index] =
            (struct sf_opcode){0, 0, has_modrm, (uint8_t)(instruction->length - length)};
    }
    struct sf_opcode *opcode = &opcodes->items[*index];
    if (opcode->has_modrm != has_modrm || length + opcode->immediate_length != instruction->length)
        return;
    uint16_t *bits =
        has_modrm && *operand >> 6 != 3 ? &opcode->with_memory : &opcode->with_register;
    *bits |= (uint16_t)sf_opcode_bit(head, has_modrm, *operand);
}
