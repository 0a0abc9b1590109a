#include "core/walk/arch.h"

static const char *const x86_64_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
                                           "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

/* Once a handler has returned into the trampoline, sp points at a ucontext_t. Its registers start
 * 40 bytes in, in the order r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip. */
#define GREG(index) (40 + 8 * (index))
static const int16_t x86_64_signal_offsets[] = {
    [SF_R8] = GREG(0),   [SF_R9] = GREG(1),   [SF_R10] = GREG(2),  [SF_R11] = GREG(3),
    [SF_R12] = GREG(4),  [SF_R13] = GREG(5),  [SF_R14] = GREG(6),  [SF_R15] = GREG(7),
    [SF_RDI] = GREG(8),  [SF_RSI] = GREG(9),  [SF_RBP] = GREG(10), [SF_RBX] = GREG(11),
    [SF_RDX] = GREG(12), [SF_RAX] = GREG(13), [SF_RCX] = GREG(14), [SF_RSP] = GREG(15),
};

static const struct sf_arch_info x86_64 = {
    .name = "x86-64",
    .register_count = 16,
    .register_names = x86_64_names,
    .sp = SF_RSP,
    .fp = SF_RBP,
    .result = SF_RAX,
    .preserved_count = 6,
    .preserved = {SF_RBP, SF_RBX, SF_R12, SF_R13, SF_R14, SF_R15},
    .call_push = 8,
    .red_zone = 128,
    .signal_pc_offset = GREG(16),
    .signal_register_offsets = x86_64_signal_offsets,
};

const struct sf_arch_info *sf_arch_info(enum sf_arch arch)
{
    return arch == SF_ARCH_X86_64 ? &x86_64 : NULL;
}
