#include "hserr/context.h"

#include <inttypes.h>
#include <stdio.h>

#define LINES_BEFORE_PC 8
#define BYTES_BEFORE_PC 96
#define AARCH64_LENGTH UINT64_C(4)

static uint64_t instruction_length(struct sf_flow *flow, uint64_t address)
{
    struct sf_instruction instruction;
    return sf_flow_decode(flow, address, &instruction, NULL, 0) ? instruction.length : 0;
}

/* x86 cannot be decoded backwards, but decoding from a wrong start soon falls into step. So the
 * first half of what is decoded is never shown. */
static uint64_t find_start(struct sf_flow *flow, uint64_t pc)
{
    for (uint64_t back = pc < BYTES_BEFORE_PC ? 0 : BYTES_BEFORE_PC; back > 0; back--) {
        uint64_t starts[BYTES_BEFORE_PC];
        size_t count = 0;
        uint64_t address = pc - back;
        for (uint64_t length = 0; address < pc && (length = instruction_length(flow, address));
             address += length)
            starts[count++] = address;
        if (address == pc && count > 0)
            return starts[count / 2 > LINES_BEFORE_PC ? count - LINES_BEFORE_PC : count / 2];
    }
    return pc;
}

void sf_log_disassemble_x86_64(struct sf_flow *flow, struct sf_crash *crash)
{
    struct sf_instruction instruction;
    for (uint64_t address = find_start(flow, crash->pc); crash->context_count < SF_CRASH_CONTEXT;
         address += instruction.length) {
        struct sf_crash_line *line = &crash->context[crash->context_count];
        if (!sf_flow_decode(flow, address, &instruction, line->text, sizeof line->text))
            break;
        line->address = address;
        crash->context_count++;
    }
}

void sf_log_disassemble_aarch64(const struct sf_memory *memory, struct sf_crash *crash)
{
    csh capstone = 0;
    if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) != CS_ERR_OK)
        return;
    for (uint64_t i = 0; i < SF_CRASH_CONTEXT; i++) {
        uint64_t address = crash->pc + (i - LINES_BEFORE_PC) * AARCH64_LENGTH;
        uint32_t word = 0;
        cs_insn *decoded = NULL;
        if (!sf_read(memory, address, &word, sizeof word))
            continue;
        struct sf_crash_line *line = &crash->context[crash->context_count++];
        line->address = address;
        snprintf(line->text, sizeof line->text, ".inst 0x%08" PRIx32, word);
        if (cs_disasm(capstone, (const uint8_t *)&word, sizeof word, address, 1, &decoded) == 1) {
            snprintf(line->text, sizeof line->text, "%.16s%s%.72s", decoded->mnemonic,
                     decoded->op_str[0] ? " " : "", decoded->op_str);
            cs_free(decoded, 1);
        }
    }
    cs_close(&capstone);
}
