/* The addresses that one instruction uses, and the operands that make them. */
#ifndef SF_REPLAY_READ_INPUT_OPERANDS_H
#define SF_REPLAY_READ_INPUT_OPERANDS_H

#include "replay/read/input/crash.h"
#include "walker/api/inspection.h"

struct sf_use {
    enum sf_access access;
    struct sf_operand operand;
    bool has_address; /* not if a register or word that it takes is unknown */
    uint64_t address;
    uint64_t size;
};

struct sf_uses {
    struct sf_use items[4]; /* memory first, then where control goes */
    size_t count;
    uint64_t length;           /* of the instruction; 0 if it cannot be decoded */
    struct sf_operand divisor; /* if it divides */
};

struct sf_code_view {
    const struct sf_arch_info *arch;
    const struct sf_memory *memory;
    struct sf_flow *flow; /* of that memory */
};

/* For the instruction at registers->pc. */
void sf_find_uses(const struct sf_code_view *code, const struct sf_registers *registers,
                  struct sf_uses *uses);

#endif
