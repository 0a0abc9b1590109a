#include "replay/diagnose/frames/slot_flow.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Only loads, stores and branches matter, so the examples leave out what fills the stack. */
enum {
    NOP = 0,
    ILOAD = 21,
    ILOAD_1 = 27,
    ALOAD_0 = 42,
    ISTORE = 54,
    FSTORE = 56,
    ISTORE_1 = 60,
    ISTORE_2 = 61,
    LSTORE_1 = 64,
    ASTORE_0 = 75,
    ASTORE_1 = 76,
    IINC = 132,
    IFEQ = 153,
    GOTO = 167,
    JSR = 168,
    TABLESWITCH = 170,
    RETURN = 177,
    WIDE = 196,
    FAST_IACCESS_0 = 221,
    FAST_IGETFIELD = 208,
    FAST_ILOAD2 = 225,
    FAST_BINARYSWITCH = 229,
};

#define WORD(n) 0, 0, 0, n

/* The method's one argument is a reference. */
static struct sf_method_body body_of(const uint8_t *bytes, size_t size)
{
    struct sf_method_body body = {.code = {bytes, (uint32_t)size, 220}, .slot_count = SF_MAX_SLOTS};
    memset(body.entry_types, SF_SLOT_NONE, sizeof body.entry_types);
    body.entry_types[0] = SF_SLOT_REFERENCE;
    return body;
}

/* A letter for each slot from `first` on: its type, as a capital if the slot is live; or a dot. */
static void expect_slots(struct sf_method_body body, uint32_t bci, unsigned first,
                         const char *expected)
{
    struct sf_slot_facts facts;
    char found[8] = "";
    assert_true(sf_analyse_slots(&body, bci, &facts));
    for (size_t i = 0; i < strlen(expected); i++)
        found[i] = (facts.is_live[first + i] ? "IJFDA!" : "ijfda.")[facts.types[first + i]];
    assert_string_equal(found, expected);
}

static void a_slot_has_a_type_only_if_all_paths_agree(void **state)
{
    (void)state;
    // clang-format off
    const uint8_t code[] = {
        /* 0 */ ISTORE_1,
        /* 1 */ IFEQ, 0, 5,
        /* 4 */ ASTORE_1,
        /* 5 */ ISTORE_2,
        /* 6 */ RETURN,
    };
    // clang-format on
    expect_slots(body_of(code, sizeof code), 4, 0, "ai.");
    expect_slots(body_of(code, sizeof code), 6, 0, "a..");
}

static void a_long_takes_the_next_slot_too(void **state)
{
    (void)state;
    const uint8_t code[] = {ISTORE_2, IFEQ, 0, 4, LSTORE_1, RETURN};
    expect_slots(body_of(code, sizeof code), 4, 0, "a.i");
    expect_slots(body_of(code, sizeof code), 5, 0, "a..");
}

static void a_slot_is_live_until_its_last_load(void **state)
{
    (void)state;
    // clang-format off
    const uint8_t code[] = {
        /* 0 */ ISTORE_1,
        /* 1 */ IINC, 1, 1,
        /* 4 */ ASTORE_0,
        /* 5 */ ALOAD_0,
        /* 6 */ IFEQ, 0xff, 0xfb, /* back to 1 */
        /* 9 */ RETURN,
    };
    // clang-format on
    expect_slots(body_of(code, sizeof code), 5, 0, "AI");
    expect_slots(body_of(code, sizeof code), 6, 0, "aI");
    expect_slots(body_of(code, sizeof code), 9, 0, "ai");
}

static void a_handler_keeps_a_slot_alive(void **state)
{
    (void)state;
    const uint8_t code[] = {ISTORE_1, NOP, RETURN, ILOAD_1, RETURN};
    struct sf_method_body body = body_of(code, sizeof code);
    body.handlers = &(struct sf_handler){.start = 1, .end = 2, .bci = 3};
    body.handler_count = 1;
    expect_slots(body, 1, 0, "aI");
    expect_slots(body, 2, 0, "ai");
}

static void switches_lead_to_every_case(void **state)
{
    (void)state;
    // clang-format off
    const uint8_t code[] = {
        /* 0 */ ISTORE_1, ISTORE_2,
        /* 2 */ TABLESWITCH, 0, WORD(22), WORD(5), WORD(6), WORD(22), WORD(23),
        /* 24 */ RETURN,
        /* 25 */ FAST_BINARYSWITCH, 0, 0, WORD(27), WORD(2), WORD(1), WORD(27), WORD(9), WORD(28),
        /* 52 */ RETURN,
        /* 53 */ ILOAD_1, RETURN,
    };
    // clang-format on
    expect_slots(body_of(code, sizeof code), 2, 0, "aIi");
    expect_slots(body_of(code, sizeof code), 53, 0, "aIi");
}

static void joined_bytecodes_load_both_their_slots(void **state)
{
    (void)state;
    const uint8_t code[] = {ISTORE_1,       ISTORE_2,       FAST_ILOAD2, 1, ILOAD, 2,
                            FAST_IACCESS_0, FAST_IGETFIELD, 1,           0, RETURN};
    expect_slots(body_of(code, sizeof code), 2, 0, "AII");
}

static void high_slots_are_followed(void **state)
{
    (void)state;
    const uint8_t code[] = {ISTORE, 63, WIDE, FSTORE, 0, 64, WIDE, IINC, 0, 63, 1, 0, RETURN};
    expect_slots(body_of(code, sizeof code), 6, 62, ".If.");
}

static void code_that_cannot_be_followed_gives_nothing(void **state)
{
    (void)state;
    const uint8_t subroutine[] = {ALOAD_0, JSR, 0, 3, RETURN};
    const uint8_t wild_jump[] = {ALOAD_0, GOTO, 0, 9};
    const uint8_t no_end[] = {ALOAD_0, NOP};
    expect_slots(body_of(subroutine, sizeof subroutine), 0, 0, ".");
    expect_slots(body_of(wild_jump, sizeof wild_jump), 0, 0, ".");
    expect_slots(body_of(no_end, sizeof no_end), 0, 0, ".");
    expect_slots(body_of(no_end, sizeof no_end), 2, 0, ".");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slot_has_a_type_only_if_all_paths_agree),
        cmocka_unit_test(a_long_takes_the_next_slot_too),
        cmocka_unit_test(a_slot_is_live_until_its_last_load),
        cmocka_unit_test(a_handler_keeps_a_slot_alive),
        cmocka_unit_test(switches_lead_to_every_case),
        cmocka_unit_test(joined_bytecodes_load_both_their_slots),
        cmocka_unit_test(high_slots_are_followed),
        cmocka_unit_test(code_that_cannot_be_followed_gives_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
