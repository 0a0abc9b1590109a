/* Operations of AArch64, by the index of encodings in chapter C4 of Arm's manual. */
#include "replay/audit/operation.h"

#define NOP 0xd503201f

static unsigned field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static bool bit(uint32_t word, unsigned number)
{
    return word >> number & 1;
}

static int64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
    int64_t sign = INT64_C(1) << (high - low);
    return (field(word, high, low) ^ sign) - sign;
}

/* Register 31 is sp in some fields, and zero in the others. */
static unsigned or_sp(uint32_t word, unsigned low)
{
    return field(word, low + 4, low);
}

static unsigned or_zero(uint32_t word, unsigned low)
{
    return or_sp(word, low) == SF_SP ? SF_NO_REGISTER : or_sp(word, low);
}

/* A run of ones, rotated within an element that is repeated to fill the word. */
static int64_t bit_mask(uint32_t word)
{
    unsigned size = 64;
    while (!bit(word, 22) && size > 2 && (size == 64 || (field(word, 15, 10) & size)))
        size /= 2;
    unsigned ones = field(word, 15, 10) % size + 1;
    uint64_t mask = 0;
    for (unsigned i = 0; i < (bit(word, 31) ? 64U : 32U); i++)
        mask |= (uint64_t)((i + field(word, 21, 16)) % size < ones) << i;
    return (int64_t)mask;
}

static void read_logical_immediate(uint32_t word, struct sf_operation *out)
{
    unsigned kind = field(word, 30, 29);
    unsigned target = kind == 3 ? or_zero(word, 0) : or_sp(word, 0);
    if (kind == 1 && or_zero(word, 5) == SF_NO_REGISTER)
        sf_transfer(out, SF_COPY, target, SF_NO_REGISTER, bit_mask(word));
    else if (kind == 0 && bit(word, 31))
        sf_transfer(out, SF_MASK, target, or_zero(word, 5), bit_mask(word));
    else
        sf_overwrite(out, target);
}

static void read_wide_move(uint32_t word, struct sf_operation *out)
{
    unsigned target = or_zero(word, 0);
    unsigned shift = 16 * field(word, 22, 21);
    uint64_t value = (uint64_t)field(word, 20, 5) << shift;
    if (field(word, 30, 29) == 3) {
        sf_transfer(out, SF_INSERT, target, target, field(word, 20, 5));
        out->transfers[0].size = (uint16_t)shift;
        return;
    }
    value = bit(word, 30) ? value : ~value;
    sf_transfer(out, SF_COPY, target, SF_NO_REGISTER,
                (int64_t)(bit(word, 31) ? value : (uint32_t)value));
}

static void read_immediate_arithmetic(uint32_t word, uint64_t pc, struct sf_operation *out)
{
    unsigned class = field(word, 25, 23);
    if (class < 2) { /* adr and adrp */
        int64_t offset = signed_field(word, 23, 5) * 4 + field(word, 30, 29);
        uint64_t address = bit(word, 31) ? sf_offset(pc & ~UINT64_C(0xfff), offset * 0x1000)
                                         : sf_offset(pc, offset);
        sf_transfer(out, SF_COPY, or_zero(word, 0), SF_NO_REGISTER, (int64_t)address);
    } else if (class == 2) { /* add and sub */
        unsigned target = bit(word, 29) ? or_zero(word, 0) : or_sp(word, 0);
        int64_t number = (int64_t)field(word, 21, 10) << 12 * bit(word, 22);
        if (bit(word, 31))
            sf_transfer(out, SF_COPY, target, or_sp(word, 5), bit(word, 30) ? -number : number);
        else
            sf_overwrite(out, target);
    } else if (class == 4) {
        read_logical_immediate(word, out);
    } else if (class == 5) {
        read_wide_move(word, out);
    } else {
        sf_overwrite(out, or_zero(word, 0));
    }
}

static void read_register_sum(uint32_t word, struct sf_operation *out)
{
    bool is_extended = bit(word, 21);
    unsigned target = is_extended && !bit(word, 29) ? or_sp(word, 0) : or_zero(word, 0);
    unsigned base = is_extended ? or_sp(word, 5) : or_zero(word, 5);
    unsigned other = or_zero(word, 16);
    bool is_plain = is_extended ? field(word, 14, 10) == 3 << 3 : field(word, 15, 10) == 0;
    if (bit(word, 31) && is_plain && other != SF_NO_REGISTER)
        sf_transfer(out, bit(word, 30) ? SF_SUBTRACT : SF_ADD, target, base, other);
    else
        sf_overwrite(out, target);
}

static void read_register_arithmetic(uint32_t word, struct sf_operation *out)
{
    bool is_comparison = (word & 0x1fe00000) == 0x1a400000;
    bool only_signs = (word & 0xffff8000) == 0xdac10000; /* rules take a pointer's signature off */
    if ((word & 0xffe0ffe0) == 0xaa0003e0)               /* mov */
        sf_transfer(out, SF_COPY, or_zero(word, 0), or_zero(word, 16), 0);
    else if (field(word, 28, 24) == 0x0b)
        read_register_sum(word, out);
    else if (!is_comparison && !only_signs)
        sf_overwrite(out, or_zero(word, 0));
}

static bool read_register_branch(uint32_t word, struct sf_operation *out)
{
    unsigned kind = field(word, 23, 21);
    out->target_register = (uint8_t)(kind == 2 && bit(word, 11) ? SF_X30 : or_zero(word, 5));
    out->control = kind == 1 ? SF_CONTROL_CALL : SF_CONTROL_JUMP_INDIRECT;
    if (kind == 2 && out->target_register == SF_X30)
        out->control = SF_CONTROL_RETURN;
    return kind <= 2 && field(word, 20, 12) == 0x1f0;
}

static bool read_branch_or_system(uint32_t word, uint64_t pc, struct sf_operation *out)
{
    int64_t words = 0;
    if (field(word, 30, 26) == 0x05) {
        out->control = bit(word, 31) ? SF_CONTROL_CALL : SF_CONTROL_JUMP;
        words = signed_field(word, 25, 0);
    } else if (field(word, 30, 26) == 0x0d) { /* cbz and tbz */
        out->control = SF_CONTROL_BRANCH;
        words = signed_field(word, bit(word, 25) ? 18 : 23, 5);
    } else if (field(word, 31, 24) == 0x54) {
        out->control = field(word, 3, 1) == 7 ? SF_CONTROL_JUMP : SF_CONTROL_BRANCH;
        words = signed_field(word, 23, 5);
    } else if (field(word, 31, 24) == 0xd4) { /* all but svc trap */
        out->control = field(word, 23, 21) == 0 ? SF_CONTROL_NEXT : SF_CONTROL_TRAP;
        out->is_filler = out->control == SF_CONTROL_TRAP;
        return true;
    } else if (field(word, 31, 22) == 0x354) { /* hints, barriers and system registers */
        sf_overwrite(out, bit(word, 21) ? or_zero(word, 0) : SF_NO_REGISTER);
        return true;
    } else {
        return field(word, 31, 25) == 0x6b && read_register_branch(word, out);
    }
    out->target = sf_offset(pc, words * 4);
    return true;
}

struct access {
    bool is_load, is_general;
    unsigned size; /* of one register */
    unsigned count;
    unsigned registers[2];
    int64_t offset;
    bool steps_before, steps_after;
};

static void add_access(unsigned base, struct access access, struct sf_operation *out)
{
    if (access.steps_before)
        sf_transfer(out, SF_COPY, base, base, access.offset);
    int64_t offset = access.steps_before || access.steps_after ? 0 : access.offset;
    for (unsigned i = 0; i < access.count; i++) {
        /* A load that replaces the base comes last. */
        unsigned which = access.registers[0] == base ? access.count - 1 - i : i;
        unsigned reg = access.is_general ? access.registers[which] : SF_NO_REGISTER;
        int64_t place = offset + (int64_t)which * access.size;
        if (!access.is_load)
            sf_store(out, reg, base, place, access.size);
        else if (access.size == SF_WORD_SIZE)
            sf_transfer(out, SF_LOAD, reg, base, place);
        else
            sf_overwrite(out, reg);
    }
    if (access.steps_after)
        sf_transfer(out, SF_COPY, base, base, access.offset);
}

static void read_pair(uint32_t word, struct sf_operation *out)
{
    unsigned size = 4U << (bit(word, 26) ? field(word, 31, 30) : bit(word, 31));
    add_access(or_sp(word, 5),
               (struct access){.is_load = bit(word, 22),
                               .is_general = !bit(word, 26),
                               .size = size,
                               .count = 2,
                               .registers = {or_zero(word, 0), or_zero(word, 10)},
                               .offset = signed_field(word, 21, 15) * size,
                               .steps_before = field(word, 24, 23) == 3,
                               .steps_after = field(word, 24, 23) == 1},
               out);
}

static void read_single(uint32_t word, struct sf_operation *out)
{
    bool is_general = !bit(word, 26);
    struct access access = {.is_load = is_general ? field(word, 23, 22) != 0 : bit(word, 22),
                            .is_general = is_general,
                            .size = !is_general && bit(word, 23) ? 16 : 1U << field(word, 31, 30),
                            .count = 1,
                            .registers = {or_zero(word, 0)}};
    bool is_indexed_or_atomic = !bit(word, 24) && bit(word, 21);
    bool is_atomic = is_indexed_or_atomic && field(word, 11, 10) != 2;
    if (!is_atomic && is_general && access.size == SF_WORD_SIZE && bit(word, 23))
        return; /* a prefetch */
    if (is_indexed_or_atomic) {
        if (is_general && (access.is_load || is_atomic))
            sf_overwrite(out, access.registers[0]);
        return;
    }
    if (bit(word, 24)) {
        access.offset = (int64_t)field(word, 21, 10) * access.size;
    } else {
        access.offset = signed_field(word, 20, 12);
        access.steps_before = field(word, 11, 10) == 3;
        access.steps_after = field(word, 11, 10) == 1;
    }
    add_access(or_sp(word, 5), access, out);
}

static void read_exclusive_or_ordered(uint32_t word, struct sf_operation *out)
{
    bool is_load = bit(word, 22);
    bool is_swap = bit(word, 21) && (bit(word, 23) || !bit(word, 31));
    if (bit(word, 23) && !is_swap) {
        add_access(or_sp(word, 5),
                   (struct access){is_load, true, 1U << field(word, 31, 30), 1,
                                   .registers = {or_zero(word, 0)}},
                   out);
    } else if (is_swap || !is_load) {
        sf_overwrite(out, or_zero(word, 16));
    } else {
        sf_overwrite(out, or_zero(word, 0));
        sf_overwrite(out, bit(word, 21) ? or_zero(word, 10) : SF_NO_REGISTER);
    }
}

/* ld1, st1 and the like. */
static void read_structures(uint32_t word, struct sf_operation *out)
{
    static const uint8_t whole_registers[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    unsigned base = or_sp(word, 5);
    unsigned size =
        bit(word, 24) ? 0 : whole_registers[field(word, 15, 12)] * (8U << bit(word, 30));
    if (!bit(word, 22) && size)
        sf_store(out, SF_NO_REGISTER, base, 0, size);
    if (!bit(word, 23))
        return;
    if (or_zero(word, 16) != SF_NO_REGISTER)
        sf_transfer(out, SF_ADD, base, base, or_zero(word, 16));
    else if (size)
        sf_transfer(out, SF_COPY, base, base, size);
    else
        sf_overwrite(out, base);
}

static void read_literal_load(uint32_t word, uint64_t pc, struct sf_operation *out)
{
    bool is_general = !bit(word, 26);
    if (field(word, 31, 30) == 3)
        return; /* a prefetch */
    out->literal.start = sf_offset(pc, signed_field(word, 23, 5) * 4);
    out->literal.end =
        out->literal.start + (4U << (is_general ? bit(word, 30) : field(word, 31, 30)));
    sf_overwrite(out, is_general ? or_zero(word, 0) : SF_NO_REGISTER);
}

static void read_load_or_store(uint32_t word, uint64_t pc, struct sf_operation *out)
{
    unsigned class = field(word, 29, 28);
    if (class == 3)
        read_single(word, out);
    else if (class == 2)
        read_pair(word, out);
    else if (class == 0)
        (bit(word, 26) ? read_structures : read_exclusive_or_ordered)(word, out);
    else if (!bit(word, 24))
        read_literal_load(word, pc, out);
    else if (!bit(word, 26) && field(word, 23, 22) != 0)
        sf_overwrite(out, or_zero(word, 0)); /* ldapur */
}

/* Few vector and floating-point instructions write a general register. */
static void read_vector(uint32_t word, struct sf_operation *out)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    unsigned conversion = field(word, 18, 16);
    bool to_integer = converts && conversion != 2 && conversion != 3 && conversion != 7;
    bool moves_element = (word & 0xbfe0ec00) == 0x0e002c00 || (word & 0xff3ee000) == 0x0520a000;
    bool counts_elements = (word & 0xff20e000) == 0x0420e000 || (word & 0xff3fc000) == 0x25208000 ||
                           (word & 0xfffff800) == 0x04bf5000;
    if (to_integer || moves_element || counts_elements)
        sf_overwrite(out, or_zero(word, 0));
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl and addpl */
        sf_overwrite(out, or_sp(word, 0));
}

bool sf_read_aarch64_operation(const uint8_t *bytes, size_t size, uint64_t pc,
                               struct sf_operation *operation)
{
    uint32_t word;
    if (size < sizeof word || pc % sizeof word != 0)
        return false;
    memcpy(&word, bytes, sizeof word);
    operation->length = sizeof word;
    /* A call is followed by a nop, and by two moves to the zero register that hold data. */
    operation->is_filler = word == NOP || (word & 0xff80001f) == 0xf280001f;
    unsigned group = field(word, 28, 25);
    if (group >> 1 == 5)
        return read_branch_or_system(word, pc, operation);
    if (group >> 1 == 4)
        read_immediate_arithmetic(word, pc, operation);
    else if ((group & 5) == 4)
        read_load_or_store(word, pc, operation);
    else if ((group & 7) == 5)
        read_register_arithmetic(word, operation);
    else if ((group & 7) == 7 || group == 2)
        read_vector(word, operation);
    else
        return false;
    return true;
}
