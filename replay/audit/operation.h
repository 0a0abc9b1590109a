/* What an instruction does, read from its bytes. This shares no code with the walker's decoder or
 * with Capstone, so that a mistake of theirs cannot also be the audit's. */
#ifndef SF_REPLAY_AUDIT_OPERATION_H
#define SF_REPLAY_AUDIT_OPERATION_H

#include "walker/api/inspection.h"

/* Holds a word on its way from memory to memory. */
#define SF_TEMPORARY SF_REGISTER_COUNT

enum sf_transfer_kind {
    SF_COPY,     /* reg = base + number, or the number alone if base is SF_NO_REGISTER */
    SF_LOAD,     /* reg = the word at base + number */
    SF_STORE,    /* `size` bytes at base + number = reg, which may be SF_NO_REGISTER */
    SF_ADD,      /* reg = base + the register that `number` names */
    SF_SUBTRACT, /* reg = base - that register */
    SF_MASK,     /* reg = base & number */
    SF_INSERT,   /* the 16 bits of reg from bit `size` up = number */
};

struct sf_transfer {
    uint8_t kind; /* enum sf_transfer_kind */
    uint8_t reg;
    uint8_t base;
    uint16_t size;
    uint64_t number;
};

struct sf_operation {
    uint64_t target;
    struct sf_range literal; /* data that it loads from among the code */
    uint32_t overwritten;    /* a bit for each register that gets an unknown value, last of all */
    uint8_t length;
    uint8_t control; /* enum sf_control */
    uint8_t target_register;
    bool is_filler; /* a nop or a trap: no code starts with one */
    uint8_t transfer_count;
    struct sf_transfer transfers[3];
};

/* False for what HotSpot's assemblers never emit, which is how data is told from code. */
typedef bool sf_operation_reader(const uint8_t *bytes, size_t size, uint64_t pc,
                                 struct sf_operation *operation);
sf_operation_reader sf_read_x86_64_operation, sf_read_aarch64_operation;

static inline bool sf_read_operation(enum sf_arch arch, const uint8_t *bytes, size_t size,
                                     uint64_t pc, struct sf_operation *operation)
{
    *operation = (struct sf_operation){.target_register = SF_NO_REGISTER};
    return (arch == SF_ARCH_AARCH64 ? sf_read_aarch64_operation
                                    : sf_read_x86_64_operation)(bytes, size, pc, operation);
}

static inline bool sf_falls_through(const struct sf_operation *operation)
{
    return operation->control == SF_CONTROL_NEXT || operation->control == SF_CONTROL_BRANCH ||
           operation->control == SF_CONTROL_CALL;
}

/* For the architectures' files. */

static inline void sf_transfer(struct sf_operation *operation, enum sf_transfer_kind kind,
                               unsigned reg, unsigned base, int64_t number)
{
    if (reg != SF_NO_REGISTER)
        operation->transfers[operation->transfer_count++] =
            (struct sf_transfer){(uint8_t)kind, (uint8_t)reg, (uint8_t)base, 0, (uint64_t)number};
}

static inline void sf_store(struct sf_operation *operation, unsigned reg, unsigned base,
                            int64_t offset, unsigned size)
{
    if (base != SF_NO_REGISTER)
        operation->transfers[operation->transfer_count++] =
            (struct sf_transfer){SF_STORE, (uint8_t)(size == SF_WORD_SIZE ? reg : SF_NO_REGISTER),
                                 (uint8_t)base, (uint16_t)size, (uint64_t)offset};
}

static inline void sf_overwrite(struct sf_operation *operation, unsigned reg)
{
    if (reg < SF_REGISTER_COUNT)
        operation->overwritten |= 1U << reg;
}

#endif
