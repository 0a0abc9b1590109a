/* The small vocabulary to which each architecture reduces its instructions. */
#ifndef SF_CORE_INSTRUCTION_H
#define SF_CORE_INSTRUCTION_H

#include "walker/core/base/arch.h"

#define SF_MAX_INSTRUCTION_LENGTH 15
#define SF_MAX_EFFECTS 3
#define SF_NO_REGISTER UINT8_MAX

enum sf_control {
    SF_CONTROL_NEXT,
    SF_CONTROL_BRANCH,        /* to `target`, or on */
    SF_CONTROL_JUMP,          /* to `target` */
    SF_CONTROL_JUMP_INDIRECT, /* through `target_register`, or through memory */
    SF_CONTROL_CALL,          /* to `target`, which is 0 if the call is indirect */
    SF_CONTROL_RETURN,
    SF_CONTROL_TRAP,
};

enum sf_effect_kind {
    SF_EFFECT_SET,      /* reg = base + offset */
    SF_EFFECT_LOAD,     /* reg = *(base + offset) */
    SF_EFFECT_STORE,    /* *(base + offset) = reg, which may be SF_NO_REGISTER */
    SF_EFFECT_NUMBER,   /* reg = offset */
    SF_EFFECT_ADDRESS,  /* reg = some wider constant */
    SF_EFFECT_ADD,      /* reg = base + the register that `offset` names */
    SF_EFFECT_SUBTRACT, /* reg = base - the register that `offset` names */
    SF_EFFECT_ALIGN,    /* reg = base, rounded down */
};

struct sf_effect {
    uint8_t kind; /* enum sf_effect_kind */
    uint8_t reg;
    uint8_t base;
    int32_t offset;
};

struct sf_instruction {
    uint64_t target;
    uint32_t clobbered; /* a bit for each register that gets a value not worth following */
    uint8_t length;
    uint8_t control; /* enum sf_control */
    uint8_t target_register;
    uint8_t target_base; /* the target is in memory at this register plus `target_offset` */
    int32_t target_offset;
    bool is_poll; /* has the form of a safepoint poll */
    bool is_system_call;
    uint8_t effect_count;
    struct sf_effect effects[SF_MAX_EFFECTS]; /* in order, after the clobbering */
};

/* A bit for each register that the instruction writes. */
static inline uint32_t sf_written_registers(const struct sf_instruction *instruction)
{
    uint32_t written = instruction->clobbered;
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind != SF_EFFECT_STORE)
            written |= 1U << instruction->effects[i].reg;
    return written;
}

/* For the architectures' files. */

static inline void sf_add_effect(struct sf_instruction *out, enum sf_effect_kind kind, uint8_t reg,
                                 uint8_t base, int64_t offset)
{
    out->effects[out->effect_count++] =
        (struct sf_effect){(uint8_t)kind, reg, base, (int32_t)offset};
}

static inline void sf_add_constant(struct sf_instruction *out, uint8_t reg, int64_t value)
{
    bool fits = value >= INT32_MIN && value <= INT32_MAX;
    sf_add_effect(out, fits ? SF_EFFECT_NUMBER : SF_EFFECT_ADDRESS, reg, 0, fits ? value : 0);
}

static inline void sf_add_clobber(struct sf_instruction *out, uint8_t reg)
{
    if (reg != SF_NO_REGISTER)
        out->clobbered |= 1U << reg;
}

#endif
