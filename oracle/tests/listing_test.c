#include "oracle/judge/listing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* A frame as a walker gave it, and what the JVM lists. */
struct described {
    struct sf_frame frame;
    struct sf_description names;
    struct sf_listing code, method;
};

static const struct described compiled = {
    .frame = {.kind = SF_FRAME_COMPILED, .tier = 3, .compiler = SF_COMPILER_C1},
    .names = {.name = "main", .file = "/___/App.java", .line = 12},
    .code = {.is = SF_LISTED_NMETHOD, .tier = 3, .compiler = SF_COMPILER_C1},
    .method = {.is = SF_LISTED_METHOD, .file = "App.java", .line = 12, .has_source = true},
};

static const struct described adapter = {
    .frame = {.kind = SF_FRAME_STUB},
    .names = {.name = "I2C/C2I adapters"},
    .code = {.is = SF_LISTED_STUB, .name = "I2C/C2I adapters(0xab)"},
};

static const struct described function = {
    .frame = {.kind = SF_FRAME_NATIVE, .pc = 0x1010},
    .names = {.name = "read", .module = "libc.so.6", .symbol_offset = 0x10},
    .code = {.is = SF_LISTED_LIBRARY,
             .name = "__read\nread",
             .file = "libc.so.6",
             .function = 0x1000},
};

static const char *judge(struct described it)
{
    /* What is judged has been through a pack. */
    struct sf_answer_frame stored[SF_FRAMES_PER_LISTING];
    sf_listing_store(&it.code, stored);
    it.code = sf_listing_load(stored);
    sf_listing_store(&it.method, stored);
    it.method = sf_listing_load(stored);
    const char *cause = sf_misdescription(&it.frame, &it.names, &it.code, &it.method);
    return cause ? cause : "right";
}

#define WITH(original, change, expected)                                                           \
    do {                                                                                           \
        struct described it = original;                                                            \
        it.change;                                                                                 \
        assert_string_equal(judge(it), expected);                                                  \
    } while (0)

static void a_java_frame_is_held_to_its_nmethod_and_class_file(void **state)
{
    (void)state;
    assert_string_equal(judge(compiled), "right");
    WITH(compiled, frame.kind = SF_FRAME_INLINED, "right");
    WITH(compiled, frame.kind = SF_FRAME_INTERPRETED, "wrong kind");
    WITH(compiled, frame.kind = SF_FRAME_JNI, "wrong kind");
    WITH(compiled, method.is = SF_LISTED_NATIVE_METHOD, "wrong kind");
    WITH(compiled, code.is = SF_LISTED_INTERPRETER, "wrong kind");
    WITH(compiled, frame.tier = 2, "wrong tier");
    WITH(compiled, frame.compiler = SF_COMPILER_C2, "wrong compiler");
    WITH(compiled, names.file = "", "wrong file");
    WITH(compiled, method.file = NULL, "wrong file");
    WITH(compiled, names.line = 0, "wrong line");
    WITH(compiled, method.line = 0, "wrong line");
}

static void a_stub_is_held_to_its_name(void **state)
{
    (void)state;
    assert_string_equal(judge(adapter), "right");
    WITH(adapter, names.name = "I2C/C2I", "wrong stub");
    WITH(adapter, names.name = "", "wrong stub");
    WITH(adapter, code.name = "call_stub", "wrong stub");
    WITH(adapter, frame.kind = SF_FRAME_NATIVE, "wrong kind");
    WITH(adapter, frame.tier = 1, "wrong tier");
}

static void a_function_is_held_to_its_symbols(void **state)
{
    (void)state;
    assert_string_equal(judge(function), "right");
    WITH(function, names.name = "__read", "right");
    WITH(function, names.name = "rea", "wrong function");
    WITH(function, names.name = "", "wrong function");
    WITH(function, names.module = "libm.so.6", "wrong library");
    WITH(function, names.symbol_offset = 0xf, "wrong offset in the function");
    WITH(function, frame.kind = SF_FRAME_STUB, "wrong kind");
}

static void what_is_not_listed_is_not_judged(void **state)
{
    (void)state;
    WITH(compiled, code = (struct sf_listing){0}, "right");
    WITH(compiled, method = (struct sf_listing){.is = SF_LISTED_METHOD}, "right");
    WITH(function, code.name = NULL, "right");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_java_frame_is_held_to_its_nmethod_and_class_file),
        cmocka_unit_test(a_stub_is_held_to_its_name),
        cmocka_unit_test(a_function_is_held_to_its_symbols),
        cmocka_unit_test(what_is_not_listed_is_not_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
