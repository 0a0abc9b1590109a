#include "replay/diagnose/frames/bytecodes.h"

/* JVMS 6.5. */
enum {
    LDC = 18,
    LDC_W = 19,
    ILOAD = 21,
    ALOAD_0 = 42,
    ISTORE = 54,
    IINC = 132,
    IFEQ = 153,
    GOTO = 167,
    TABLESWITCH = 170,
    LOOKUPSWITCH = 171,
    GETFIELD = 180,
    INVOKEVIRTUAL = 182,
    ATHROW = 191,
    WIDE = 196,
    IFNULL = 198,
    GOTO_W = 200,
    BREAKPOINT = 202,
};

enum {
    SLOT_TYPES = SF_SLOT_NONE,
    IMPLICIT_SLOTS = 4, /* of iload_0 to iload_3 */
};

/* The standard instruction for one of HotSpot's (bytecodes.hpp). Where that joins two, the second
 * is still in place, so it stands for the first. Any access to a field is as good as another. */
static uint8_t standard_opcode(const struct sf_code *code, uint8_t opcode)
{
    static const uint8_t originals[] = {
        ALOAD_0,       ALOAD_0,      ALOAD_0,      ALOAD_0, /* fast_aload_0, fast_?access_0 */
        ILOAD,         ILOAD,        ILOAD,                 /* fast_iload, _iload2, _icaload */
        INVOKEVIRTUAL, LOOKUPSWITCH, LOOKUPSWITCH, LDC,     LDC_W, SF_RETURN,
        INVOKEVIRTUAL, GETFIELD,     GETFIELD,     ALOAD_0, ILOAD, /* invokehandle, nofast_* */
    };
    if (opcode <= BREAKPOINT)
        return opcode;
    if (opcode < code->first_fast_bytecode)
        return GETFIELD;
    size_t index = opcode - code->first_fast_bytecode;
    return index < SF_COUNT_OF(originals) ? originals[index] : BREAKPOINT;
}

/* 0 for a switch, for wide, and for what cannot be followed. */
static uint32_t fixed_length(uint8_t opcode)
{
    static const struct {
        uint8_t last, length;
    } ranges[] = {
        {15, 1},  {16, 2},  {17, 3},  {18, 2},  {20, 3},  /* constants */
        {25, 2},  {53, 1},  {58, 2},                      /* loads and stores */
        {131, 1}, {132, 3}, {152, 1},                     /* arithmetic, with iinc */
        {167, 3}, {171, 0}, {177, 1},                     /* branches, jsr to switches, returns */
        {184, 3}, {186, 5},                               /* fields and invokes */
        {187, 3}, {188, 2}, {189, 3}, {191, 1}, {193, 3}, /* new to instanceof */
        {195, 1}, {196, 0}, {197, 4}, {199, 3}, {200, 5}, /* monitorenter to goto_w */
    };
    for (size_t i = 0; i < SF_COUNT_OF(ranges); i++) {
        if (opcode <= ranges[i].last)
            return ranges[i].length;
    }
    return 0;
}

/* Big-endian. Bytes past the code's end count as 0. */
static uint32_t operand(const struct sf_code *code, uint64_t at, unsigned size)
{
    uint32_t value = 0;
    for (uint64_t i = at; i < at + size; i++)
        value = value << 8 | (i < code->size ? code->bytes[i] : 0);
    return value;
}

/* Loads and stores come as five with an operand, then four without for each of those. */
static void decode_access(uint8_t opcode, uint16_t slot_operand, struct sf_bytecode *bytecode)
{
    unsigned number = opcode - (unsigned)(opcode >= ISTORE ? ISTORE : ILOAD);
    bytecode->is_store = opcode >= ISTORE && opcode != IINC;
    bytecode->slot = slot_operand;
    if (opcode == IINC) {
        bytecode->type = SF_SLOT_INT;
    } else if (number < SLOT_TYPES) {
        bytecode->type = (enum sf_slot_type)number;
    } else if (number < SLOT_TYPES + SLOT_TYPES * IMPLICIT_SLOTS) {
        bytecode->type = (enum sf_slot_type)((number - SLOT_TYPES) / IMPLICIT_SLOTS);
        bytecode->slot = (uint16_t)((number - SLOT_TYPES) % IMPLICIT_SLOTS);
    }
}

/* The default target, then either two bounds and a table, or a count and pairs. */
static void decode_switch(const struct sf_code *code, uint32_t bci, bool is_table,
                          struct sf_bytecode *bytecode)
{
    uint32_t start = (bci + 4) & ~3U;
    uint32_t cases = is_table ? operand(code, start + 8, 4) - operand(code, start + 4, 4) + 1
                              : operand(code, start + 4, 4);
    if (cases > code->size)
        return;
    bytecode->target_count = cases + 1;
    bytecode->first_target = start;
    bytecode->other_targets = start + 12;
    bytecode->target_size = 4;
    bytecode->target_stride = is_table ? 4 : 8;
    bytecode->length = start - bci + (is_table ? 12 : 8) + cases * bytecode->target_stride;
}

bool sf_bytecode_decode(const struct sf_code *code, uint32_t bci, struct sf_bytecode *bytecode)
{
    if (bci >= code->size)
        return false;
    uint8_t opcode = standard_opcode(code, code->bytes[bci]);
    bool is_switch = opcode == TABLESWITCH || opcode == LOOKUPSWITCH;
    bool is_goto = opcode == GOTO || opcode == GOTO_W;
    bool is_exit = opcode == ATHROW || (opcode >= SF_IRETURN && opcode <= SF_RETURN);
    *bytecode = (struct sf_bytecode){.length = fixed_length(opcode),
                                     .type = SF_SLOT_NONE,
                                     .falls_through = !is_switch && !is_goto && !is_exit};
    if (is_switch) {
        decode_switch(code, bci, opcode == TABLESWITCH, bytecode);
    } else if (opcode == WIDE) {
        opcode = (uint8_t)operand(code, bci + 1, 1);
        decode_access(opcode, (uint16_t)operand(code, bci + 2, 2), bytecode);
        if (bytecode->type != SF_SLOT_NONE)
            bytecode->length = opcode == IINC ? 6 : 4;
    } else if ((opcode >= IFEQ && opcode <= GOTO) || (opcode >= IFNULL && opcode <= GOTO_W)) {
        bytecode->target_count = 1;
        bytecode->first_target = bci + 1;
        bytecode->target_size = (uint8_t)(bytecode->length - 1);
    } else {
        decode_access(opcode, (uint16_t)operand(code, bci + 1, 1), bytecode);
    }
    return bytecode->length > 0 && bytecode->length <= code->size - bci;
}

int64_t sf_bytecode_target(const struct sf_code *code, uint32_t bci,
                           const struct sf_bytecode *bytecode, uint32_t index)
{
    uint32_t at = index == 0 ? bytecode->first_target
                             : bytecode->other_targets + (index - 1) * bytecode->target_stride;
    uint32_t offset = operand(code, at, bytecode->target_size);
    return (int64_t)bci + (bytecode->target_size == 2 ? (int16_t)offset : (int32_t)offset);
}
