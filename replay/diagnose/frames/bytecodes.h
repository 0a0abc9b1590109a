/* A method's bytecodes, as HotSpot has rewritten them. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_BYTECODES_H
#define SF_REPLAY_DIAGNOSE_FRAMES_BYTECODES_H

#include "replay/diagnose/frames/inspector.h"

/* JVMS 4.6 and 6.5. */
enum {
    SF_ACC_STATIC = 0x8,
    SF_ACC_SYNCHRONIZED = 0x20,
};

enum {
    SF_IRETURN = 172,
    SF_RETURN = 177,
    SF_MONITORENTER = 194,
    SF_MONITOREXIT = 195,
};

/* In the order of their loads and stores. */
enum sf_slot_type {
    SF_SLOT_INT,
    SF_SLOT_LONG,
    SF_SLOT_FLOAT,
    SF_SLOT_DOUBLE,
    SF_SLOT_REFERENCE,
    SF_SLOT_NONE,
};

static inline unsigned sf_slot_width(enum sf_slot_type type)
{
    return type == SF_SLOT_LONG || type == SF_SLOT_DOUBLE ? 2 : 1;
}

struct sf_code {
    const uint8_t *bytes;
    uint32_t size;
    uint8_t first_fast_bytecode; /* as in struct sf_layouts */
};

/* What one instruction does to the locals, and where control goes from it. */
struct sf_bytecode {
    uint32_t length;
    enum sf_slot_type type; /* SF_SLOT_NONE if it touches no local */
    uint16_t slot;
    bool is_store;
    bool falls_through;
    uint32_t target_count;
    uint32_t first_target, other_targets; /* where their offsets are */
    uint8_t target_size, target_stride;
};

/* Fails on jsr, ret and a breakpoint, and on what is no instruction. */
bool sf_bytecode_decode(const struct sf_code *code, uint32_t bci, struct sf_bytecode *bytecode);

/* It may lie outside the code. */
int64_t sf_bytecode_target(const struct sf_code *code, uint32_t bci,
                           const struct sf_bytecode *bytecode, uint32_t index);

static inline uint16_t sf_method_access_flags(const struct sf_vm *vm, uint64_t method)
{
    uint64_t flags = 0;
    return sf_vm_read(vm, SF_METHOD_ACCESS_FLAGS, method, &flags) ? (uint16_t)flags : 0;
}

#endif
