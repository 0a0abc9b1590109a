/* Operations of x86-64, by the opcode maps in volume 2, appendix A, of Intel's manual. */
#include "replay/audit/operation.h"

/* What each opcode writes. Letters from `n` on in this list have a ModRM byte.
 *   .  HotSpot never emits it       -  nothing              !  it jumps, pushes or pops
 *   a  rax         d  rdx           c  rax, rbx, rcx, rdx   s  the registers of a string operation
 *   o  the register in the opcode   x  that and rax
 *   n  no general register or memory     r  ModRM's reg     m  its r/m       b  both
 *   k  r/m, rax and rdx             w  r/m, if that is memory, from a vector register
 *   g  it depends on ModRM's reg    ?  it depends on the prefixes
 * A capital is the same for one byte. */
/* clang-format off */
static const char one_byte_writes[] =
    "MmRraa..MmRraa.." "MmRraa..MmRraa.." "MmRraa..MmRraa.." "MmRraa..nnnn--.."
    "................" "!!!!!!!!!!!!!!!!" "...r....!r!r...." "!!!!!!!!!!!!!!!!"
    "Gg.gnnBbMmRr.r.g" "-xxxxxxxad.-!!-a" "....ssss--ssssss" "OOOOOOOOoooooooo"
    "Mm.!..Gg.!..!..." "MmMm....ngngngng" "........!!.!...." "....!-Gg--..--Gg";
static const char two_byte_writes[] =
    ".g.........!.n.." "nwnwnnnwnnnnnnnn" "........nwnw??nn" ".c.............."
    "rrrrrrrrrrrrrrrr" "rnnnnnnnnnnnnnnn" "nnnnnnnnnnnnnnnn" "nnnnnnn-??nnnn?w"
    "!!!!!!!!!!!!!!!!" "MMMMMMMMMMMMMMMM" "..cnmm.....mmmgr" "Kk.m..rrr.gmrrrr"
    "Bbnmnrnkoooooooo" "nnnnnnwrnnnnnnnn" "nnnnnnnwnnnnnnnn" "nnnnnnnnnnnnnnnn";
/* The bytes of the immediate. z is 2 or 4, and v may also be 8. */
static const char one_byte_immediates[] =
    "00001z0000001z00" "00001z0000001z00" "00001z0000001z00" "00001z0000001z00"
    "0000000000000000" "0000000000000000" "00000000zz110000" "1111111111111111"
    "1z01000000000000" "0000000000000000" "000000001z000000" "11111111vvvvvvvv"
    "1100001z00000000" "0000000000000000" "00000000zz010000" "0000000000000000";
/* clang-format on */

enum {
    ESCAPE = 0x0f,
    MAP_0F = 1,
    MAP_0F38 = 2,
    MAP_0F3A = 3,
    MAP_APX = 4,
    MODE_REGISTER = 3,
    FXSAVE_SIZE = 512,
};

enum simd_prefix {
    NO_PREFIX,
    PREFIX_66,
    PREFIX_F3,
    PREFIX_F2,
};

struct encoding {
    const uint8_t *bytes;
    size_t size, at;
    enum simd_prefix prefix;
    bool is_16_bit, is_wide, has_rex, has_vex, has_evex, has_odd_address;
    unsigned reg_high, index_high, base_high; /* 0 or 8 */
    unsigned vvvv, vector_size;
    unsigned map, opcode;
    unsigned mode, extension, reg, rm; /* of ModRM; the last two are DWARF numbers */
    unsigned base;                     /* of a memory operand with no index, or SF_NO_REGISTER */
    bool is_rip_relative;
    int64_t displacement, immediate;
};

static unsigned numbered(unsigned encoded)
{
    static const uint8_t first[] = {SF_RAX, SF_RCX, SF_RDX, SF_RBX, SF_RSP, SF_RBP, SF_RSI, SF_RDI};
    return encoded < SF_COUNT_OF(first) ? first[encoded] : encoded;
}

/* Past the end it gives 0, and the length shows that afterwards. */
static unsigned next_byte(struct encoding *in)
{
    return in->at++ < in->size ? in->bytes[in->at - 1] : 0;
}

static int64_t next_number(struct encoding *in, unsigned size)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < size; i++)
        bits |= (uint64_t)next_byte(in) << 8 * i;
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static void read_vex(struct encoding *in, unsigned first)
{
    unsigned byte = next_byte(in);
    in->has_vex = true;
    in->has_evex = first == 0x62;
    in->map = MAP_0F;
    in->reg_high = ~byte >> 4 & 8;
    if (first != 0xc5) {
        in->index_high = ~byte >> 3 & 8;
        in->base_high = ~byte >> 2 & 8;
        in->map = byte & 7;
        byte = next_byte(in);
        in->is_wide = byte >> 7;
    }
    in->vvvv = numbered(~byte >> 3 & 15);
    in->prefix = byte & 3;
    in->vector_size = 16U << (in->has_evex ? next_byte(in) >> 5 & 3 : byte >> 2 & 1);
    in->opcode = next_byte(in);
}

static bool take_prefix(struct encoding *in, unsigned byte)
{
    if (byte == 0xf2 || byte == 0xf3)
        in->prefix = byte == 0xf2 ? PREFIX_F2 : PREFIX_F3;
    else if (byte == 0x66)
        in->is_16_bit = true;
    else if (byte == 0x64 || byte == 0x65 || byte == 0x67) /* a segment, or a 32-bit address */
        in->has_odd_address = true;
    else
        return byte == 0xf0 || byte == 0x2e || byte == 0x3e;
    return true;
}

static void read_opcode(struct encoding *in)
{
    unsigned byte = next_byte(in);
    while (take_prefix(in, byte))
        byte = next_byte(in);
    if (in->is_16_bit && in->prefix == NO_PREFIX)
        in->prefix = PREFIX_66;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vex(in, byte);
        return;
    }
    if (byte >> 4 == 4) {
        in->has_rex = true;
        in->is_wide = byte >> 3 & 1;
        in->reg_high = byte << 1 & 8;
        in->index_high = byte << 2 & 8;
        in->base_high = byte << 3 & 8;
        byte = next_byte(in);
    }
    if (byte == ESCAPE) {
        byte = next_byte(in);
        in->map = byte == 0x38 ? MAP_0F38 : MAP_0F;
        in->map = byte == 0x3a ? MAP_0F3A : in->map;
        byte = in->map == MAP_0F ? byte : next_byte(in);
    }
    in->opcode = byte;
}

static void read_modrm(struct encoding *in)
{
    unsigned modrm = next_byte(in);
    unsigned low = modrm & 7;
    in->mode = modrm >> 6;
    in->extension = modrm >> 3 & 7;
    in->reg = numbered(in->extension | in->reg_high);
    in->rm = numbered(low | in->base_high);
    if (in->mode == MODE_REGISTER)
        return;
    bool has_index = false;
    in->is_rip_relative = in->mode == 0 && low == 5;
    if (low == 4) {
        unsigned sib = next_byte(in);
        has_index = ((sib >> 3 & 7) | in->index_high) != 4;
        low = sib & 7;
    }
    bool has_base = in->mode != 0 || low != 5;
    if (has_base && !has_index && !in->has_odd_address)
        in->base = numbered(low | in->base_high);
    in->displacement = next_number(in, in->mode == 2 || !has_base ? 4 : in->mode);
}

static bool is_among(unsigned opcode, const char *opcodes)
{
    return opcode != 0 && strchr(opcodes, (int)opcode);
}

static int two_byte_class(const struct encoding *in)
{
    int class = (unsigned char)two_byte_writes[in->opcode];
    /* Under VEX, the rows of cmov and setcc hold the mask instructions. */
    if (in->has_vex && (in->opcode >> 4 == 4 || in->opcode >> 4 == 9))
        return in->opcode == 0x93 ? 'r' : 'n';
    if (in->has_vex && class == '!')
        return '.';
    if (class != '?')
        return class;
    if (in->opcode == 0x7e)
        return in->prefix == PREFIX_F3 ? 'n' : 'm';
    return in->prefix >= PREFIX_F3 ? 'r' : 'n';
}

static int class_of(const struct encoding *in)
{
    switch (in->map) {
    case 0:
        return in->has_vex ? '.' : one_byte_writes[in->opcode];
    case MAP_0F:
        return two_byte_class(in);
    case MAP_0F38: /* movbe, crc32 and the bit manipulation instructions come last */
        return in->opcode >= 0xf0 ? 'g' : 'n';
    case MAP_0F3A:
        if (is_among(in->opcode, "\x14\x15\x16\x17"))
            return 'm';
        if (is_among(in->opcode, "\x19\x1b\x39\x3b"))
            return 'w';
        return is_among(in->opcode, "\x61\x63\xf0") ? 'g' : 'n';
    case MAP_APX:
        return '.';
    default: /* half-precision numbers, whose opcodes follow those of the other sizes */
        return in->map == 5 && two_byte_writes[in->opcode] == '?' ? two_byte_class(in) : 'n';
    }
}

static unsigned immediate_size(const struct encoding *in)
{
    unsigned full = in->is_16_bit && !in->is_wide ? 2 : 4;
    if (in->map == MAP_0F && in->opcode >> 4 == 8)
        return 4;
    /* A deoptimisation writes ud0 over the start of the nop after a call. The rest stays with it.
     */
    if (in->map == MAP_0F && in->opcode == 0xff)
        return 5;
    if (in->map != 0)
        return in->map == MAP_0F3A ||
               (in->map == MAP_0F &&
                is_among(in->opcode, "\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6"));
    if (is_among(in->opcode, "\xf6\xf7") && in->extension == 0)
        return in->opcode == 0xf6 ? 1 : full;
    char size = one_byte_immediates[in->opcode];
    if (size == 'v' && in->is_wide)
        return SF_WORD_SIZE;
    return size > '9' ? full : (unsigned)(size - '0');
}

static unsigned operand_size(const struct encoding *in, bool is_byte)
{
    if (is_byte)
        return 1;
    if (in->is_wide)
        return SF_WORD_SIZE;
    return in->is_16_bit && in->map == 0 ? 2 : 4;
}

/* Without REX, the bytes that are numbered as rsp to rdi are ah to bh. */
static void write_register(const struct encoding *in, unsigned reg, bool is_byte,
                           struct sf_operation *out)
{
    for (unsigned low = 0; low < 4 && is_byte && !in->has_rex; low++)
        if (reg == numbered(low + 4))
            reg = numbered(low);
    sf_overwrite(out, reg);
}

/* EVEX counts a one-byte displacement in operands. */
static void write_memory(const struct encoding *in, unsigned size, struct sf_operation *out)
{
    int64_t scale = in->has_evex && in->mode == 1 ? size : 1;
    sf_store(out, SF_NO_REGISTER, in->base, in->displacement * scale, size);
}

static void write_rm(const struct encoding *in, bool is_byte, struct sf_operation *out)
{
    if (in->mode == MODE_REGISTER)
        write_register(in, in->rm, is_byte, out);
    else
        write_memory(in, operand_size(in, is_byte), out);
}

static unsigned vector_store_size(const struct encoding *in)
{
    if (in->map == MAP_0F3A)
        return in->opcode & 2 ? 32 : 16;
    if (in->opcode == 0x11 && in->prefix == PREFIX_F3)
        return 4;
    bool is_double = in->opcode == 0x11 && in->prefix == PREFIX_F2;
    return is_double || is_among(in->opcode, "\x13\x17\xd6") ? SF_WORD_SIZE : in->vector_size;
}

static void push(struct sf_operation *out, unsigned reg)
{
    sf_store(out, reg, SF_RSP, -SF_WORD_SIZE, SF_WORD_SIZE);
    sf_transfer(out, SF_COPY, SF_RSP, SF_RSP, -SF_WORD_SIZE);
}

static void pop(struct sf_operation *out, unsigned reg)
{
    sf_transfer(out, SF_LOAD, reg, SF_RSP, 0);
    if (reg != SF_RSP)
        sf_transfer(out, SF_COPY, SF_RSP, SF_RSP, SF_WORD_SIZE);
}

/* The register that holds the r/m operand, once it has been loaded if need be. */
static unsigned fetch_rm(const struct encoding *in, struct sf_operation *out)
{
    if (in->mode == MODE_REGISTER)
        return in->rm;
    if (in->base == SF_NO_REGISTER)
        return SF_NO_REGISTER;
    sf_transfer(out, SF_LOAD, SF_TEMPORARY, in->base, in->displacement);
    return SF_TEMPORARY;
}

static void go(struct sf_operation *out, enum sf_control control, uint64_t target)
{
    out->control = (uint8_t)control;
    out->target = target;
}

static void read_jump_or_push(const struct encoding *in, uint64_t next, struct sf_operation *out)
{
    uint64_t target = sf_offset(next, in->immediate);
    switch (in->map ? ESCAPE << 8 | in->opcode : in->opcode) {
    case 0x68:
    case 0x6a:
        sf_transfer(out, SF_COPY, SF_TEMPORARY, SF_NO_REGISTER, in->immediate);
        push(out, SF_TEMPORARY);
        break;
    case 0x9c:
        push(out, SF_NO_REGISTER);
        break;
    case 0x9d:
        pop(out, SF_NO_REGISTER);
        break;
    case 0xc9:
        sf_transfer(out, SF_COPY, SF_RSP, SF_RBP, 0);
        pop(out, SF_RBP);
        break;
    case 0xc3:
        go(out, SF_CONTROL_RETURN, 0);
        break;
    case 0xcc:
    case 0xf4:
    case ESCAPE << 8 | 0x0b:
        go(out, SF_CONTROL_TRAP, 0);
        out->is_filler = in->map == 0;
        break;
    case 0xe8:
        go(out, SF_CONTROL_CALL, target);
        break;
    case 0xe9:
    case 0xeb:
        go(out, SF_CONTROL_JUMP, target);
        break;
    default:
        if (in->opcode >> 4 == 5)
            (in->opcode & 8 ? pop : push)(out, numbered((in->opcode & 7) | in->base_high));
        else
            go(out, SF_CONTROL_BRANCH, target);
    }
}

static bool read_group_5(const struct encoding *in, struct sf_operation *out)
{
    if (in->extension < 2) {
        write_rm(in, false, out);
    } else if (in->extension == 2 || in->extension == 4) {
        go(out, in->extension == 2 ? SF_CONTROL_CALL : SF_CONTROL_JUMP_INDIRECT, 0);
        out->target_register = (uint8_t)fetch_rm(in, out);
    } else if (in->extension == 6) {
        push(out, fetch_rm(in, out));
    } else {
        return false;
    }
    return true;
}

static bool read_one_byte_group(const struct encoding *in, uint64_t next, struct sf_operation *out)
{
    bool is_byte = !(in->opcode & 1);
    switch (in->opcode) {
    case 0x80:
    case 0x81:
    case 0x83: /* the last is cmp */
        if (in->extension != 7)
            write_rm(in, is_byte, out);
        return true;
    case 0x8f: /* the address is worked out after sp has risen */
        pop(out, in->mode == MODE_REGISTER ? in->rm : SF_TEMPORARY);
        sf_store(out, SF_TEMPORARY, in->base, in->displacement, SF_WORD_SIZE);
        return in->extension == 0;
    case 0xc6:
    case 0xc7: /* mov; xabort and xbegin */
        if (in->extension == 0)
            write_rm(in, is_byte, out);
        else if (!is_byte)
            go(out, SF_CONTROL_BRANCH, sf_offset(next, in->immediate));
        return in->extension == 0 || (in->extension == 7 && in->mode == MODE_REGISTER);
    case 0xf6:
    case 0xf7: /* test; not and neg; multiplication and division */
        if (in->extension >= 4)
            out->overwritten = 1U << SF_RAX | 1U << SF_RDX;
        else if (in->extension >= 2)
            write_rm(in, is_byte, out);
        return in->extension != 1;
    case 0xfe:
        write_rm(in, true, out);
        return in->extension < 2;
    case 0xff:
        return read_group_5(in, out);
    default: /* x87 */
        if (in->mode == MODE_REGISTER && in->opcode == 0xdf && in->extension == 4)
            sf_overwrite(out, SF_RAX);
        else if (is_among(in->extension, "\1\2\3\7"))
            write_memory(in, in->opcode & 4 ? SF_WORD_SIZE : 4, out);
        return true;
    }
}

static void read_escaped_group(const struct encoding *in, struct sf_operation *out)
{
    switch (in->map << 8 | in->opcode) {
    case MAP_0F << 8 | 0x01: /* xgetbv and rdtscp */
        out->overwritten = 1U << SF_RAX | 1U << SF_RCX | 1U << SF_RDX;
        break;
    case MAP_0F << 8 | 0xae: /* fxsave and stmxcsr */
        if (in->extension == 0 || in->extension == 3)
            write_memory(in, in->extension ? 4 : FXSAVE_SIZE, out);
        break;
    case MAP_0F << 8 | 0xba: /* bt, and those that also change the bit */
        if (in->extension != 4)
            write_rm(in, false, out);
        break;
    case MAP_0F3A << 8 | 0x61:
    case MAP_0F3A << 8 | 0x63: /* pcmpestri and pcmpistri */
        sf_overwrite(out, SF_RCX);
        break;
    case MAP_0F38 << 8 | 0xf3: /* blsr and the like */
        sf_overwrite(out, in->vvvv);
        break;
    default:
        sf_overwrite(out, in->reg);
        if (in->has_vex && in->opcode == 0xf6) /* mulx */
            sf_overwrite(out, in->vvvv);
    }
}

static void read_writes(const struct encoding *in, int class, struct sf_operation *out)
{
    bool is_byte = class >= 'A' && class <= 'Z';
    unsigned kind = (unsigned)(is_byte ? class - 'A' + 'a' : class);
    if (is_among(kind, "acskx"))
        sf_overwrite(out, SF_RAX);
    if (is_among(kind, "dck"))
        sf_overwrite(out, SF_RDX);
    if (kind == 'c')
        out->overwritten |= 1U << SF_RBX | 1U << SF_RCX;
    if (kind == 's')
        out->overwritten |= 1U << SF_RSI | 1U << SF_RDI | 1U << SF_RCX;
    if (is_among(kind, "ox"))
        write_register(in, numbered((in->opcode & 7) | in->base_high), is_byte, out);
    if (is_among(kind, "rb"))
        write_register(in, in->reg, is_byte, out);
    if (is_among(kind, "mbk"))
        write_rm(in, is_byte, out);
    if (kind == 'w')
        write_memory(in, vector_store_size(in), out);
}

static bool read_arithmetic(const struct encoding *in, struct sf_operation *out)
{
    enum {
        ADD = 0,
        AND = 4,
        SUB = 5
    };
    if (in->extension != ADD && in->extension != AND && in->extension != SUB)
        return false;
    unsigned reg = fetch_rm(in, out);
    sf_transfer(out, in->extension == AND ? SF_MASK : SF_COPY, reg, reg,
                in->extension == SUB ? -in->immediate : in->immediate);
    sf_store(out, reg, in->base, in->displacement, SF_WORD_SIZE);
    return true;
}

/* The instructions whose result is a whole word that can be followed. */
static bool read_word_transfer(const struct encoding *in, uint64_t next, struct sf_operation *out)
{
    bool is_register = in->mode == MODE_REGISTER;
    if (in->opcode >> 3 == 0xb8 >> 3 && !in->is_16_bit) {
        sf_transfer(out, SF_COPY, numbered((in->opcode & 7) | in->base_high), SF_NO_REGISTER,
                    in->is_wide ? in->immediate : (uint32_t)in->immediate);
        return true;
    }
    switch (in->is_wide ? in->opcode : 0) {
    case 0x81:
    case 0x83:
        return read_arithmetic(in, out);
    case 0x89:
        sf_transfer(out, SF_COPY, is_register ? in->rm : SF_NO_REGISTER, in->reg, 0);
        sf_store(out, in->reg, in->base, in->displacement, SF_WORD_SIZE);
        return true;
    case 0x8b:
        if (is_register)
            sf_transfer(out, SF_COPY, in->reg, in->rm, 0);
        else if (in->base != SF_NO_REGISTER)
            sf_transfer(out, SF_LOAD, in->reg, in->base, in->displacement);
        break;
    case 0x8d:
        if (in->is_rip_relative || in->base != SF_NO_REGISTER)
            sf_transfer(out, SF_COPY, in->reg, in->base,
                        (int64_t)sf_offset(in->is_rip_relative ? next : 0, in->displacement));
        break;
    case 0xc7:
        if (is_register && in->extension == 0)
            sf_transfer(out, SF_COPY, in->rm, SF_NO_REGISTER, in->immediate);
        break;
    default:
        break;
    }
    return out->transfer_count > 0;
}

/* No code has a use for half of sp, or for adding al to where rax points, which is two zeros. */
static bool is_senseless(const struct encoding *in, const struct sf_operation *out)
{
    if (in->map == 0 && in->opcode == 0 && in->mode == 0)
        return true;
    bool reads_esp =
        in->map == 0 && in->opcode == 0x8b && in->mode == MODE_REGISTER && in->rm == SF_RSP;
    return !in->is_wide && (reads_esp || (out->overwritten >> SF_RSP & 1));
}

bool sf_read_x86_64_operation(const uint8_t *bytes, size_t size, uint64_t pc,
                              struct sf_operation *operation)
{
    struct encoding in = {.bytes = bytes,
                          .size =
                              size < SF_MAX_INSTRUCTION_LENGTH ? size : SF_MAX_INSTRUCTION_LENGTH,
                          .vector_size = 16,
                          .base = SF_NO_REGISTER};
    read_opcode(&in);
    int class = class_of(&in);
    if (is_among((unsigned)class, "nrRmMbBkKwgG"))
        read_modrm(&in);
    in.immediate = next_number(&in, immediate_size(&in));
    if (class == '.' || in.at > in.size)
        return false;
    operation->length = (uint8_t)in.at;
    operation->is_filler =
        in.map <= MAP_0F && is_among(in.opcode, in.map == 0 ? "\x90" : "\x1f\xff");
    uint64_t next = pc + in.at;
    if (in.map == 0 && read_word_transfer(&in, next, operation))
        return true;
    if (class == '!')
        read_jump_or_push(&in, next, operation);
    else if (class != 'g' && class != 'G')
        read_writes(&in, class, operation);
    else if (in.map != 0)
        read_escaped_group(&in, operation);
    else if (!read_one_byte_group(&in, next, operation))
        return false;
    return !is_senseless(&in, operation);
}
