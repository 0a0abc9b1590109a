/* Steps with the trap flag. */
#include "oracle/step/processor.h"

#include "oracle/jvm/vmstructs.h"

#define TRAP_FLAG 0x100
#define BREAKPOINT 0xcc
#define REX2 0xd5
#define SYSCALL_SIZE 2

const uint64_t sf_return_address_size = 8;
const int64_t sf_call_wrapper_slot = -48;

__asm__(".pushsection .text\n"
        ".globl sf_fixed_breakpoint\n"
        ".hidden sf_fixed_breakpoint\n"
        "sf_fixed_breakpoint: int3\n"
        ".popsection");

bool sf_processor_init(struct sf_error *error)
{
    (void)error;
    return true;
}

static uint64_t value_of(const ucontext_t *context, int name)
{
    return (uint64_t)context->uc_mcontext.gregs[name];
}

uint64_t sf_context_pc(const ucontext_t *context)
{
    return value_of(context, REG_RIP);
}

void sf_context_set_pc(ucontext_t *context, uint64_t pc)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

uint64_t sf_context_syscall(const ucontext_t *context)
{
    return value_of(context, REG_RAX);
}

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

/* Reads no further than the instruction reaches. */
static enum sf_step_effect effect_at(uint64_t pc)
{
    const uint8_t *code = sf_own_pointer(pc);
    if (code[0] == 0x48 && code[1] == 0x8b && code[2] == 0xec)
        return SF_EFFECT_SET_FP;
    if (code[0] == 0x49 && code[1] == 0x8b && (code[2] == 0xa7 || code[2] == 0x67))
        return SF_EFFECT_LOAD_SP; /* mov rsp, [r15 + offset] */
    if ((code[0] & 0xfb) == 0x48 && code[1] == 0x8b && (code[2] & 0xc7) == 0x45 && code[3] & 0x80)
        return SF_EFFECT_LOAD_SLOT; /* mov register, [rbp - offset] */
    while (is_prefix(*code))
        code++;
    if (code[0] == REX2 && code[1] < 0x80)
        code += 2;

    switch (code[0]) {
    case 0xe8:
        return SF_EFFECT_CALL;
    case 0xc2:
    case 0xc3:
        return SF_EFFECT_RETURN;
    case 0xc9:
        return SF_EFFECT_LEAVE;
    case 0x0f:
        return code[1] == 0x05 ? SF_EFFECT_SYSCALL : SF_EFFECT_NONE;
    case 0xff:
        if ((code[1] >> 3 & 7) == 2)
            return SF_EFFECT_CALL;
        return (code[1] >> 3 & 7) == 4 ? SF_EFFECT_INDIRECT_JUMP : SF_EFFECT_NONE;
    default:
        return SF_EFFECT_NONE;
    }
}

struct sf_cpu_state sf_cpu_state_of(const ucontext_t *context)
{
    uint64_t pc = sf_context_pc(context);
    return (struct sf_cpu_state){.position = sf_code_position_at(pc),
                                 .effect = effect_at(pc),
                                 .sp = value_of(context, REG_RSP),
                                 .fp = value_of(context, REG_RBP),
                                 .method = value_of(context, REG_RBX),
                                 .bcp = value_of(context, REG_R13),
                                 .exception_pc = value_of(context, REG_RDX)};
}

int64_t sf_sp_field_loaded_at(uint64_t pc)
{
    bool has_long_offset = effect_at(pc) == SF_EFFECT_LOAD_SP && sf_own_byte(pc, 2) == 0xa7;
    return has_long_offset ? sf_own_int(pc, 3) : 0;
}

uint64_t sf_return_address(const struct sf_cpu_state *now)
{
    return sf_own_word(now->sp, 0);
}

uint64_t *sf_return_address_place(ucontext_t *context, uint64_t entry_sp, uint64_t call_fp,
                                  uint64_t address)
{
    (void)context, (void)call_fp;
    return *(uint64_t *)entry_sp == address ? (uint64_t *)entry_sp : NULL;
}

enum sf_advance sf_processor_advance(struct sf_processor *processor, ucontext_t *context)
{
    (void)processor;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    return SF_ADVANCE_PENDING;
}

void sf_processor_release(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

bool sf_processor_end_step(struct sf_processor *processor, const siginfo_t *info,
                           ucontext_t *context)
{
    (void)processor;
    if (info->si_code == SI_KERNEL)
        context->uc_mcontext.gregs[REG_RIP]--;
    return info->si_code != SI_KERNEL;
}

bool sf_processor_cancel_step(struct sf_processor *processor, ucontext_t *context)
{
    (void)processor;
    return value_of(context, REG_EFL) & TRAP_FLAG;
}

/* No trap comes between a system call and the next instruction. */
enum sf_step_effect sf_effect_between(const struct sf_cpu_state *last, uint64_t next_pc)
{
    uint64_t after = last->position.pc + SYSCALL_SIZE;
    return last->effect == SF_EFFECT_SYSCALL && next_pc != after ? effect_at(after) : last->effect;
}

void sf_set_breakpoint(uint64_t pc, uint32_t original, bool on)
{
    *(volatile uint8_t *)pc = on ? BREAKPOINT : (uint8_t)original;
}
