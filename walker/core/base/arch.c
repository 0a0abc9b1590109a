#include "walker/core/base/arch.h"

#include "walker/core/base/array.h"
#include "walker/core/base/modules.h"

#include <string.h>
#ifdef __APPLE__
#include <sys/ucontext.h>
#endif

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

// clang-format off
#define X86_64_CONVENTIONS \
    .id = SF_ARCH_X86_64, \
    .name = "x86-64", \
    .register_count = 16, \
    .register_names = x86_64_names, \
    .sp = SF_RSP, \
    .fp = SF_RBP, \
    .result = SF_RAX, \
    .preserved_count = 6, \
    .preserved = {SF_RBP, SF_RBX, SF_R12, SF_R13, SF_R14, SF_R15}, \
    .call_push = 8, \
    .shortest_instruction = 1, \
    .call_lengths = (const uint8_t[]){5, 3, 2, 6, 4, 7, 8, 0}, \
    .address_mask = UINT64_MAX, \
    .red_zone = 128
// clang-format on

static const struct sf_arch_info x86_64 = {
    X86_64_CONVENTIONS,
    .sigreturn_number = 15,
    .signal_pc_offset = GREG(16),
    .signal_register_offsets = x86_64_signal_offsets,
};

static const char *const aarch64_names[] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",
                                            "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
                                            "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
                                            "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"};

/* Here sp points at a siginfo_t of 128 bytes and then a ucontext_t, in which x0 to x30, sp and pc
 * start 184 bytes in. */
#define XREG(index) (128 + 184 + 8 * (index))
#define EIGHT_FROM(n)                                                                              \
    XREG(n), XREG((n) + 1), XREG((n) + 2), XREG((n) + 3), XREG((n) + 4), XREG((n) + 5),            \
        XREG((n) + 6), XREG((n) + 7)
static const int16_t aarch64_signal_offsets[] = {EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16),
                                                 EIGHT_FROM(24)};

// clang-format off
#define AARCH64_CONVENTIONS \
    .id = SF_ARCH_AARCH64, \
    .name = "aarch64", \
    .register_count = 32, \
    .register_names = aarch64_names, \
    .sp = SF_SP, \
    .fp = SF_X29, \
    .result = SF_X0, \
    .preserved_count = 11, \
    .preserved = {29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28}, \
    .link = SF_X30, \
    .shortest_instruction = 4, \
    .call_lengths = (const uint8_t[]){4, 0}

#define LINUX_AARCH64(address_bits) { \
    AARCH64_CONVENTIONS, \
    .address_mask = (UINT64_C(1) << (address_bits)) - 1, \
    .sigreturn_number = 139, \
    .signal_context_offset = 128, \
    .signal_pc_offset = XREG(32), \
    .signal_register_offsets = aarch64_signal_offsets}
// clang-format on

/* Each choice of CONFIG_ARM64_VA_BITS. The first stands in where the target does not say: Linux
 * maps nothing above 48 bits unless it is asked to. */
static const struct sf_arch_info aarch64[] = {LINUX_AARCH64(48), LINUX_AARCH64(36),
                                              LINUX_AARCH64(39), LINUX_AARCH64(42),
                                              LINUX_AARCH64(47), LINUX_AARCH64(52)};

/* macOS saves registers in a thread state, both for a signal and in a core file. */
static const int16_t darwin_x86_64_offsets[] = {
    [SF_RAX] = 0,  [SF_RBX] = 8,   [SF_RCX] = 16,  [SF_RDX] = 24,  [SF_RDI] = 32, [SF_RSI] = 40,
    [SF_RBP] = 48, [SF_RSP] = 56,  [SF_R8] = 64,   [SF_R9] = 72,   [SF_R10] = 80, [SF_R11] = 88,
    [SF_R12] = 96, [SF_R13] = 104, [SF_R14] = 112, [SF_R15] = 120,
};

static const struct sf_arch_info darwin_x86_64 = {
    X86_64_CONVENTIONS,
    .is_darwin = true,
    .signal_pc_offset = 128,
    .signal_register_offsets = darwin_x86_64_offsets,
};

#undef XREG
#define XREG(index) (8 * (index))
static const int16_t darwin_aarch64_offsets[] = {EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16),
                                                 EIGHT_FROM(24)};

static const struct sf_arch_info darwin_aarch64 = {
    AARCH64_CONVENTIONS,
    .is_darwin = true,
    .address_mask = (UINT64_C(1) << 47) - 1,
    .signal_pc_offset = XREG(32),
    .signal_register_offsets = darwin_aarch64_offsets,
};

const struct sf_arch_info *sf_darwin_arch_info(enum sf_arch arch)
{
    return arch == SF_ARCH_X86_64 ? &darwin_x86_64 : &darwin_aarch64;
}

const struct sf_arch_info *sf_target_arch_info(const struct sf_target *target)
{
    const struct sf_arch_info *arch = sf_arch_info(target->arch);
    for (size_t i = 0; arch && target->modules && i < target->modules->count; i++)
        if (strcmp(target->modules->items[i].name, "libjvm.dylib") == 0 ||
            strcmp(target->modules->items[i].name, "dyld") == 0)
            return sf_darwin_arch_info(target->arch);
    for (size_t i = 0; arch == aarch64 && i < SF_COUNT_OF(aarch64); i++)
        if ((unsigned)__builtin_popcountll(aarch64[i].address_mask) ==
            sf_target_address_bits(target))
            return &aarch64[i];
    return arch;
}

unsigned sf_target_address_bits(const struct sf_target *target)
{
    return target && target->modules ? target->modules->address_bits : 0;
}

const struct sf_arch_info *sf_arch_info(enum sf_arch arch)
{
    if (arch == SF_ARCH_AARCH64)
        return aarch64;
    return arch == SF_ARCH_X86_64 ? &x86_64 : NULL;
}

void sf_registers_from_context(const void *ucontext, struct sf_registers *registers)
{
#ifdef __APPLE__
    const struct sf_arch_info *arch = sf_darwin_arch_info(SF_HOST_ARCH);
    const char *context = (const char *)&((const ucontext_t *)ucontext)->uc_mcontext->__ss;
#else
    const struct sf_arch_info *arch = sf_arch_info(SF_HOST_ARCH);
    const char *context = ucontext;
#endif
    int32_t start = arch->signal_context_offset;
    registers->known = UINT32_MAX >> (SF_REGISTER_COUNT - arch->register_count);
    for (unsigned i = arch->register_count; i < SF_REGISTER_COUNT; i++)
        registers->value[i] = 0;
    memcpy(&registers->pc, context + (arch->signal_pc_offset - start), sizeof registers->pc);
    for (unsigned i = 0; i < arch->register_count; i++)
        memcpy(&registers->value[i], context + (arch->signal_register_offsets[i] - start),
               sizeof registers->value[i]);
}

unsigned sf_address_bits_below(uint64_t signature_mask)
{
    return signature_mask ? (unsigned)__builtin_ctzll(signature_mask) : 0;
}

unsigned sf_host_address_bits(void)
{
#ifdef __aarch64__
    /* XPACLRI strips the signature from x30. It is a hint, so a processor that signs nothing
     * ignores it. Bit 55 would make this a kernel's address. */
    const uint64_t all_bits = (UINT64_C(1) << 55) - 1;
    register uint64_t pointer __asm__("x30") = all_bits;
    __asm__("hint #7" : "+r"(pointer));
    return sf_address_bits_below(all_bits ^ pointer);
#else
    return 0;
#endif
}
