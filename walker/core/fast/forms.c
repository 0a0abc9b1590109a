#include "walker/core/fast/forms.h"

#include "walker/core/base/map.h"
#include "walker/core/base/memory.h"

enum {
    MAX_HEAD = 7,
    ESCAPE = 0x0f,
    VEX3 = 0xc4,
    VEX2 = 0xc5,
    MOVE_CONTROL_REGISTER = 0x20, /* and its neighbours, which ignore ModRM's mode */
    ENCODED_RSP = 4,
    REX = 0x40,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    /* From here on, and after an escape, a register in ModRM may be part of the opcode. */
    FIRST_ODD_OPCODE = 0xc2,
};

struct layout {
    size_t opcode, modrm, head_length;
};

static bool is_in(const uint64_t set[4], uint8_t byte)
{
    return set[byte / 64] >> byte % 64 & 1;
}

/* Where the opcode begins, the ModRM byte is (0 if there is none) and the head ends. A wrong guess
 * only keeps a form from being learnt. The sets are from the opcode maps in appendix A of Intel's
 * manual. 3DNow! is left out, because its opcode comes last. */
SF_INLINE struct layout guess_layout(const uint8_t *bytes, size_t size)
{
    static const uint64_t prefixes[] = {0x4040404000000000, 0x000000f00000ffff, 0,
                                        0x000d000000000000};
    static const uint64_t plain_with_modrm[] = {0x0f0f0f0f0f0f0f0f, 0x00000a0800000000,
                                                0x000000000000ffff, 0xc0c00000ff0f00c3};
    static const uint64_t escaped_with_modrm[] = {0x0500ff0fffff200f, 0xff7fffffffffffff,
                                                  0xfffff838ffff0000, 0xffffffffffff00ff};
    size_t at = 0;
    while (at + 1 < size && is_in(prefixes, bytes[at]))
        at++;
    size_t opcode = at;
    uint8_t first = bytes[at];
    bool is_escaped = first == ESCAPE || first == VEX2 || first == VEX3;
    at += (size_t)is_escaped + (first == VEX2) + (first == VEX3 ? 2 : 0);
    if (at >= size || !is_in(is_escaped ? escaped_with_modrm : plain_with_modrm, bytes[at]))
        return (struct layout){opcode, 0, at + 1};
    at += first == ESCAPE && (bytes[at] & 0xfd) == 0x38 ? 2 : 1;
    bool has_sib = at < size && bytes[at] >> 6 != 3 && (bytes[at] & 7) == 4;
    return (struct layout){opcode, at, at + 1 + has_sib};
}

/* A head's bytes after a leading 1, or 0 if it is too long. */
static uint64_t key_of(const uint8_t *bytes, size_t size)
{
    size_t length = size > 0 ? guess_layout(bytes, size).head_length : 1;
    if (length > size || length > MAX_HEAD)
        return 0;
    uint64_t key = 1;
    for (size_t i = 0; i < length; i++)
        key = key << 8 | bytes[i];
    return key;
}

static size_t index_of(uint64_t key)
{
    return sf_hash_word(key) % SF_FORM_COUNT;
}

static int64_t read_signed(const uint8_t *bytes, unsigned length)
{
    uint64_t bits = 0;
    for (unsigned i = length; i-- > 0;)
        bits = bits << 8 | bytes[i];
    uint64_t sign = length > 0 ? UINT64_C(1) << (8 * length - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

SF_USUAL static void fill_in(const struct sf_form *form, const uint8_t *bytes, uint64_t pc,
                             struct sf_instruction *out)
{
    *out = form->instruction;
    int64_t operand = read_signed(bytes + form->shape.head_length, form->shape.operand_length);
    switch (form->shape.operand_use) {
    case SF_OPERAND_OFFSET:
        out->effects[0].offset = (int32_t)operand;
        break;
    case SF_OPERAND_NEGATED_OFFSET:
        out->effects[0].offset = (int32_t)-operand;
        break;
    case SF_OPERAND_CONSTANT:
        out->effect_count = 0;
        sf_add_constant(out, form->instruction.effects[0].reg, operand);
        break;
    case SF_OPERAND_RELATIVE_TARGET:
        out->target = pc + out->length + (uint64_t)operand;
        break;
    case SF_OPERAND_TARGET_OFFSET:
        out->target_offset = (int32_t)operand;
        break;
    default:
        break;
    }
}

SF_USUAL static bool recall(struct sf_forms *forms, const uint8_t *bytes, size_t size, uint64_t pc,
                            struct sf_instruction *instruction)
{
    uint64_t key = key_of(bytes, size);
    size_t index = index_of(key);
    if (forms->items[index].key != key)
        index ^= 1;
    const struct sf_form *form = &forms->items[index];
    if (!key || form->key != key || form->instruction.length > size)
        return false;
    fill_in(form, bytes, pc, instruction);
    return true;
}

bool sf_instructions_equal(const struct sf_instruction *a, const struct sf_instruction *b)
{
    bool is_equal = a->target == b->target && a->clobbered == b->clobbered &&
                    a->length == b->length && a->control == b->control &&
                    a->target_register == b->target_register && a->target_base == b->target_base &&
                    a->target_offset == b->target_offset && a->is_poll == b->is_poll &&
                    a->is_system_call == b->is_system_call && a->effect_count == b->effect_count;
    for (unsigned i = 0; is_equal && i < a->effect_count; i++)
        is_equal = a->effects[i].kind == b->effects[i].kind &&
                   a->effects[i].reg == b->effects[i].reg &&
                   a->effects[i].base == b->effects[i].base &&
                   a->effects[i].offset == b->effects[i].offset;
    return is_equal;
}

/* Only if the form gives back exactly this instruction. */
static void remember(struct sf_forms *forms, const uint8_t *bytes, uint64_t pc,
                     struct sf_form_shape shape, const struct sf_instruction *instruction)
{
    struct sf_form form = {key_of(bytes, instruction->length), *instruction, shape};
    struct sf_instruction again;
    if (!form.key || shape.head_length != guess_layout(bytes, instruction->length).head_length ||
        shape.operand_length > sizeof(uint64_t) ||
        shape.head_length + shape.operand_length > instruction->length)
        return;
    fill_in(&form, bytes, pc, &again);
    if (!sf_instructions_equal(&again, instruction))
        return;
    /* The older form moves next door, so that two common ones do not keep evicting each other. */
    size_t index = index_of(form.key);
    if (forms->items[index].key)
        forms->items[index ^ 1] = forms->items[index];
    forms->items[index] = form;
}

static enum sf_operand_use operand_use(const cs_insn *decoded, const struct sf_instruction *reduced)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    if (reduced->control != SF_CONTROL_NEXT && x86->op_count > 0 &&
        x86->operands[0].type == X86_OP_IMM)
        return SF_OPERAND_RELATIVE_TARGET;
    if (reduced->target_base != SF_NO_REGISTER)
        return SF_OPERAND_TARGET_OFFSET;
    if (decoded->id == X86_INS_PUSH && reduced->effects[0].kind == SF_EFFECT_LOAD)
        return SF_OPERAND_OFFSET;
    if (reduced->effect_count != 1 || x86->op_count != 2 || decoded->id == X86_INS_AND)
        return SF_OPERAND_UNUSED;
    if (decoded->id == X86_INS_SUB)
        return SF_OPERAND_NEGATED_OFFSET;
    bool is_constant = reduced->effects[0].kind == SF_EFFECT_NUMBER ||
                       reduced->effects[0].kind == SF_EFFECT_ADDRESS;
    return is_constant ? SF_OPERAND_CONSTANT : SF_OPERAND_OFFSET;
}

/* The operand is the displacement if there is one, and otherwise the immediate. */
SF_RARE static void learn_form(struct sf_decoder *decoder, const uint8_t *bytes, uint64_t pc,
                               const struct sf_instruction *reduced)
{
    const cs_x86 *x86 = &decoder->decoded->detail->x86;
    size_t modrm = x86->encoding.modrm_offset;
    size_t head = x86->encoding.imm_offset ? x86->encoding.imm_offset : reduced->length;
    size_t operand_end = reduced->length;
    if (modrm >= reduced->length || x86->addr_size != SF_WORD_SIZE)
        return;
    if (modrm > 0) {
        bool has_sib =
            bytes[modrm] >> 6 != 3 && (bytes[modrm] & 7) == 4 && modrm + 1 < reduced->length;
        size_t end = modrm + sf_x86_64_operand_length(bytes[modrm], has_sib ? bytes[modrm + 1] : 0);
        head = modrm + 1 + has_sib;
        operand_end = bytes[modrm] >> 6 == 3 ? operand_end : end;
    }
    struct sf_form_shape shape = {(uint8_t)head, (uint8_t)(operand_end - head),
                                  (uint8_t)operand_use(decoder->decoded, reduced)};
    remember(decoder->owner, bytes, pc, shape, reduced);
}

SF_USUAL static bool decode(struct sf_decoder *decoder, const uint8_t *bytes, size_t size,
                            uint64_t pc, struct sf_instruction *instruction)
{
    if (recall(decoder->owner, bytes, size, pc, instruction))
        return true;
    bool is_decoded = sf_decode_with_capstone(decoder, bytes, size, pc, instruction);
    if (is_decoded && decoder->decoded->size > 0)
        learn_form(decoder, bytes, pc, instruction);
    return is_decoded;
}

/* A key that leaves out which register or memory the ModRM operand is, and the length up to the
 * immediate. 0 if ModRM may name rsp. */
SF_INLINE uint64_t family_of(const uint8_t *bytes, size_t *length)
{
    struct layout at = guess_layout(bytes, SF_MAX_INSTRUCTION_LENGTH);
    uint8_t first = bytes[at.opcode];
    if (!at.modrm || at.modrm >= MAX_HEAD - 1 || first == VEX2 || first == VEX3 ||
        (first == ESCAPE && (bytes[at.opcode + 1] & 0xf8) == MOVE_CONTROL_REGISTER))
        return 0;
    uint8_t rex = at.opcode && (bytes[at.opcode - 1] & 0xf0) == REX ? bytes[at.opcode - 1] : 0;
    uint8_t modrm = bytes[at.modrm];
    bool is_register = modrm >> 6 == 3;
    if (((bytes[at.head_length - 1] & 7) == ENCODED_RSP && !(rex & REX_B)) ||
        ((modrm >> 3 & 7) == ENCODED_RSP && !(rex & REX_R)) ||
        (is_register && (first == ESCAPE || first >= FIRST_ODD_OPCODE)))
        return 0;
    /* Arithmetic, xchg, mov and lea treat all registers alike. */
    static const uint64_t any_register[] = {0x0f0f0f0f0f0f0f0f, 0, 0x2fc0, 0};
    bool keeps_reg = !is_in(any_register, first);
    unsigned ignored = REX_X | REX_B | (keeps_reg ? 0 : REX_R);
    uint64_t key = 1;
    for (size_t i = 0; i < at.modrm; i++)
        key = key << 8 | (rex && i + 1 == at.opcode ? rex & ~ignored : bytes[i]);
    *length = at.modrm + sf_x86_64_operand_length(modrm, bytes[at.modrm + 1]);
    return key << 8 | (keeps_reg ? modrm & 0x38U : 0) | is_register;
}

static bool leaves_stack_alone(const struct sf_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].reg == SF_RSP || instruction->effects[i].base == SF_RSP)
            return false;
    return instruction->control == SF_CONTROL_NEXT && !instruction->is_poll &&
           !(instruction->clobbered >> SF_RSP & 1);
}

SF_USUAL bool sf_decode_for_sp(struct sf_decoder *decoder, const uint8_t *bytes, size_t size,
                               uint64_t pc, struct sf_instruction *instruction)
{
    struct sf_forms *forms = decoder->owner;
    size_t length = 0;
    uint64_t key = forms && size == SF_MAX_INSTRUCTION_LENGTH ? family_of(bytes, &length) : 0;
    uint64_t *family = key ? &forms->families[sf_hash_word(key) % SF_FAMILY_COUNT] : NULL;
    if (family && *family >> 4 == key) {
        *instruction = (struct sf_instruction){.length = (uint8_t)(length + *family % 16),
                                               .control = SF_CONTROL_NEXT};
        return true;
    }
    if (!decoder->decode(decoder, bytes, size, pc, instruction))
        return false;
    if (family && leaves_stack_alone(instruction) && instruction->length - length <= 4)
        *family = key << 4 | (instruction->length - length);
    return true;
}

void sf_forms_install(struct sf_forms *forms, struct sf_decoder *decoder)
{
    decoder->decode = decode;
    decoder->owner = forms;
}
