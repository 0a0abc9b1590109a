/* Inert instructions leave the frame alone, are no polls, and may go on to the next one. Nearly
 * all are, and flow analysis gets past them sooner if it asks only for their length. */
#ifndef SF_CORE_INERT_H
#define SF_CORE_INERT_H

#include "core/analysis/instruction.h"
#include "core/walk/memory.h"

/* The x86-64 opcodes that Capstone has shown to be inert. One serves for every address, which
 * forms do not, and they lie close together, so that all can be fetched at once. Zero at first. */
struct sf_opcodes {
    uint8_t count;
    uint8_t indices[2][3][256]; /* escaped or not; with no REX, with one, with REX.W */
    struct sf_opcode {
        /* By kind of operand, a bit for each value of ModRM's reg field with which it is inert. */
        uint16_t with_memory, with_register;
        bool has_modrm;
        uint8_t immediate_length;
    } items[UINT8_MAX + 1]; /* the first is never inert */
};

enum {
    SF_ESCAPE = 0x0f,
    SF_REX = 0x40,
    SF_REX_W = 8,
    SF_REX_R = 4,
    SF_REX_B = 1,
    SF_ENCODED_SP = 4,
    SF_ENCODED_FP = 5,
};

struct sf_opcode_head {
    size_t length;
    uint8_t rex;
    bool is_escaped;
    unsigned rex_class;
};

static inline struct sf_opcode_head sf_opcode_head_of(const uint8_t *bytes)
{
    bool has_rex = (bytes[0] & 0xf0) == SF_REX;
    bool is_escaped = bytes[has_rex] == SF_ESCAPE;
    uint8_t rex = (uint8_t)(bytes[0] * has_rex);
    return (struct sf_opcode_head){(size_t)has_rex + is_escaped + 1, rex, is_escaped,
                                   has_rex + (unsigned)(rex & SF_REX_W) / SF_REX_W};
}

/* The length of a ModRM byte with its SIB and displacement. A branch here would be mispredicted. */
static inline size_t sf_operand_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    unsigned has_sib = (mode != 3) & ((modrm & 7) == SF_ENCODED_SP);
    unsigned base = (has_sib ? sib : modrm) & 7U;
    unsigned is_wide = (mode == 2) | ((mode == 0) & (base == SF_ENCODED_FP));
    return 1 + has_sib + (mode == 1) + 4 * is_wide;
}

/* The instruction's bit in its opcode, or 0 if others with that bit may differ from it. Without a
 * ModRM byte, REX.B is all that can name another register. */
static inline unsigned sf_opcode_bit(struct sf_opcode_head head, bool has_modrm, uint8_t modrm)
{
    unsigned reg = (modrm >> 3 & 7U) | (head.rex & SF_REX_R) * 2U;
    unsigned rm = (modrm & 7U) | (head.rex & SF_REX_B) * 8U;
    unsigned may_touch_frame = (rm == SF_ENCODED_SP) & ((modrm >> 6 == 3) | (reg == SF_ENCODED_FP));
    return has_modrm ? (1U ^ may_touch_frame) << reg : 1U << (head.rex & SF_REX_B);
}

/* Each needs SF_MAX_INSTRUCTION_LENGTH bytes. The length is 0 unless it is known to be inert. */
static inline size_t sf_opcodes_inert_length(const struct sf_opcodes *opcodes, const uint8_t *bytes)
{
    struct sf_opcode_head head = sf_opcode_head_of(bytes);
    const uint8_t *operand = bytes + head.length;
    struct sf_opcode opcode =
        opcodes->items[opcodes->indices[head.is_escaped][head.rex_class][operand[-1]]];
    bool is_memory = opcode.has_modrm & (*operand >> 6 != 3);
    unsigned bits = is_memory ? opcode.with_memory : opcode.with_register;
    if (!(bits & sf_opcode_bit(head, opcode.has_modrm, *operand)))
        return 0;
    return head.length + opcode.has_modrm * sf_operand_length(operand[0], operand[1]) +
           opcode.immediate_length;
}

void sf_opcodes_learn(struct sf_opcodes *opcodes, const uint8_t *bytes, size_t modrm_offset,
                      const struct sf_instruction *instruction);

static inline void sf_opcodes_prefetch(const struct sf_opcodes *opcodes)
{
    const char *end = (const char *)&opcodes->items[opcodes->count];
    for (const char *line = (const char *)opcodes; line <= end; line += SF_CACHE_LINE)
        __builtin_prefetch(line);
}

bool sf_is_inert(const struct sf_arch_info *arch, const struct sf_instruction *instruction);

#endif
