#include "replay/read/hserr/disassembly.h"

#define LINES_BEFORE_PC 8
#define BYTES_BEFORE_PC 96

static uint64_t instruction_length(struct sf_flow *flow, uint64_t address)
{
    struct sf_instruction instruction;
    return sf_flow_decode(flow, address, &instruction) ? instruction.length : 0;
}

/* x86 cannot be decoded backwards, but decoding from a wrong start soon resynchronises. So the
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

void sf_log_disassemble(struct sf_flow *flow, struct sf_crash *crash)
{
    struct sf_instruction instruction;
    for (uint64_t address = find_start(flow, crash->pc); crash->context_count < SF_CRASH_CONTEXT;
         address += instruction.length) {
        struct sf_crash_line *line = &crash->context[crash->context_count];
        if (!sf_flow_disassemble(flow, address, &instruction, line->text, sizeof line->text))
            break;
        line->address = address;
        crash->context_count++;
    }
}
