/* The rule at every instruction boundary of code in the shapes that HotSpot emits. */
#include "walker/core/tests/listing.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The caller's sp is `size` bytes up. Its fp and return address are below that, or in registers. */
#define SAVED(size) IS(SF_SP, size), AT(SF_SP, (size)-8), AT(SF_SP, (size)-16)
#define UNSAVED(size) IS(SF_SP, size), IS(SF_X30, 0), SAME
#define NO_FRAME UNSAVED(0)
#define INTERPRETED AT(SF_X29, -8), AT(SF_X29, 8), AT(SF_X29, 0), AT(SF_X29, -24)
#define PC_DESC .has_pc_desc = true

static void check_method(int32_t frame_size, const struct sf_line *lines)
{
    sf_check_listing(SF_ARCH_AARCH64,
                     (struct sf_routine){.frame_size = frame_size,
                                         .is_compiled_java = true,
                                         .anchor_offset = 0x2f0,
                                         .thread_register = SF_X28},
                     lines);
}

static void jdk8_polls_a_global_page(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"1f2003d5", "nop",                        PROLOGUE, NO_FRAME},
        {"e95340d1", "sub x9, sp, #0x14, lsl #12", PROLOGUE, NO_FRAME},
        {"3f0100f9", "str xzr, [x9]",              PROLOGUE, NO_FRAME},
        {"ffc300d1", "sub sp, sp, #0x30",          PROLOGUE, NO_FRAME},
        {"fd7b02a9", "stp x29, x30, [sp, #32]",    PROLOGUE, UNSAVED(0x30)},
        {"fb3f0094", "bl elsewhere",               BODY, SAVED(0x30)},
        {"fd7b42a9", "ldp x29, x30, [sp, #32]",    EPILOGUE, SAVED(0x30), PC_DESC},
        {"ffc30091", "add sp, sp, #0x30",          EPILOGUE, UNSAVED(0x30)},
        {"28000090", "adrp x8, #0x4000",           RETURN_POLL, NO_FRAME},
        {"1f0140b9", "ldr wzr, [x8]",              RETURN_POLL, NO_FRAME},
        {"c0035fd6", "ret",                        EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void jdk11_polls_through_the_thread(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"ffc300d1", "sub sp, sp, #0x30",       PROLOGUE, NO_FRAME},
        {"fd7b02a9", "stp x29, x30, [sp, #32]", PROLOGUE, UNSAVED(0x30)},
        {"3d00020b", "add w29, w1, w2",         BODY, SAVED(0x30)},
        {"fd7b42a9", "ldp x29, x30, [sp, #32]", EPILOGUE, SAVED(0x30)},
        {"ffc30091", "add sp, sp, #0x30",       EPILOGUE, UNSAVED(0x30)},
        {"888740f9", "ldr x8, [x28, #264]",     RETURN_POLL, NO_FRAME},
        {"1f0140b9", "ldr wzr, [x8]",           RETURN_POLL, NO_FRAME},
        {"c0035fd6", "ret",                     EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void jdk17_to_25_compare_sp_and_may_sign_the_return_address(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"1f2303d5", "paciaz",                      PROLOGUE, NO_FRAME},
        {"ffc300d1", "sub sp, sp, #0x30",           PROLOGUE, NO_FRAME},
        {"fd7b02a9", "stp x29, x30, [sp, #32]",     PROLOGUE, UNSAVED(0x30)},
        {"892340b9", "ldr w9, [x28, #32]",          BODY, SAVED(0x30)},
        {"a9010035", "cbnz w9, barrier",            BODY, SAVED(0x30)},
        {"fd7b42a9", "on: ldp x29, x30, [sp, #32]", EPILOGUE, SAVED(0x30)},
        {"ffc30091", "add sp, sp, #0x30",           EPILOGUE, UNSAVED(0x30)},
        {"9f2303d5", "autiaz",                      RETURN_POLL, NO_FRAME},
        {"88a341f9", "ldr x8, [x28, #832]",         RETURN_POLL, NO_FRAME},
        {"ff6328eb", "cmp sp, x8",                  RETURN_POLL, NO_FRAME},
        {"48000054", "b.hi slow",                   RETURN_POLL, NO_FRAME},
        {"c0035fd6", "ret",                         EPILOGUE, NO_FRAME},
        {"28ffff10", "slow: adr x8, on",            RETURN_POLL, NO_FRAME},
        {"88af01f9", "str x8, [x28, #856]",         RETURN_POLL, NO_FRAME},
        {"28000090", "adrp x8, #0x4000",            EPILOGUE, NO_FRAME},
        {"08010491", "add x8, x8, #0x100",          EPILOGUE, NO_FRAME},
        {"00011fd6", "br x8",                       EPILOGUE, NO_FRAME},
        {"00013fd6", "barrier: blr x8",             BODY, SAVED(0x30)},
        {"f3ffff17", "b on",                        BODY, SAVED(0x30)},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void a_large_frame_takes_its_size_from_a_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", PROLOGUE, NO_FRAME},
        {"080284d2", "mov x8, #0x2010",           PROLOGUE, SAVED(16)},
        {"ff6328cb", "sub sp, sp, x8",            BODY, SAVED(16)},
        {"fe0301aa", "mov x30, x1",               BODY, SAVED(0x2020)},
        {"080284d2", "mov x8, #0x2010",           BODY, SAVED(0x2020)},
        {"ff63288b", "add sp, sp, x8",            BODY, SAVED(0x2020)},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   EPILOGUE, SAVED(16)},
        {"c0035fd6", "ret",                       EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x2020, lines);
}

static void leaf_calls_and_vector_spills_deepen_the_frame(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"ff8300d1", "sub sp, sp, #0x20",                           PROLOGUE, NO_FRAME},
        {"fd7b01a9", "stp x29, x30, [sp, #16]",                     PROLOGUE, UNSAVED(0x20)},
        {"ff27bfa9", "stp xzr, x9, [sp, #-16]!",                    BODY, SAVED(0x20)},
        {"00013fd6", "blr x8",                                      BODY, SAVED(0x30)},
        {"ff430091", "add sp, sp, #16",                             BODY, SAVED(0x30)},
        {"ff0301d1", "sub sp, sp, #0x40",                           BODY, SAVED(0x20)},
        {"f04380e5", "str z16, [sp]",                               BODY, SAVED(0x60)},
        {"22fce8c8", "casal x8, x2, [x1]",                          BODY, SAVED(0x60)},
        {"e02fdf4c", "ld1 {v0.2d, v1.2d, v2.2d, v3.2d}, [sp], #64", BODY, SAVED(0x60)},
        {"f73f0094", "bl elsewhere",                                BODY, SAVED(0x20)},
        {"200020d4", "brk #1",                                      UNCHECKED, PC_DESC},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void a_jump_that_sets_the_link_register_is_a_call(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"ff8300d1", "sub sp, sp, #0x20",           PROLOGUE, NO_FRAME},
        {"fd7b01a9", "stp x29, x30, [sp, #16]",     PROLOGUE, UNSAVED(0x20)},
        {"680000b4", "cbz x8, on",                  BODY, SAVED(0x20)},
        {"5e000010", "adr x30, on",                 BODY, SAVED(0x20)},
        {"fc3f0014", "b elsewhere",                 BODY, SAVED(0x20)},
        {"fd7b41a9", "on: ldp x29, x30, [sp, #16]", EPILOGUE, SAVED(0x20)},
        {"ff830091", "add sp, sp, #0x20",           EPILOGUE, UNSAVED(0x20)},
        {"f93f0014", "b elsewhere",                 EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void a_handler_leaves_by_a_far_jump(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"c0035fd6", "ret",                              UNCHECKED},
        {"fd7b41a9", "handler: ldp x29, x30, [sp, #16]", EPILOGUE, SAVED(0x20)},
        {"ff830091", "add sp, sp, #0x20",                EPILOGUE, UNSAVED(0x20)},
        {"28000090", "adrp x8, #0x4000",                 EPILOGUE, NO_FRAME},
        {"08010191", "add x8, x8, #0x40",                EPILOGUE, NO_FRAME},
        {"00011fd6", "br x8",                            EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void a_stub_may_keep_its_return_address_in_a_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"f3031eaa", "mov x19, x30", BODY, NO_FRAME},
        {"ff3f0094", "bl elsewhere", BODY, IS(SF_SP, 0), IS(SF_X19, 0), SAME},
        {"fe0313aa", "mov x30, x19", BODY, IS(SF_SP, 0), IS(SF_X19, 0), SAME},
        {"00001fd6", "br x0",        BODY, IS(SF_SP, 0), IS(SF_X19, 0), SAME},
        {0},
    };
    /* clang-format on */
    sf_check_listing(SF_ARCH_AARCH64, (struct sf_routine){0}, lines);
}

/* A fault at a poll leads here, so the link register is stale. Only x8 says how far sp moves. */
static void a_stub_may_fill_in_its_return_address(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", BODY, IS(SF_SP, 0), AT(SF_X28, 0x358), SAME},
        {"fd030091", "mov x29, sp",               BODY, IS(SF_SP, 16), AT(SF_X28, 0x358), AT(SF_SP, 0)},
        {"e02f880c", "st1 {v0-v3}, [sp], x8",     BODY, IS(SF_X29, 16), AT(SF_X28, 0x358), AT(SF_X29, 0)},
        {"e8030091", "mov x8, sp",                BODY, IS(SF_X29, 16), AT(SF_X28, 0x358), AT(SF_X29, 0)},
        {"887b01f9", "str x8, [x28, #0x2f0]",     UNCHECKED},
        {"94af41f9", "ldr x20, [x28, #0x358]",    UNCHECKED},
        {"b40700f9", "str x20, [x29, #8]",        UNCHECKED},
        {"ff3f0094", "bl elsewhere",              UNCHECKED},
        {0},
    };
    /* clang-format on */
    sf_check_listing(
        SF_ARCH_AARCH64,
        (struct sf_routine){.frame_size = 48, .anchor_offset = 0x2f0, .thread_register = SF_X28},
        lines);
}

/* No path from the first entry leads here, and none from a store knows x8. */
static void a_later_entry_steps_sp_by_a_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"c0035fd6", "ret",                              UNCHECKED},
        {"fd7bbfa9", "entry: stp x29, x30, [sp, #-16]!", PROLOGUE, NO_FRAME},
        {"e8eb7bb2", "mov x8, #-32",                     UNCHECKED},
        {"ff8300d1", "sub sp, sp, #32",                  BODY, SAVED(16)},
        {"e42f880c", "st1 {v4-v7}, [sp], x8",            BODY, SAVED(48)},
        {"e02f000c", "st1 {v0-v3}, [sp]",                BODY, SAVED(80)},
        {"e8030091", "mov x8, sp",                       UNCHECKED},
        {"887b01f9", "str x8, [x28, #0x2f0]",            UNCHECKED},
        {"ff3f0094", "bl elsewhere",                     UNCHECKED},
        {0},
    };
    /* clang-format on */
    sf_check_listing(
        SF_ARCH_AARCH64,
        (struct sf_routine){.frame_size = 80, .anchor_offset = 0x2f0, .thread_register = SF_X28},
        lines);
}

static void an_interpreted_frame_is_removed_through_registers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"a9835ff8", "ldr x9, [x29, #-8]",      BODY, INTERPRETED},
        {"bf030091", "mov sp, x29",             BODY, INTERPRETED},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16", BODY, IS(9, 0), AT(SF_X29, 8), AT(SF_X29, 0)},
        {"f40309aa", "mov x20, x9",             EPILOGUE, IS(9, 0), IS(SF_X30, 0), SAME},
        {"9fee7c92", "and sp, x20, #-16",       EPILOGUE, IS(20, 0), IS(SF_X30, 0), SAME},
        {"c0035fd6", "ret",                     EPILOGUE, IS(20, 0), IS(SF_X30, 0), SAME},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_AARCH64, SF_ENTRY_INTERPRETER_FRAME, lines);
}

static void a_frame_of_several_pages_is_built_with_shifted_immediates(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", PROLOGUE, NO_FRAME},
        {"ff0f40d1", "sub sp, sp, #0x3, lsl #12", PROLOGUE, SAVED(16)},
        {"ff0301d1", "sub sp, sp, #0x40",         PROLOGUE, SAVED(0x3010)},
        {"fd3f0094", "bl elsewhere",              BODY, SAVED(0x3050)},
        {"ff030191", "add sp, sp, #0x40",         EPILOGUE, SAVED(0x3050), PC_DESC},
        {"ff0f4091", "add sp, sp, #0x3, lsl #12", EPILOGUE, SAVED(0x3010)},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   EPILOGUE, SAVED(16)},
        {"c0035fd6", "ret",                       EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x3050, lines);
}

/* The call takes the link register, and the part returns with its own. */
static void a_stub_may_call_a_part_of_itself(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", BODY, NO_FRAME},
        {"03000094", "bl .+12",                   BODY, SAVED(16)},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   BODY, SAVED(16)},
        {"c0035fd6", "ret",                       EPILOGUE, NO_FRAME},
        {"ff8300d1", "sub sp, sp, #32",           BODY, SAVED(16)},
        {"200020d4", "brk #1",                    BODY, SAVED(48)},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_AARCH64, SF_ENTRY_CALL, lines);
}

/* As verify_oop does, to report a bad oop. The word below the caller's sp is then no return
 * address. */
static void a_call_that_never_returns_may_lose_the_link_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fc77bfa9", "stp x28, x29, [sp, #-16]!", BODY, NO_FRAME},
        {"00013fd6", "blr x8",                    BODY, IS(SF_SP, 16), IS(SF_X30, 0), AT(SF_SP, 8)},
        {"000040d4", "hlt #0",                    .has_no_rule = true},
        {0},
    };
    /* clang-format on */
    sf_check_listing(SF_ARCH_AARCH64, (struct sf_routine){.thread_register = SF_X28}, lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jdk8_polls_a_global_page),
        cmocka_unit_test(jdk11_polls_through_the_thread),
        cmocka_unit_test(jdk17_to_25_compare_sp_and_may_sign_the_return_address),
        cmocka_unit_test(a_large_frame_takes_its_size_from_a_register),
        cmocka_unit_test(leaf_calls_and_vector_spills_deepen_the_frame),
        cmocka_unit_test(a_jump_that_sets_the_link_register_is_a_call),
        cmocka_unit_test(a_handler_leaves_by_a_far_jump),
        cmocka_unit_test(a_stub_may_keep_its_return_address_in_a_register),
        cmocka_unit_test(a_stub_may_fill_in_its_return_address),
        cmocka_unit_test(a_later_entry_steps_sp_by_a_register),
        cmocka_unit_test(an_interpreted_frame_is_removed_through_registers),
        cmocka_unit_test(a_frame_of_several_pages_is_built_with_shifted_immediates),
        cmocka_unit_test(a_stub_may_call_a_part_of_itself),
        cmocka_unit_test(a_call_that_never_returns_may_lose_the_link_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
