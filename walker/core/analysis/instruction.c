#include "core/analysis/instruction.h"

uint32_t sf_written_registers(const struct sf_instruction *instruction)
{
    uint32_t written = instruction->clobbered;
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind != SF_EFFECT_STORE)
            written |= 1U << instruction->effects[i].reg;
    return written;
}

bool sf_instructions_equal(const struct sf_instruction *a, const struct sf_instruction *b)
{
    bool is_equal = a->target == b->target && a->clobbered == b->clobbered &&
                    a->length == b->length && a->control == b->control &&
                    a->target_register == b->target_register && a->target_base == b->target_base &&
                    a->target_offset == b->target_offset && a->is_poll == b->is_poll &&
                    a->is_system_call == b->is_system_call && a->effect_count == b->effect_count;
    for (unsigned i = 0; is_equal && i < a->effect_count; i++)
        is_equal = a->effects[i].kind == b->effects[i].kind &&
                   a->effects[i].reg == b->effects[i].reg &&
                   a->effects[i].base == b->effects[i].base &&
                   a->effects[i].offset == b->effects[i].offset;
    return is_equal;
}

bool sf_goes_on_with_links(const struct sf_arch_info *arch,
                           const struct sf_instruction *instruction)
{
    uint32_t links = 1U << arch->sp | 1U << arch->fp | (arch->call_push ? 0 : 1U << arch->link);
    return instruction->control == SF_CONTROL_NEXT && !(sf_written_registers(instruction) & links);
}
