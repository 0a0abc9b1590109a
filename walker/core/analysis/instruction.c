#include "walker/core/analysis/instruction.h"

uint32_t sf_written_registers(const struct sf_instruction *instruction)
{
    uint32_t written = instruction->clobbered;
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind != SF_EFFECT_STORE)
            written |= 1U << instruction->effects[i].reg;
    return written;
}

bool sf_goes_on_with_links(const struct sf_arch_info *arch,
                           const struct sf_instruction *instruction)
{
    uint32_t links = 1U << arch->sp | 1U << arch->fp | (arch->call_push ? 0 : 1U << arch->link);
    return instruction->control == SF_CONTROL_NEXT && !(sf_written_registers(instruction) & links);
}
