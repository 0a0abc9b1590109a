#include "step/moment.h"

#include "step/own_jvm.h"

#define REX2 0xd5
#define PUSH_RBP 0x55

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

/* Reads no further than the instruction reaches. */
enum sf_effect sf_effect_at(uint64_t pc)
{
    const uint8_t *code = sf_own_pointer(pc);
    if (code[0] == 0x48 && code[1] == 0x8b && code[2] == 0xec)
        return SF_EFFECT_SET_FP;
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

struct sf_moment sf_moment_of(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t pc = (uint64_t)registers[REG_RIP];
    return (struct sf_moment){.site = sf_site_at(pc),
                              .effect = sf_effect_at(pc),
                              .sp = (uint64_t)registers[REG_RSP],
                              .fp = (uint64_t)registers[REG_RBP],
                              .method = (uint64_t)registers[REG_RBX],
                              .exception_pc = (uint64_t)registers[REG_RDX],
                              .bcp = (uint64_t)registers[REG_R13]};
}

bool sf_links_frame_at(uint64_t pc)
{
    return sf_own_byte(pc, 0) == PUSH_RBP && sf_effect_at(pc + 1) == SF_EFFECT_SET_FP;
}
