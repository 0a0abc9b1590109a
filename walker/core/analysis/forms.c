#include "core/analysis/forms.h"

#include "core/analysis/instruction.h"
#include "core/support/map.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEAD = 7,
    FORM_COUNT = 4096,
};

struct form {
    uint64_t key;
    struct sf_instruction instruction;
    struct sf_form_shape shape;
};

/* No head starts with another, so at most one length matches. The tags say which, and stay in the
 * processor's cache when the forms do not. */
struct sf_forms {
    uint8_t tags[FORM_COUNT];
    struct form forms[FORM_COUNT];
};

struct sf_forms *sf_forms_create(void)
{
    return calloc(1, sizeof(struct sf_forms));
}

/* A key is a head's bytes after a leading 1. */
static uint64_t extend(uint64_t key, uint8_t byte)
{
    return key << 8 | byte;
}

static size_t index_of(uint64_t key)
{
    return sf_hash_word(key) % FORM_COUNT;
}

static uint8_t tag_of(uint64_t key)
{
    return (uint8_t)(sf_hash_word(key) >> 56 | 1);
}

static int64_t read_signed(const uint8_t *bytes, unsigned length)
{
    uint64_t bits = 0;
    for (unsigned i = length; i-- > 0;)
        bits = bits << 8 | bytes[i];
    uint64_t sign = length > 0 ? UINT64_C(1) << (8 * length - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static void fill_in(const struct form *form, const uint8_t *bytes, uint64_t pc,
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

bool sf_forms_decode(const struct sf_forms *forms, const uint8_t *bytes, size_t size, uint64_t pc,
                     struct sf_instruction *instruction)
{
    uint64_t key = 1;
    for (size_t i = 0; i < MAX_HEAD && i < size; i++) {
        key = extend(key, bytes[i]);
        const struct form *form = &forms->forms[index_of(key)];
        if (forms->tags[index_of(key)] != tag_of(key) || form->key != key)
            continue;
        if (form->instruction.length > size)
            break;
        fill_in(form, bytes, pc, instruction);
        return true;
    }
    return false;
}

void sf_forms_learn(struct sf_forms *forms, const uint8_t *bytes, uint64_t pc,
                    struct sf_form_shape shape, const struct sf_instruction *instruction)
{
    struct form form = {1, *instruction, shape};
    struct sf_instruction again;
    if (shape.head_length == 0 || shape.head_length > MAX_HEAD ||
        shape.operand_length > sizeof(uint64_t) ||
        shape.head_length + shape.operand_length > instruction->length)
        return;
    fill_in(&form, bytes, pc, &again);
    if (!sf_instructions_equal(&again, instruction))
        return;
    for (unsigned i = 0; i < shape.head_length; i++)
        form.key = extend(form.key, bytes[i]);
    forms->tags[index_of(form.key)] = tag_of(form.key);
    forms->forms[index_of(form.key)] = form;
}
