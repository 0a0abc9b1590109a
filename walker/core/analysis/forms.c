#include "core/analysis/forms.h"

#include "core/support/map.h"

enum {
    MAX_HEAD = 7,
    ESCAPE = 0x0f,
    VEX3 = 0xc4,
    VEX2 = 0xc5,
};

static bool is_in(const uint64_t set[4], uint8_t byte)
{
    return set[byte / 64] >> byte % 64 & 1;
}

/* Where the head ends, so that a look-up takes one probe. A wrong guess only keeps a form from
 * being learnt. The sets are from the opcode maps in appendix A of Intel's manual. 3DNow! is left
 * out, because its opcode comes last. */
SF_USUAL static size_t guess_head_length(const uint8_t *bytes, size_t size)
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
    uint8_t first = bytes[at];
    bool is_escaped = first == ESCAPE || first == VEX2 || first == VEX3;
    at += (size_t)is_escaped + (first == VEX2) + (first == VEX3 ? 2 : 0);
    if (at >= size || !is_in(is_escaped ? escaped_with_modrm : plain_with_modrm, bytes[at]))
        return at + 1;
    at += first == ESCAPE && (bytes[at] & 0xfd) == 0x38 ? 2 : 1;
    return at + 1 + (at < size && bytes[at] >> 6 != 3 && (bytes[at] & 7) == 4);
}

/* A head's bytes after a leading 1, or 0 if it is too long. */
static uint64_t key_of(const uint8_t *bytes, size_t size)
{
    size_t length = size > 0 ? guess_head_length(bytes, size) : 1;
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

SF_USUAL bool sf_forms_decode(struct sf_forms *forms, const uint8_t *bytes, size_t size,
                              uint64_t pc, struct sf_instruction *instruction)
{
    uint64_t key = key_of(bytes, size);
    size_t index = index_of(key);
    if (forms->items[index].key != key)
        index ^= 1;
    const struct sf_form *form = &forms->items[index];
    if (!key || form->key != key || form->instruction.length > size)
        return false;
    forms->recent[index % SF_RECENT_FORMS] = (uint16_t)index;
    fill_in(form, bytes, pc, instruction);
    return true;
}

void sf_forms_learn(struct sf_forms *forms, const uint8_t *bytes, uint64_t pc,
                    struct sf_form_shape shape, const struct sf_instruction *instruction)
{
    struct sf_form form = {key_of(bytes, instruction->length), *instruction, shape};
    struct sf_instruction again;
    if (!form.key || shape.head_length != guess_head_length(bytes, instruction->length) ||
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
