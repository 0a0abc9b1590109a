/* Inert instructions leave the frame alone, are no polls, and may go on to the next one. Nearly
 * all are, and flow analysis gets past them sooner if it asks only for their length. */
#ifndef SF_CORE_INERT_H
#define SF_CORE_INERT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sf_arch_info;
struct sf_instruction;

bool sf_is_inert(const struct sf_arch_info *arch, const struct sf_instruction *instruction);

/* The x86-64 opcodes that Capstone has shown to be inert. One serves for every address, which
 * forms do not, so that there are few enough to be learnt at once. */
struct sf_opcodes;

/* Release it with free(). */
struct sf_opcodes *sf_opcodes_create(void);

/* Each needs SF_MAX_INSTRUCTION_LENGTH bytes. The length is 0 unless it is known to be inert. */
size_t sf_opcodes_inert_length(const struct sf_opcodes *opcodes, const uint8_t *bytes);
void sf_opcodes_learn(struct sf_opcodes *opcodes, const uint8_t *bytes, size_t modrm_offset,
                      const struct sf_instruction *instruction);

/* The length of a ModRM byte with its SIB and displacement. */
static inline size_t sf_operand_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool is_absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    size_t displacement = mode == 1 ? 1 : 0;
    if (mode == 2 || is_absolute)
        displacement = 4;
    return (has_sib ? 2 : 1) + displacement;
}

#endif
