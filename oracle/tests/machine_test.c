/* What the sampling oracle reads from the code, to know where AGCT cannot be trusted. */
#include "oracle/jvm/machine.h"
#include "walker/api/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define WHOLE(text, bytes)                                                                         \
    {                                                                                              \
        text, bytes, sizeof(bytes) - 1, false                                                      \
    }
#define RELEASED(text, bytes)                                                                      \
    {                                                                                              \
        text, bytes, sizeof(bytes) - 1, true                                                       \
    }

static const struct {
    const char *text, *bytes;
    size_t length;
    bool is_released;
} exits[] = {
#ifdef __x86_64__
    WHOLE("add rsp, 0x10", "\x48\x83\xc4\x10"),
    RELEASED("pop rbp", "\x5d"),
    RELEASED("cmp rsp, [r15 + 0x28]", "\x49\x3b\x67\x28"),
    RELEASED("ja slow", "\x0f\x87\x01\x00\x00\x00"),
    RELEASED("ret", "\xc3"),

    WHOLE("jmp within the method", "\xe9\x00\x00\x00\x00"),
    WHOLE("add rsp, 0x10", "\x48\x83\xc4\x10"),
    RELEASED("pop rbp", "\x5d"),
    RELEASED("jmp _rethrow_Java", "\xe9\x00\x01\x00\x00"),

    WHOLE("add rsp, 0x10", "\x48\x83\xc4\x10"),
    RELEASED("pop rbp", "\x5d"),
    RELEASED("pop rdx", "\x5a"),
    RELEASED("jmp r10", "\x41\xff\xe2"),
#else
    WHOLE("ldp x29, x30, [sp, #32]", "\xfd\x7b\x42\xa9"),
    WHOLE("add sp, sp, #0x30", "\xff\xc3\x00\x91"),
    RELEASED("ldr wzr, [x8]", "\x1f\x01\x40\xb9"),
    RELEASED("ret", "\xc0\x03\x5f\xd6"),

    WHOLE("b within the method", "\x01\x00\x00\x14"),
    WHOLE("add sp, sp, #0x30", "\xff\xc3\x00\x91"),
    RELEASED("b _rethrow_Java", "\x40\x00\x00\x14"),
#endif
};

static void knows_each_instruction_of_an_exit(void **state)
{
    (void)state;
    uint8_t code[256] = {0};
    uint8_t *const start = code + sizeof(uint32_t), *at = start;
    for (size_t i = 0; i < SF_COUNT_OF(exits); i++)
        at = mempcpy(at, exits[i].bytes, exits[i].length);
    at = start;
    for (size_t i = 0; i < SF_COUNT_OF(exits); at += exits[i++].length)
        if (sf_has_released_frame(at) != exits[i].is_released)
            fail_msg("line %zu: %s", i, exits[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(knows_each_instruction_of_an_exit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
