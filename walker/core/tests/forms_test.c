/* Remembered forms must decode as Capstone does, whatever their operands. */
#include "walker/core/base/array.h"
#include "walker/core/base/map.h"
#include "walker/core/fast/forms.h"
#include "walker/core/tests/hex.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    FORMS = 40000,
    VARIANTS = 6,
    PC = 0x7000000,
};

static unsigned shortened;

static uint64_t next_random(void)
{
    static uint64_t counter = 1;
    return sf_hash_word(sf_hash_word(++counter));
}

static void scramble_from(uint8_t *bytes, size_t start)
{
    /* Zeros, ones and sign bits are where operands behave differently. */
    static const uint8_t edges[] = {0, 0, 0xff, 0x80};
    uint64_t style = next_random() % 8;
    for (size_t i = start; i < SF_MAX_INSTRUCTION_LENGTH; i++)
        bytes[i] =
            style < sizeof edges ? edges[(style + i / 4) % sizeof edges] : (uint8_t)next_random();
}

static void check_family(struct sf_decoder *decoder, const uint8_t *bytes, uint64_t pc,
                         const struct sf_instruction *fresh)
{
    struct sf_instruction brief;
    if (!sf_decode_for_sp(decoder, bytes, SF_MAX_INSTRUCTION_LENGTH, pc, &brief) ||
        (fresh && sf_instructions_equal(&brief, fresh)))
        return;
    bool is_right = fresh && fresh->length == brief.length && fresh->control == SF_CONTROL_NEXT &&
                    !fresh->is_poll && !(fresh->clobbered >> SF_RSP & 1);
    for (unsigned i = 0; is_right && i < fresh->effect_count; i++)
        is_right = fresh->effects[i].reg != SF_RSP && fresh->effects[i].base != SF_RSP;
    if (!is_right)
        fail_msg("%02x %02x %02x %02x %02x is not like its family", bytes[0], bytes[1], bytes[2],
                 bytes[3], bytes[4]);
    shortened++;
}

/* Whether the form was known. It is learnt here, if it can be. */
static bool check_form(struct sf_decoder *decoder, const uint8_t *bytes, uint64_t pc)
{
    struct sf_instruction known;
    struct sf_instruction fresh;
    decoder->decoded->size = 0; /* stays so unless Capstone is asked */
    bool is_known = decoder->decode(decoder, bytes, SF_MAX_INSTRUCTION_LENGTH, pc, &known) &&
                    decoder->decoded->size == 0;
    bool is_valid = sf_decode_with_capstone(decoder, bytes, SF_MAX_INSTRUCTION_LENGTH, pc, &fresh);
    if (is_known && (!is_valid || !sf_instructions_equal(&known, &fresh)))
        fail_msg("%02x %02x %02x %02x %02x: %s", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4],
                 is_valid ? decoder->decoded->mnemonic : "invalid");
    check_family(decoder, bytes, pc, is_valid ? &fresh : NULL);
    return is_known;
}

static void remembered_forms_agree_with_capstone(void **state)
{
    (void)state;
    static const uint8_t starts[][2] = {{0x48, 0x8b}, {0x48, 0x89}, {0x48, 0x8d}, {0x48, 0x81},
                                        {0x48, 0x83}, {0x48, 0xc7}, {0x41, 0xff}, {0x0f, 0x85},
                                        {0x49, 0xba}, {0x48, 0x05}};
    static struct sf_decoder decoder;
    struct sf_error error;
    static struct sf_forms forms;
    assert_true(sf_decoder_init(&decoder, SF_ARCH_X86_64, &error));
    sf_forms_install(&forms, &decoder);
    unsigned remembered = 0;
    for (unsigned form = 0; form < FORMS; form++) {
        uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)next_random();
        if (form % 2)
            memcpy(bytes, starts[form / 2 % (sizeof starts / sizeof *starts)], sizeof *starts);
        for (unsigned variant = 0; variant < VARIANTS; variant++) {
            scramble_from(bytes, 1 + next_random() % 5);
            remembered += check_form(&decoder, bytes, PC + variant);
        }
    }
    assert_true(remembered > FORMS);
    sf_decoder_deinit(&decoder);
}

static void the_modrm_operand_does_not_change_a_family(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"",     "\x41",     "\x48", "\x4f",     "\x66",
                                           "\x0f", "\x45\x0f", "\xf0", "\xf2\x0f", "\x66\x0f\x38"};
    static struct sf_decoder decoder;
    struct sf_error error;
    static struct sf_forms forms;
    assert_true(sf_decoder_init(&decoder, SF_ARCH_X86_64, &error));
    sf_forms_install(&forms, &decoder);
    shortened = 0;
    for (size_t i = 0; i < SF_COUNT_OF(prefixes); i++) {
        for (uint32_t pair = 0; pair <= UINT16_MAX; pair++) {
            uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
            const uint8_t opcode_modrm[] = {(uint8_t)(pair >> 8), (uint8_t)pair};
            scramble_from(bytes, 0);
            memcpy(stpcpy((char *)bytes, prefixes[i]), opcode_modrm, 2);
            check_form(&decoder, bytes, PC);
        }
    }
    assert_true(shortened > UINT16_MAX);
    sf_decoder_deinit(&decoder);
}

/* The byte after ModRM looks like an immediate, but may decide what the instruction is. */
static void no_form_ends_before_its_opcode(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"",         "\x0f",         "\x48\x0f", "\x66\x0f",
                                           "\xf2\x0f", "\x66\x0f\x3a", "\xc5\xf8", "\xc4\xe3\x79"};
    static struct sf_decoder decoder;
    struct sf_error error;
    static struct sf_forms forms;
    assert_true(sf_decoder_init(&decoder, SF_ARCH_X86_64, &error));
    sf_forms_install(&forms, &decoder);
    unsigned remembered = 0;
    for (size_t i = 0; i < SF_COUNT_OF(prefixes); i++) {
        for (uint32_t pair = 0; pair <= UINT16_MAX; pair++) {
            uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH] = {0};
            const uint8_t opcode_modrm_byte[] = {(uint8_t)(pair >> 8), 0xc1, (uint8_t)pair};
            memcpy(stpcpy((char *)bytes, prefixes[i]), opcode_modrm_byte, sizeof opcode_modrm_byte);
            remembered += check_form(&decoder, bytes, PC);
        }
    }
    assert_true(remembered > UINT16_MAX);
    sf_decoder_deinit(&decoder);
}

/* Capstone sees the first of each pair, and need not see the second. */
static void common_forms_are_learnt_from_one_example(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"488b4608", "488b4610"},                         /* mov rax, [rsi+8] */
        {"488b442408", "488b442410"},                     /* mov rax, [rsp+8] */
        {"48898c2400010000", "48898c2400020000"},         /* mov [rsp+0x100], rcx */
        {"8b44ce10", "8b44ce18"},                         /* mov eax, [rsi+rcx*8+16] */
        {"4883ec10", "4883ec20"},                         /* sub rsp, 16 */
        {"4883e4f0", "4883e4c0"},                         /* and rsp, -16 */
        {"c7460c01000000", "c7461002000000"},             /* mov dword [rsi+12], 1 */
        {"49ba0100000000700000", "49ba0200000000000000"}, /* movabs r10, address */
        {"0f8501000000", "0f8502000000"},                 /* jne */
        {"ff5340", "ff5348"},                             /* call [rbx+0x40] */
        {"41ff7720", "41ff7728"},                         /* push [r15+0x20] */
        {"0fb64610", "0fb64611"},                         /* movzx eax, byte [rsi+16] */
        {"f20f38f14610", "f20f38f14614"},                 /* crc32 eax, dword [rsi+16] */
        {"c5fb11442408", "c5fb11442410"},                 /* vmovsd [rsp+8], xmm0 */
        {"c4c17b104210", "c4c17b104218"},                 /* vmovsd xmm0, [r10+16] */
    };
    static struct sf_decoder decoder;
    static struct sf_forms forms;
    assert_true(sf_decoder_init(&decoder, SF_ARCH_X86_64, &(struct sf_error){0}));
    sf_forms_install(&forms, &decoder);
    for (size_t i = 0; i < 2 * SF_COUNT_OF(pairs); i++) {
        uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH] = {0};
        sf_bytes_from_hex(pairs[i / 2][i % 2], bytes);
        if (check_form(&decoder, bytes, PC) != i % 2)
            fail_msg("%s is %s", pairs[i / 2][i % 2], i % 2 ? "not known" : "known too soon");
    }
    sf_decoder_deinit(&decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remembered_forms_agree_with_capstone),
        cmocka_unit_test(the_modrm_operand_does_not_change_a_family),
        cmocka_unit_test(no_form_ends_before_its_opcode),
        cmocka_unit_test(common_forms_are_learnt_from_one_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
