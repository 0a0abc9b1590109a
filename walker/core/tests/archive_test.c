/* The code in a CDS archive, beside a made-up interpreter. */
#include "walker/core/tests/listing.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define INTERPRETER 0x7f12ffff5000

#define PUSHED(size) IS(SF_RSP, (size) + 8), AT(SF_RSP, size), SAME

static void check(enum sf_arch arch, bool has_patchers, uint64_t name, const struct sf_line *lines)
{
    static struct sf_vm vm;
    vm = (struct sf_vm){.arch = sf_arch_info(arch),
                        .modules = &(struct sf_modules){0},
                        .interpreter_start = INTERPRETER,
                        .interpreter_end = INTERPRETER + 0x1000,
                        .vtable_patchers = {SF_LISTING_START, has_patchers ? INTERPRETER : 0}};
    sf_unexported_init(&vm.facts, arch, 9);
    sf_check_listing_of_stub(&vm, name, lines);
}

/* A c2i adapter comes this way too, once it has extended its caller's frame. */
static void a_trampoline_to_the_interpreter_has_its_callers_sp_in_a_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line x86_64[] = {
        {"49ba4050ffff127f0000", "movabs r10, entry", PROLOGUE, IS(SF_R13, 0), AT(SF_RSP, 0), SAME},
        {"41ffe2",               "jmp r10",           PROLOGUE, IS(SF_R13, 0), AT(SF_RSP, 0), SAME},
        {0},
    };
    static const struct sf_line aarch64[] = {
        {"08088ad2", "movz x8, #0x5040",          PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"e8ffbff2", "movk x8, #0xffff, lsl #16", PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"48e2cff2", "movk x8, #0x7f12, lsl #32", PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"00011fd6", "br x8",                     PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"e8f79592", "movn x8, #0xafbf",          PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"48e2cff2", "movk x8, #0x7f12, lsl #32", PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"0800e0f2", "movk x8, #0, lsl #48",      PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {"00011fd6", "br x8",                     PROLOGUE, IS(SF_X13, 0), IS(SF_X30, 0), SAME},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, false, SF_TRAMPOLINE_NAME, x86_64);
    check(SF_ARCH_AARCH64, false, SF_TRAMPOLINE_NAME, aarch64);
}

static void a_jump_to_anywhere_else_is_no_trampoline(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"49ba4050ffff347f0000", "movabs r10, elsewhere"},
        {"41ffe2",               "jmp r10"},
        {"49bb4050ffff127f0000", "movabs r11, entry"},
        {"41ffe2",               "jmp r10"},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, false, 0, lines);
}

static void a_vtable_patcher_is_known_only_in_an_archive_that_has_them(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"b803010000", "mov eax, 0x103",   BODY, PUSHED(0)},
        {"e900000000", "jmp common",       EPILOGUE, PUSHED(0)},
        {"56",         "common: push rsi", BODY, PUSHED(0)},
        {"57",         "push rdi",         BODY, PUSHED(8)},
        {"488b36",     "mov rsi, [rsi]",   BODY, PUSHED(16)},
        {"5f",         "pop rdi",          BODY, PUSHED(16)},
        {"488937",     "mov [rdi], rsi",   BODY, PUSHED(8)},
        {"5e",         "pop rsi",          BODY, PUSHED(8)},
        {"488b00",     "mov rax, [rax]",   BODY, PUSHED(0)},
        {"ffe0",       "jmp rax",          EPILOGUE, PUSHED(0)},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, true, SF_VTABLE_PATCHER_NAME, lines);
    check(SF_ARCH_X86_64, false, 0, lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trampoline_to_the_interpreter_has_its_callers_sp_in_a_register),
        cmocka_unit_test(a_jump_to_anywhere_else_is_no_trampoline),
        cmocka_unit_test(a_vtable_patcher_is_known_only_in_an_archive_that_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
