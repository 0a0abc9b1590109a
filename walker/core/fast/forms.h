/* Remembers what Capstone made of each form of x86-64 instruction: the bytes up to the displacement
 * and the immediate. Capstone takes far longer than
 * anything else that a walk does. */
#ifndef SF_CORE_FORMS_H
#define SF_CORE_FORMS_H

#include "walker/core/analysis/decoder.h"
#include "walker/core/fast/hints.h"

#define SF_FORM_COUNT 2048
#define SF_FAMILY_COUNT 1024

/* What the number that follows a form's bytes stands for. */
enum sf_operand_use {
    SF_OPERAND_UNUSED,
    SF_OPERAND_OFFSET, /* of the first effect */
    SF_OPERAND_NEGATED_OFFSET,
    SF_OPERAND_CONSTANT,
    SF_OPERAND_RELATIVE_TARGET,
    SF_OPERAND_TARGET_OFFSET,
};

struct sf_form_shape {
    uint8_t head_length;
    uint8_t operand_length;
    uint8_t operand_use; /* enum sf_operand_use */
};

/* Zero-initialise it. */
struct sf_forms {
    /* Forms that differ only in their ModRM operand, and leave the stack alone. Each is a key, with
     * the length of the immediate in the low four bits. */
    uint64_t families[SF_FAMILY_COUNT];
    struct sf_form {
        _Alignas(SF_CACHE_LINE) uint64_t key;
        struct sf_instruction instruction;
        struct sf_form_shape shape;
    } items[SF_FORM_COUNT];
};

/* Has an x86-64 decoder use the forms, and add to them. */
void sf_forms_install(struct sf_forms *forms, struct sf_decoder *decoder);

/* For any decoder. An instruction that is no jump or poll, and neither uses nor changes sp, may be
 * given as its length alone. */
sf_decode_function sf_decode_for_sp;

bool sf_instructions_equal(const struct sf_instruction *a, const struct sf_instruction *b);

#endif
