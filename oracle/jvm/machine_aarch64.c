#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#include <string.h>

#define INSTRUCTION_SIZE 4
#define RET 0xd65f03c0
#define SVC 0xd4000001
#define MOV_X8_SIGRETURN 0xd2801168
#define POP_FRAME_RECORD 0xa8c17bfd /* ldp x29, x30, [sp], #16 */
/* Authenticating the return address, and the longest poll. */
#define MAX_INSTRUCTIONS_BEFORE_RET 6

const struct sf_machine sf_machine = {SF_ARCH_AARCH64, SF_SP, SF_X29, SF_X22, -7L * 8, -9L * 8};

void sf_set_context(ucontext_t *context, const struct sf_registers *registers)
{
    context->uc_mcontext.pc = registers->pc;
    context->uc_mcontext.sp = registers->value[SF_SP];
    context->uc_mcontext.regs[SF_X29] = registers->value[SF_X29];
    context->uc_mcontext.regs[SF_X22] = registers->value[SF_X22];
}

static uint32_t instruction_at(const uint8_t *code, size_t index)
{
    uint32_t instruction = 0;
    memcpy(&instruction, code + index * sizeof instruction, sizeof instruction);
    return instruction;
}

static bool adds_to_sp(uint32_t instruction)
{
    return (instruction & 0xff0003ff) == 0x910003ff || (instruction & 0xffe003ff) == 0x8b2003ff;
}

static bool jumps(uint32_t instruction)
{
    return (instruction & 0x7c000000) == 0x14000000 || (instruction & 0xfe000000) == 0xd6000000;
}

bool sf_has_released_frame(const uint8_t *code)
{
    uint32_t before = instruction_at(code - sizeof before, 0);
    if (instruction_at(code, 0) == POP_FRAME_RECORD ||
        (jumps(instruction_at(code, 0)) && (adds_to_sp(before) || before == POP_FRAME_RECORD)))
        return true;
    for (size_t i = 0; i <= MAX_INSTRUCTIONS_BEFORE_RET; i++) {
        uint32_t instruction = instruction_at(code, i);
        if (jumps(instruction) || adds_to_sp(instruction) || instruction == POP_FRAME_RECORD)
            return instruction == RET;
    }
    return false;
}

bool sf_is_signal_return(const uint8_t *code)
{
    return instruction_at(code, 0) == MOV_X8_SIGRETURN ||
           (instruction_at(code, 0) == SVC && instruction_at(code - 4, 0) == MOV_X8_SIGRETURN);
}

/* glibc's table takes x0 for the CFA even after the result has been put there. */
bool sf_ends_in_long_jump(const uint8_t *end)
{
    const uint32_t br_x30 = 0xd61f03c0;
    return instruction_at(end - 4, 0) == br_x30;
}

bool sf_links_frame_at(uint64_t pc)
{
    bool is_hint =
        (instruction_at(sf_own_pointer(pc), 0) & 0xfffff01f) == 0xd503201f; /* which may sign lr */
    return instruction_at(sf_own_pointer(is_hint ? pc + INSTRUCTION_SIZE : pc), 0) ==
           0xa9bf7bfd; /* stp fp, lr, [sp, -16]! */
}

bool sf_has_frame_record(uint64_t start, uint64_t pc)
{
    for (; start < pc; start += INSTRUCTION_SIZE) {
        if ((instruction_at(sf_own_pointer(start), 0) & 0xffc003ff) ==
            0x910003fd) /* add fp, sp, offset */
            return true;
    }
    return false;
}

bool sf_builds_frame(uint64_t start, uint64_t end)
{
    for (uint64_t pc = start; pc < end; pc += INSTRUCTION_SIZE) {
        if ((instruction_at(sf_own_pointer(pc), 0) & 0xffc07fff) ==
            0xa9007bfd) /* stp fp, lr, [sp, offset] */
            return true;
    }
    return false;
}
