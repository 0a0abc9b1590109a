#include "replay/read/stopped/kernel_registers.h"

#include "walker/api/base.h"

#include <string.h>

enum {
    X86_64_PC_WORD = 16,
    X86_64_SP_WORD = 19,
    AARCH64_PC_WORD = 32,
};

bool sf_registers_from_kernel(enum sf_arch arch, const void *set, size_t size,
                              struct sf_registers *registers)
{
    /* The order of struct user_regs_struct. AArch64's is that of DWARF. */
    static const uint8_t x86_64_order[] = {SF_R15, SF_R14, SF_R13, SF_R12, SF_RBP,
                                           SF_RBX, SF_R11, SF_R10, SF_R9,  SF_R8,
                                           SF_RAX, SF_RCX, SF_RDX, SF_RSI, SF_RDI};
    uint64_t words[SF_KERNEL_REGISTER_WORDS];
    size_t count = 1 + (arch == SF_ARCH_X86_64 ? X86_64_SP_WORD : AARCH64_PC_WORD);
    if (size < count * sizeof words[0])
        return false;
    memcpy(words, set, count * sizeof words[0]);

    *registers = (struct sf_registers){0};
    if (arch == SF_ARCH_X86_64) {
        for (size_t i = 0; i < SF_COUNT_OF(x86_64_order); i++)
            sf_register_set(registers, x86_64_order[i], words[i]);
        sf_register_set(registers, SF_RSP, words[X86_64_SP_WORD]);
        registers->pc = words[X86_64_PC_WORD];
    } else {
        for (unsigned i = 0; i < AARCH64_PC_WORD; i++)
            sf_register_set(registers, i, words[i]);
        registers->pc = words[AARCH64_PC_WORD];
    }
    return true;
}
