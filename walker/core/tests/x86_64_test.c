/* The rule at every instruction of compiled methods, in the shapes that HotSpot emits. */
#include "walker/core/tests/x86_64_listing.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void jdk8_polls_a_global_page(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"448b5608",       "mov r10d, [rsi+8]",      PROLOGUE, NO_FRAME},
        {"4c39d0",         "cmp rax, r10",           PROLOGUE, NO_FRAME},
        {"0f85f3ff0000",   "jne elsewhere",          PROLOGUE, NO_FRAME},
        {"89842400c0feff", "mov [rsp-0x14000], eax", PROLOGUE, NO_FRAME},
        {"55",             "push rbp",               PROLOGUE, NO_FRAME},
        {"4883ec40",       "sub rsp, 0x40",          PROLOGUE, SAVED(8)},
        {"4889f5",         "mov rbp, rsi",           BODY, SAVED(0x48)},
        {"e8dfff0000",     "call elsewhere",         BODY, SAVED(0x48)},
        {"ffc0",           "inc eax",                BODY, SAVED(0x48), PC_DESC},
        {"4883c440",       "add rsp, 0x40",          EPILOGUE, SAVED(0x48)},
        {"5d",             "pop rbp",                EPILOGUE, SAVED(8)},
        {"850500100000",   "test [rip+0x1000], eax", RETURN_POLL, NO_FRAME},
        {"c3",             "ret",                    EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x50, lines);
}

static void jdk11_polls_through_the_thread(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"89842400c0feff", "mov [rsp-0x14000], eax", PROLOGUE, NO_FRAME},
        {"55",             "push rbp",               PROLOGUE, NO_FRAME},
        {"4883ec40",       "sub rsp, 0x40",          PROLOGUE, SAVED(8)},
        /* The operand holds the byte of a ret. */
        {"b8c3000000",     "mov eax, 0xc3",          BODY, SAVED(0x48)},
        {"4883c440",       "add rsp, 0x40",          EPILOGUE, SAVED(0x48)},
        {"5d",             "pop rbp",                EPILOGUE, SAVED(8)},
        {"4d8b9708010000", "mov r10, [r15+0x108]",   RETURN_POLL, NO_FRAME},
        {"418502",         "test [r10], eax",        RETURN_POLL, NO_FRAME},
        {"c3",             "ret",                    EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x50, lines);
}

static void jdk17_compares_sp_in_seven_bytes(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"89842400c0feff",       "mov [rsp-0x14000], eax",  PROLOGUE, NO_FRAME},
        {"55",                   "push rbp",                PROLOGUE, NO_FRAME},
        {"4883ec40",             "sub rsp, 0x40",           PROLOGUE, SAVED(8)},
        {"8d4601",               "lea eax, [rsi+1]",        BODY, SAVED(0x48)},
        {"4883c440",             "add rsp, 0x40",           EPILOGUE, SAVED(0x48)},
        {"5d",                   "pop rbp",                 EPILOGUE, SAVED(8)},
        {"493ba748030000",       "cmp rsp, [r15+0x348]",    RETURN_POLL, NO_FRAME},
        {"0f8701000000",         "ja slow",                 RETURN_POLL, NO_FRAME},
        {"c3",                   "ret",                     EPILOGUE, NO_FRAME},
        {"49ba0001000000000000", "slow: movabs r10, 0x100", RETURN_POLL, NO_FRAME},
        {"4d899758030000",       "mov [r15+0x358], r10",    RETURN_POLL, NO_FRAME},
        {"e9c8ff0000",           "jmp elsewhere",           EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x50, lines);
}

static void jdk21_and_25_pass_an_entry_barrier_and_compare_sp_in_four_bytes(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"448b5608",             "mov r10d, [rsi+8]",          PROLOGUE, NO_FRAME},
        {"443b5008",             "cmp r10d, [rax+8]",          PROLOGUE, NO_FRAME},
        {"0f85f2ff0000",         "jne elsewhere",              PROLOGUE, NO_FRAME},
        {"89842400c0feff",       "mov [rsp-0x14000], eax",     PROLOGUE, NO_FRAME},
        {"55",                   "push rbp",                   PROLOGUE, NO_FRAME},
        {"4883ec40",             "sub rsp, 0x40",              PROLOGUE, SAVED(8)},
        {"41837f2001",           "cmp dword [r15+0x20], 1",    BODY, SAVED(0x48)},
        {"752b",                 "jne barrier",                BODY, SAVED(0x48)},
        {"4883c440",             "on: add rsp, 0x40",          EPILOGUE, SAVED(0x48)},
        {"5d",                   "pop rbp",                    EPILOGUE, SAVED(8)},
        {"493b6728",             "cmp rsp, [r15+0x28]",        RETURN_POLL, NO_FRAME},
        {"0f8701000000",         "ja slow",                    RETURN_POLL, NO_FRAME},
        {"c3",                   "ret",                        EPILOGUE, NO_FRAME},
        {"4c8d15eeffffff",       "slow: lea r10, [rip-18]",    RETURN_POLL, NO_FRAME},
        {"4d899738050000",       "mov [r15+0x538], r10",       RETURN_POLL, NO_FRAME},
        {"49ba00100000007f0000", "movabs r10, 0x7f0000001000", EPILOGUE, NO_FRAME},
        {"41ffe2",               "jmp r10",                    UNCHECKED},
        {"e8afff0000",           "barrier: call elsewhere",    BODY, SAVED(0x48)},
        {"ebce",                 "jmp on",                     BODY, SAVED(0x48)},
        {0},
    };
    /* clang-format on */
    check_method(0x50, lines);
}

static void a_small_c2_frame_stores_fp_without_a_push(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"4883ec18",   "sub rsp, 0x18",       PROLOGUE, NO_FRAME},
        {"48896c2410", "mov [rsp+0x10], rbp", PROLOGUE, UNSAVED(0x18)},
        {"8b460c",     "mov eax, [rsi+12]",   BODY, SAVED(0x18)},
        {"4883c410",   "add rsp, 0x10",       EPILOGUE, SAVED(0x18)},
        {"5d",         "pop rbp",             EPILOGUE, SAVED(8)},
        {"c3",         "ret",                 EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void a_preserved_frame_pointer_changes_nothing(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",         "push rbp",       PROLOGUE, NO_FRAME},
        {"4889e5",     "mov rbp, rsp",   PROLOGUE, SAVED(8)},
        {"4883ec20",   "sub rsp, 0x20",  PROLOGUE, SAVED(8)},
        {"e8f3ff0000", "call elsewhere", BODY, SAVED(0x28)},
        {"4883c420",   "add rsp, 0x20",  EPILOGUE, SAVED(0x28), PC_DESC},
        {"5d",         "pop rbp",        EPILOGUE, SAVED(8)},
        {"e9e9ff0000", "jmp elsewhere",  EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void a_push_in_the_body_deepens_the_frame(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",             "push rbp",                             PROLOGUE, NO_FRAME},
        {"4883ec20",       "sub rsp, 0x20",                        PROLOGUE, SAVED(8)},
        {"51",             "push rcx",                             BODY, SAVED(0x28)},
        {"62f17d48744f01", "again: vpcmpeqb k1, zmm0, [rdi+0x40]", BODY, SAVED(0x30)},
        {"c4e1fb93e9",     "kmovq rbp, k1",                        BODY, SAVED(0x30)},
        {"ffc9",           "dec ecx",                              BODY, SAVED(0x30)},
        {"75f0",           "jne again",                            BODY, SAVED(0x30)},
        {"59",             "pop rcx",                              BODY, SAVED(0x30)},
        {"e8e4ff0000",     "call elsewhere",                       BODY, SAVED(0x28)},
        {"f4",             "hlt",                                  UNCHECKED, PC_DESC},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void the_way_ahead_passes_pushes_and_leaves_loops(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"89842400c0feff", "mov [rsp-0x14000], eax", PROLOGUE, NO_FRAME},
        {"4883ec18",       "sub rsp, 0x18",          PROLOGUE, NO_FRAME},
        {"48896c2410",     "mov [rsp+0x10], rbp",    PROLOGUE, UNSAVED(0x18)},
        {"ffc9",           "again: dec ecx",         BODY, SAVED(0x18), QUICK},
        {"7402",           "je join",                BODY, SAVED(0x18), QUICK},
        {"ffc0",           "inc eax",                BODY, SAVED(0x18), QUICK},
        {"7802",           "join: js out",           BODY, SAVED(0x18), QUICK},
        {"ebf6",           "jmp again",              BODY, SAVED(0x18), QUICK},
        {"ffc0",           "out: inc eax",           BODY, SAVED(0x18), QUICK},
        {"57",             "push rdi",               BODY, SAVED(0x18)},
        {"e8e4ff0000",     "call elsewhere",         BODY, SAVED(0x20)},
        {"5f",             "pop rdi",                BODY, SAVED(0x20)},
        {"ffc0",           "inc eax",                BODY, SAVED(0x18), QUICK},
        {"4883c410",       "add rsp, 0x10",          EPILOGUE, SAVED(0x18)},
        {"5d",             "pop rbp",                EPILOGUE, SAVED(8)},
        {"c3",             "ret",                    EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void a_body_that_saves_sp_may_have_any_depth(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",       "push rbp",       PROLOGUE, NO_FRAME},
        {"4883ec20", "sub rsp, 0x20",  PROLOGUE, SAVED(8)},
        {"4889e1",   "mov rcx, rsp",   BODY, SAVED(0x28)},
        {"7604",     "jbe join",       BODY, IS(SF_RCX, 0x30), AT(SF_RCX, 0x28), AT(SF_RCX, 0x20)},
        {"4883ec10", "sub rsp, 0x10",  BODY, IS(SF_RCX, 0x30), AT(SF_RCX, 0x28), AT(SF_RCX, 0x20)},
        {"51",       "join: push rcx", BODY, IS(SF_RCX, 0x30), AT(SF_RCX, 0x28), AT(SF_RCX, 0x20)},
        {"31c9",     "xor ecx, ecx",   BODY, BEHIND_SAVED_SP(0x30)},
        {"5c",       "pop rsp",        BODY, BEHIND_SAVED_SP(0x30)},
        {"4883c420", "add rsp, 0x20",  EPILOGUE, SAVED(0x28)},
        {"5d",       "pop rbp",        EPILOGUE, SAVED(8)},
        {"c3",       "ret",            EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void switches_endless_loops_and_dead_ends_have_rules(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",             "push rbp",                   PROLOGUE, NO_FRAME},
        {"4883ec20",       "sub rsp, 0x20",              PROLOGUE, SAVED(8)},
        {"7810",           "js dead",                    BODY, SAVED(0x28)},
        {"41ff24f2",       "jmp [r10+rsi*8]",            BODY, SAVED(0x28)},
        {"4d8b9708010000", "spin: mov r10, [r15+0x108]", BODY, SAVED(0x28)},
        {"418502",         "test [r10], eax",            BODY, SAVED(0x28), PC_DESC},
        {"ebf4",           "jmp spin",                   BODY, SAVED(0x28)},
        {"50",             "dead: push rax",             BODY, SAVED(0x28)},
        {"0f0b",           "ud2",                        BODY, SAVED(0x30)},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

/* No path from the entry leads past the first switch, and the two later jumps look alike. */
static void what_sets_its_register_tells_graals_switch_from_a_far_jump(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"4883ec28",             "sub rsp, 0x28",           PROLOGUE, NO_FRAME},
        {"48896c2420",           "mov [rsp+0x20], rbp",     PROLOGUE, UNSAVED(0x28)},
        {"4d03d3",               "add r10, r11",            BODY, SAVED(0x28)},
        {"41ffe2",               "jmp r10",                 BODY, SAVED(0x28)},
        {"04000000",             "(table)"},
        {"4c8d150a000000",       "case: lea r10, [table]",  BODY, SAVED(0x28)},
        {"4f631c9a",             "movsxd r11, [r10+r11*4]", BODY, SAVED(0x28)},
        {"4d03d3",               "add r10, r11",            BODY, SAVED(0x28)},
        {"41ffe2",               "jmp r10",                 BODY, SAVED(0x28)},
        {"04000000",             "(table)"},
        {"488b6c2420",           "case: mov rbp, [rsp+32]", EPILOGUE, SAVED(0x28)},
        {"4883c428",             "add rsp, 0x28",           EPILOGUE, UNSAVED(0x28)},
        {"49ba00103254767f0000", "movabs r10, elsewhere",   EPILOGUE, NO_FRAME},
        {"41ffe2",               "jmp r10",                 EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x30, lines);
}

static void a_leaf_may_save_fp_in_the_red_zone(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"48896c2480", "mov [rsp-128], rbp", BODY, NO_FRAME},
        {"31ed",       "xor ebp, ebp",       UNCHECKED},
        {"90",         "nop",                BODY, IS(SF_RSP, 8), AT(SF_RSP, 0), AT(SF_RSP, -128)},
        {"ffd0",       "call rax",           BODY, IS(SF_RSP, 8), AT(SF_RSP, 0), AT(SF_RSP, -128)},
        {"c3",         "ret",                BODY, IS(SF_RSP, 8), AT(SF_RSP, 0)},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_CALL, lines);
}

static void a_copy_of_the_callers_sp_in_the_frame_is_the_last_resort(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"488d442408", "lea rax, [rsp+8]", BODY, NO_FRAME},
        {"50",         "push rax",         BODY, NO_FRAME},
        {"59",         "pop rcx",          BODY, UNSAVED(8)},
        {"5a",         "pop rdx",          BODY, NO_FRAME},
        {"4883e4c0",   "and rsp, -64",     BODY, IS(SF_RSP, 0), IS(SF_RDX, 0), SAME},
        {"52",         "push rdx",         BODY, IS(SF_RAX, 0), IS(SF_RDX, 0), SAME},
        {"50",         "push rax",         BODY, IS(SF_RAX, 0), AT(SF_RSP, 0), SAME},
        {"ffd6",       "call rsi",         BODY, IS(SF_RAX, 0), AT(SF_RSP, 8), SAME},
        {"58",         "pop rax",          BODY, AT(SF_RSP, 0), AT(SF_RSP, 8), SAME},
        {"31c0",       "xor eax, eax",     BODY, IS(SF_RAX, 0), AT(SF_RSP, 0), SAME},
        {"ffd6",       "call rsi",         UNCHECKED},
        {"f4",         "hlt",              .has_no_rule = true},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_CALL, lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jdk8_polls_a_global_page),
        cmocka_unit_test(jdk11_polls_through_the_thread),
        cmocka_unit_test(jdk17_compares_sp_in_seven_bytes),
        cmocka_unit_test(jdk21_and_25_pass_an_entry_barrier_and_compare_sp_in_four_bytes),
        cmocka_unit_test(a_small_c2_frame_stores_fp_without_a_push),
        cmocka_unit_test(a_preserved_frame_pointer_changes_nothing),
        cmocka_unit_test(a_push_in_the_body_deepens_the_frame),
        cmocka_unit_test(the_way_ahead_passes_pushes_and_leaves_loops),
        cmocka_unit_test(a_body_that_saves_sp_may_have_any_depth),
        cmocka_unit_test(switches_endless_loops_and_dead_ends_have_rules),
        cmocka_unit_test(what_sets_its_register_tells_graals_switch_from_a_far_jump),
        cmocka_unit_test(a_leaf_may_save_fp_in_the_red_zone),
        cmocka_unit_test(a_copy_of_the_callers_sp_in_the_frame_is_the_last_resort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
