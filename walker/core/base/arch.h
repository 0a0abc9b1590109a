/* Register conventions of each target architecture. */
#ifndef SF_CORE_ARCH_H
#define SF_CORE_ARCH_H

#include "surefoot.h"

#define SF_MAX_PRESERVED 11
/* Index of the frame pointer in sf_arch_info.preserved. */
#define SF_PRESERVED_FP 0

#ifdef __aarch64__
#define SF_HOST_ARCH SF_ARCH_AARCH64
#else
#define SF_HOST_ARCH SF_ARCH_X86_64
#endif

enum sf_x86_64_register {
    SF_RAX,
    SF_RDX,
    SF_RCX,
    SF_RBX,
    SF_RSI,
    SF_RDI,
    SF_RBP,
    SF_RSP,
    SF_R8,
    SF_R9,
    SF_R10,
    SF_R11,
    SF_R12,
    SF_R13,
    SF_R14,
    SF_R15,
};

enum sf_aarch64_register {
    SF_X0 = 0,
    SF_X3 = 3,
    SF_X12 = 12,
    SF_X13 = 13,
    SF_X19 = 19,
    SF_X22 = 22,
    SF_X28 = 28,
    SF_X29 = 29,
    SF_X30 = 30,
    SF_SP = 31,
};

struct sf_arch_info {
    enum sf_arch id;
    const char *name;
    bool is_darwin; /* native unwind rules then hold only at calls */
    unsigned register_count;
    const char *const *register_names;
    uint8_t sp;
    uint8_t fp;
    uint8_t result; /* of a C function */
    /* Registers that a C function leaves as it found them, the frame pointer first. */
    unsigned preserved_count;
    uint8_t preserved[SF_MAX_PRESERVED];
    /* A call pushes this many bytes, its return address, or else puts that in `link`. */
    int32_t call_push;
    uint8_t link;
    uint8_t shortest_instruction;
    const uint8_t *call_lengths; /* the commonest first, ending in 0 */
    uint64_t address_mask;       /* strips a return address's signature */
    int32_t sigreturn_number;
    /* Bytes below sp that a signal leaves alone. */
    int32_t red_zone;
    /* Offsets from a signal trampoline's sp to its ucontext_t and the registers in that. If a
     * SIGNAL rule has a caller_sp, they count from that instead. */
    int32_t signal_context_offset;
    int32_t signal_pc_offset;
    const int16_t *signal_register_offsets;
};

/* NULL for an architecture that cannot be walked. */
const struct sf_arch_info *sf_arch_info(enum sf_arch arch);

/* The same for macOS, and for the target's own system and width of addresses. */
const struct sf_arch_info *sf_darwin_arch_info(enum sf_arch arch);
const struct sf_arch_info *sf_target_arch_info(const struct sf_target *target);

/* Its sf_modules.address_bits. `target` may be NULL. */
unsigned sf_target_address_bits(const struct sf_target *target);

/* A value for sf_modules.address_bits. The mask is the kernel's NT_ARM_PAC_MASK, which is the same
 * for every process on a machine. */
unsigned sf_address_bits_below(uint64_t signature_mask);

/* The same for the processes of this machine. */
unsigned sf_host_address_bits(void);

static inline bool sf_register_known(const struct sf_registers *registers, unsigned number)
{
    return number < SF_REGISTER_COUNT && (registers->known >> number & 1U);
}

static inline void sf_register_set(struct sf_registers *registers, unsigned number, uint64_t value)
{
    if (number >= SF_REGISTER_COUNT)
        return;
    registers->value[number] = value;
    registers->known |= 1U << number;
}

#endif
