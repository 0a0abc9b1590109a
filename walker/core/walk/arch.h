/* Register conventions of each target architecture. */
#ifndef SF_CORE_ARCH_H
#define SF_CORE_ARCH_H

#include "surefoot.h"

#define SF_MAX_PRESERVED 11
/* Index of the frame pointer in sf_arch_info.preserved. */
#define SF_PRESERVED_FP 0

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

struct sf_arch_info {
    const char *name;
    unsigned register_count;
    const char *const *register_names;
    uint8_t sp;
    uint8_t fp;
    uint8_t result; /* of a C function */
    /* Registers that a C function leaves as it found them, the frame pointer first. */
    unsigned preserved_count;
    uint8_t preserved[SF_MAX_PRESERVED];
    /* Bytes that a call pushes: its return address. */
    int32_t call_push;
    /* Bytes below sp that a signal leaves alone. */
    int32_t red_zone;
    /* Offsets from a signal trampoline's sp to the interrupted registers. */
    int32_t signal_pc_offset;
    const int16_t *signal_register_offsets;
};

/* NULL for an architecture that cannot be walked. */
const struct sf_arch_info *sf_arch_info(enum sf_arch arch);

static inline bool sf_register_known(const struct sf_registers *registers, unsigned number)
{
    return number < SF_REGISTER_COUNT && (registers->known >> number & 1U);
}

static inline void sf_register_set(struct sf_registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

#endif
