/* The rule at every instruction of stubs, adapters and the interpreter. */
#include "walker/core/tests/x86_64_listing.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* An adapter, where it is taken for any other stub. */
static void a_jump_that_has_deepened_the_stack_is_no_tail_call(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"41ffe3",   "jmp r11",       BODY, NO_FRAME},
        {"58",       "c2i: pop rax",  .has_no_rule = true},
        {"4883ec10", "sub rsp, 0x10", .has_no_rule = true},
        {"50",       "push rax"},
        {"ffe1",     "jmp rcx"},
        {0},
    };
    /* clang-format on */
    check_stub(0, lines);
}

static void a_stub_that_realigns_its_stack_is_found_through_fp(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",       "push rbp",     PROLOGUE, NO_FRAME},
        {"4889e5",   "mov rbp, rsp", BODY, SAVED(8)},
        {"4883e4c0", "and rsp, -64", BODY, FP_FRAME},
        {"4829cc",   "sub rsp, rcx", BODY, FP_FRAME},
        {"c9",       "leave",        EPILOGUE, FP_FRAME},
        {"c3",       "ret",          EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_stub(0, lines);
}

static void a_stub_may_park_fp_in_its_realigned_frame(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"55",       "push rbp",       PROLOGUE, NO_FRAME},
        {"4889e5",   "mov rbp, rsp",   BODY, SAVED(8)},
        {"4883e4e0", "and rsp, -32",   BODY, FP_FRAME},
        {"48892c24", "mov [rsp], rbp", BODY, FP_FRAME},
        {"31ed",     "xor ebp, ebp",   BODY, BEHIND_SAVED_SP(16)},
        {"488b2c24", "mov rbp, [rsp]", BODY, BEHIND_SAVED_SP(16)},
        {"c9",       "leave",          EPILOGUE, FP_FRAME},
        {"c3",       "ret",            EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_stub(0, lines);
}

static void an_exception_stub_pops_its_return_address_and_jumps(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"488b3424",   "mov rsi, [rsp]", BODY, NO_FRAME},
        {"e8f7ff0000", "call elsewhere", BODY, NO_FRAME},
        {"4889c3",     "mov rbx, rax",   BODY, NO_FRAME},
        {"5a",         "pop rdx",        BODY, NO_FRAME},
        {"ffe3",       "jmp rbx",        BODY, IS(SF_RSP, 0), IS(SF_RDX, 0), SAME},
        {0},
    };
    /* clang-format on */
    check_stub(0, lines);
}

static void a_poll_handler_takes_its_return_address_from_the_thread(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"53",             "push rbx",             PROLOGUE, IS(SF_RSP, 0), AT(SF_R15, 0x358), SAME},
        {"55",             "push rbp",             PROLOGUE, IS(SF_RSP, 8), AT(SF_R15, 0x358), SAME},
        {"4889e5",         "mov rbp, rsp",         PROLOGUE, IS(SF_RSP, 16), AT(SF_R15, 0x358), AT(SF_RSP, 0)},
        {"4883ec10",       "sub rsp, 0x10",        BODY, IS(SF_RBP, 16), AT(SF_R15, 0x358), AT(SF_RBP, 0)},
        {"4989a7f0020000", "mov [r15+0x2f0], rsp", BODY, IS(SF_RBP, 16), AT(SF_R15, 0x358), AT(SF_RBP, 0)},
        {"498b9f58030000", "mov rbx, [r15+0x358]", BODY, IS(SF_RBP, 16), AT(SF_R15, 0x358), AT(SF_RBP, 0)},
        {"48895d08",       "mov [rbp+8], rbx",     BODY, IS(SF_RBP, 16), IS(SF_RBX, 0), AT(SF_RBP, 0)},
        {"e8e0ff0000",     "call elsewhere",       BODY, SAVED(0x18)},
        {"4531d2",         "xor r10d, r10d",       BODY, SAVED(0x18)},
        {"4d8997f0020000", "mov [r15+0x2f0], r10", BODY, SAVED(0x18)},
        {"e8d1ff0000",     "call elsewhere",       BODY, SAVED(0x18)},
        {"4883c410",       "add rsp, 0x10",        EPILOGUE, SAVED(0x18)},
        {"5d",             "pop rbp",              EPILOGUE, SAVED(8)},
        {"c3",             "ret",                  EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_stub(0x20, lines);
}

static void an_interpreted_frame_is_built_from_registers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"58",         "pop rax",               ENTERING(AT(SF_RSP, 0), SAME)},
        {"6a00",       "local: push 0",         ENTERING(IS(SF_RAX, 0), SAME)},
        {"ffca",       "dec edx",               ENTERING(IS(SF_RAX, 0), SAME)},
        {"7ffa",       "jg local",              ENTERING(IS(SF_RAX, 0), SAME)},
        {"50",         "push rax",              ENTERING(IS(SF_RAX, 0), SAME)},
        {"55",         "push rbp",              ENTERING(AT(SF_RSP, 0), SAME)},
        {"4889e5",     "mov rbp, rsp",          ENTERING(AT(SF_RSP, 8), AT(SF_RSP, 0))},
        {"4155",       "push r13",              ENTERING(AT(SF_RBP, 8), AT(SF_RBP, 0))},
        {"6a00",       "push 0",                PROLOGUE, AT(SF_RBP, -8), AT(SF_RBP, 8), AT(SF_RBP, 0), IS(SF_RBX, 0)},
        {"53",         "push rbx",              PROLOGUE, AT(SF_RBP, -8), AT(SF_RBP, 8), AT(SF_RBP, 0), IS(SF_RBX, 0)},
        {"410fb65d00", "movzx ebx, byte [r13]", BODY, INTERPRETED},
        {"41ff24da",   "jmp [r10+rbx*8]",       BODY, INTERPRETED},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_INTERPRETED_CALL, lines);
}

static void an_interpreted_frame_ends_with_leave(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"e80d000000", "call inner",                 BODY, INTERPRETED},
        {"488b5df8",   "mov rbx, [rbp-8]",           BODY, INTERPRETED},
        {"c9",         "leave",                      BODY, INTERPRETED},
        {"415d",       "pop r13",                    EPILOGUE, IS(SF_RBX, 0), AT(SF_RSP, 0), SAME},
        {"4889dc",     "mov rsp, rbx",               EPILOGUE, IS(SF_RBX, 0), IS(SF_R13, 0), SAME},
        {"41ffe5",     "jmp r13",                    EPILOGUE, IS(SF_RSP, 0), IS(SF_R13, 0), SAME},
        /* A subroutine is part of the frame that calls it. */
        {"ff75e8",     "inner: push qword [rbp-24]", BODY, INTERPRETED},
        {"58",         "pop rax",                    BODY, INTERPRETED},
        {"c3",         "ret",                        BODY, INTERPRETED},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_INTERPRETER_FRAME, lines);
}

/* As Graal's way into the deoptimisation blob, which the first entry does not lead to. */
static void a_second_entry_pushes_its_return_address_from_the_thread(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"c3",             "ret",                   UNCHECKED},
        {"41ffb780030000", "push qword [r15+0x380]", PROLOGUE, IS(SF_RSP, 0), AT(SF_R15, 0x380), SAME},
        {"55",             "push rbp",              PROLOGUE, NO_FRAME},
        {"4989a788020000", "mov [r15+0x288], rsp",  BODY, SAVED(8)},
        {"e800001000",     "call elsewhere",        BODY, SAVED(8)},
        {"488b20",         "mov rsp, [rax]",        BODY, SAVED(8)},
        {"f4",             "hlt",                   UNCHECKED},
        {0},
    };
    /* clang-format on */
    sf_check_listing(
        SF_ARCH_X86_64,
        (struct sf_routine){.frame_size = 0x10, .anchor_offset = 0x288, .thread_register = SF_R15},
        lines);
}

static void adapters_move_the_return_address(void **state)
{
    (void)state;
    /* i2c */
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"488b0424",   "mov rax, [rsp]",      BODY, NO_FRAME},
        {"4989e3",     "mov r11, rsp",        BODY, NO_FRAME},
        {"4883e4f0",   "and rsp, -16",        BODY, NO_FRAME},
        {"50",         "push rax",            BODY, IS(SF_R11, 8), IS(SF_RAX, 0), SAME},
        {"4c8b5b40",   "mov r11, [rbx+0x40]", BODY, IS(SF_R11, 8), AT(SF_RSP, 0), SAME},
        {"41ffe3",     "jmp r11",             BODY, NO_FRAME},
        /* c2i */
        {"58",         "pop rax",             BODY, NO_FRAME},
        {"4989e5",     "mov r13, rsp",        BODY, IS(SF_RSP, 0), IS(SF_RAX, 0), SAME},
        {"4883ec20",   "sub rsp, 0x20",       BODY, IS(SF_RSP, 0), IS(SF_RAX, 0), SAME},
        {"48890424",   "mov [rsp], rax",      BODY, UNSAVED(0x18)},
        {"4889742418", "mov [rsp+0x18], rsi", BODY, UNSAVED(0x18)},
        {"ffe1",       "jmp rcx",             BODY, IS(SF_RSP, 0x20), AT(SF_RSP, 0), SAME},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_ADAPTER, lines);
}

static void a_float_may_take_the_old_place_of_the_return_address(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"58",           "pop rax",              BODY, NO_FRAME},
        {"4883ec10",     "sub rsp, 0x10",        BODY, IS(SF_RSP, 0), IS(SF_RAX, 0), SAME},
        {"48890424",     "mov [rsp], rax",       BODY, IS(SF_RSP, 16), AT(SF_RSP, 8), SAME},
        {"c5fa11442408", "vmovss [rsp+8], xmm0", BODY, IS(SF_RSP, 16), AT(SF_RSP, 8), SAME},
        {"ffe1",         "jmp rcx",              BODY, IS(SF_RSP, 16), AT(SF_RSP, 0), SAME},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_ADAPTER, lines);
}

static void a_store_into_the_frames_links_is_followed(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"4889542418", "mov [rsp+0x18], rdx", BODY, IS(SF_RSP, 0x20), IS(SF_RDX, 0), IS(SF_RCX, 0)},
        {"48894c2410", "mov [rsp+0x10], rcx", BODY, IS(SF_RSP, 0x20), AT(SF_RSP, 0x18), IS(SF_RCX, 0)},
        {"48894c2408", "mov [rsp+8], rcx",    BODY, SAVED(0x18), QUICK},
        {"488b442408", "mov rax, [rsp+8]",    BODY, SAVED(0x18), QUICK},
        {"488908",     "mov [rax], rcx",      BODY, SAVED(0x18), QUICK},
        {"e8e4ff0000", "call elsewhere",      BODY, SAVED(0x18), QUICK},
        {"488d442408", "lea rax, [rsp+8]",    BODY, IS(SF_RSP, 0x20), IS(SF_RDX, 0), AT(SF_RSP, 0x10), PC_DESC},
        {"48895010",   "mov [rax+0x10], rdx", UNCHECKED},
        {"e8d6ff0000", "call elsewhere",      BODY, SAVED(0x18), QUICK},
        {"49896740",   "mov [r15+0x40], rsp", BODY, IS(SF_RSP, 0x20), IS(SF_RDX, 0), AT(SF_RSP, 0x10), PC_DESC},
        {"498b4740",   "mov rax, [r15+0x40]", UNCHECKED},
        {"48895018",   "mov [rax+0x18], rdx", UNCHECKED},
        {"e8c5ff0000", "call elsewhere",      BODY, SAVED(0x18), QUICK},
        {"f4",         "hlt",                 UNCHECKED, PC_DESC},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

static void fp_may_be_loaded_from_the_frame_and_used_for_something_else(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"488b6c2408", "mov rbp, [rsp+8]",    BODY, SAVED(0x18), QUICK},
        {"4889c5",     "mov rbp, rax",        BODY, SAVED(0x18), QUICK},
        {"418502",     "test [r10], eax",     BODY, SAVED(0x18), QUICK, PC_DESC},
        {"ffc0",       "inc eax",             BODY, SAVED(0x18), QUICK},
        {"488b6c2410", "mov rbp, [rsp+0x10]", EPILOGUE, SAVED(0x18)},
        {"4883c418",   "add rsp, 0x18",       EPILOGUE, UNSAVED(0x18)},
        {"c3",         "ret",                 EPILOGUE, NO_FRAME},
        {0},
    };
    /* clang-format on */
    check_method(0x20, lines);
}

/* The deoptimisation blob does so, to push its own address. */
static void a_stub_may_call_a_part_of_itself(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"e801000000", "call .+6", BODY, NO_FRAME},
        {"c3",         "ret",      BODY, NO_FRAME},
        {"58",         "pop rax",  BODY, UNSAVED(8)},
        {"ffe0",       "jmp rax",  BODY, NO_FRAME},
        {0},
    };
    /* clang-format on */
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_CALL, lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_that_has_deepened_the_stack_is_no_tail_call),
        cmocka_unit_test(a_stub_that_realigns_its_stack_is_found_through_fp),
        cmocka_unit_test(a_stub_may_park_fp_in_its_realigned_frame),
        cmocka_unit_test(an_exception_stub_pops_its_return_address_and_jumps),
        cmocka_unit_test(a_poll_handler_takes_its_return_address_from_the_thread),
        cmocka_unit_test(an_interpreted_frame_is_built_from_registers),
        cmocka_unit_test(an_interpreted_frame_ends_with_leave),
        cmocka_unit_test(a_second_entry_pushes_its_return_address_from_the_thread),
        cmocka_unit_test(adapters_move_the_return_address),
        cmocka_unit_test(a_float_may_take_the_old_place_of_the_return_address),
        cmocka_unit_test(a_store_into_the_frames_links_is_followed),
        cmocka_unit_test(fp_may_be_loaded_from_the_frame_and_used_for_something_else),
        cmocka_unit_test(a_stub_may_call_a_part_of_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
