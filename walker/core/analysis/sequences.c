/* Short sequences of instructions that need no search: calls, jumps and sigreturn. */
#include "walker/core/analysis/paths.h"

enum {
    MAX_STRAIGHT_INSTRUCTIONS = 32,
    MAX_VENEER_INSTRUCTIONS = 3,
    LONGEST_WRITE = 10, /* movabs */
    CALL_RAX_LENGTH = 2,
    PIECES_OF_A_WORD = 4,
};

static bool decode_before(struct sf_flow *flow, uint64_t end, size_t length,
                          struct sf_instruction *instruction)
{
    uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
    return sf_read(&flow->memory, end - length, bytes, length) &&
           flow->decoder.decode(&flow->decoder, bytes, length, end - length, instruction) &&
           instruction->length == length;
}

bool sf_flow_call_before(struct sf_flow *flow, uint64_t address, size_t length,
                         struct sf_instruction *call)
{
    return decode_before(flow, address, length, call) && call->control == SF_CONTROL_CALL;
}

bool sf_flow_follows_call(struct sf_flow *flow, uint64_t address)
{
    struct sf_instruction call;
    for (const uint8_t *length = flow->arch->call_lengths; *length; length++)
        if (sf_flow_call_before(flow, address, *length, &call))
            return true;
    return false;
}

bool sf_flow_write_before(struct sf_flow *flow, uint64_t pc, uint8_t reg,
                          struct sf_instruction *instruction)
{
    for (size_t length = LONGEST_WRITE; length > 0 && reg != SF_NO_REGISTER; length--)
        if (decode_before(flow, pc, length, instruction) &&
            (sf_written_registers(instruction) >> reg & 1))
            return true;
    return false;
}

bool sf_flow_calls_verify_oop(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                              const struct sf_instruction *instruction)
{
    struct sf_instruction load;
    return routine->verify_oop_pops && instruction->control == SF_CONTROL_CALL &&
           instruction->target_register == SF_RAX &&
           sf_flow_write_before(flow, pc, SF_RAX, &load) &&
           (load.effect_count == 0 || load.effects[0].kind == SF_EFFECT_LOAD);
}

uint64_t sf_flow_verify_oop_before(struct sf_flow *flow, uint64_t address)
{
    struct sf_instruction call;
    uint64_t pc = address - CALL_RAX_LENGTH;
    return sf_flow_call_before(flow, address, CALL_RAX_LENGTH, &call) &&
                   sf_flow_calls_verify_oop(flow, &(struct sf_routine){.verify_oop_pops = true}, pc,
                                            &call)
               ? pc
               : 0;
}

uint64_t sf_flow_veneer_target(struct sf_flow *flow, uint64_t pc)
{
    const struct sf_arch_info *arch = flow->arch;
    uint32_t links = 1U << arch->sp | 1U << arch->fp | (arch->call_push ? 0 : 1U << arch->link);
    struct sf_instruction instruction;
    for (unsigned i = 0; i < MAX_VENEER_INSTRUCTIONS && sf_flow_decode(flow, pc, &instruction);
         i++) {
        if (instruction.control != SF_CONTROL_NEXT || (sf_written_registers(&instruction) & links))
            return instruction.control == SF_CONTROL_JUMP ? instruction.target : 0;
        pc += instruction.length;
    }
    return 0;
}

bool sf_flow_returns_from_signal(struct sf_flow *flow, uint64_t pc)
{
    struct sf_instruction number;
    struct sf_instruction call;
    return sf_flow_decode(flow, pc, &number) && number.effect_count == 1 &&
           number.effects[0].kind == SF_EFFECT_NUMBER &&
           number.effects[0].offset == flow->arch->sigreturn_number &&
           sf_flow_decode(flow, pc + number.length, &call) && call.is_system_call;
}

/* The instruction that loads an address ends with it. */
static void find_x86_64_target(struct sf_flow *flow, uint8_t reg, struct sf_jump *jump)
{
    struct sf_instruction load;
    if (sf_flow_write_before(flow, jump->code.start, reg, &load) && load.effect_count == 1 &&
        load.effects[0].kind == SF_EFFECT_ADDRESS &&
        sf_read_word(&flow->memory, jump->code.start - SF_WORD_SIZE, &jump->target))
        jump->code.start -= load.length;
}

/* movz or movn sets 16 bits and fills the rest, and each movk after it replaces 16. */
static void find_aarch64_target(struct sf_flow *flow, uint8_t reg, struct sf_jump *jump)
{
    const uint32_t opcode_and_register = 0xff80001f;
    const uint32_t movn = 0x92800000U | reg;
    const uint32_t movz = 0xd2800000U | reg;
    const uint32_t movk = 0xf2800000U | reg;
    uint64_t value = 0;
    uint64_t known = 0;
    uint32_t word;
    for (unsigned count = 1; count <= PIECES_OF_A_WORD; count++) {
        uint64_t pc = jump->code.start - count * sizeof word;
        if (!sf_read(&flow->memory, pc, &word, sizeof word))
            return;
        uint32_t kind = word & opcode_and_register;
        unsigned shift = (word >> 21 & 3) * 16;
        uint64_t piece = (uint64_t)(word >> 5 & UINT16_MAX) << shift;
        value |= (kind == movn ? ~piece : piece) & ~known;
        known |= (uint64_t)UINT16_MAX << shift;
        if (kind == movn || kind == movz)
            *jump = (struct sf_jump){{pc, jump->code.end}, value};
        if (kind != movk)
            return;
    }
}

bool sf_flow_next_jump(struct sf_flow *flow, uint64_t pc, struct sf_jump *jump)
{
    struct sf_instruction last;
    for (unsigned count = 0;; count++, pc += last.length) {
        if (count == MAX_STRAIGHT_INSTRUCTIONS || !sf_flow_decode(flow, pc, &last))
            return false;
        if (last.control != SF_CONTROL_NEXT)
            break;
    }
    *jump = (struct sf_jump){{pc, pc + last.length}, last.target};
    if (last.control != SF_CONTROL_JUMP_INDIRECT || last.target_register == SF_NO_REGISTER)
        return last.control == SF_CONTROL_JUMP;
    if (flow->arch->id == SF_ARCH_AARCH64)
        find_aarch64_target(flow, last.target_register, jump);
    else
        find_x86_64_target(flow, last.target_register, jump);
    return true;
}
