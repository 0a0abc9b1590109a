/* Which frames of an approximate chain the bytecode rules out. */
#include "walker/core/walk/prune.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Every frame is of one method, which has each of these at the bci of the same name. */
enum bci {
    ENTRY = -1,
    IFEQ,
    PUTFIELD,
    INVOKE,
    FAST_INVOKE,
    ANY,
    UNREADABLE,
    PAST_THE_END,
};

static struct method_with_code {
    const struct method_with_code *constant;
    uint64_t code_size;
    uint8_t bytecodes[UNREADABLE];
} method = {
    &method, PAST_THE_END, {[IFEQ] = 153, [PUTFIELD] = 181, [INVOKE] = 182, [FAST_INVOKE] = 227}};

static bool read_method(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    uint64_t offset = address - (uintptr_t)&method;
    return offset + size <= offsetof(struct method_with_code, bytecodes) + UNREADABLE &&
           memcpy(out, (const char *)&method + offset, size);
}

enum situation {
    RUNNING = 1 << 0, /* else it has called a stub */
    BORROWED = 1 << 1,
    LEAVING = 1 << 2,
    CALLING = 0,
};

#define METHOD_ALONE (-1)

/* How many frames are dropped, or METHOD_ALONE if not even its bci is left. */
static int prune(unsigned situation, const int32_t *bcis, size_t count)
{
    static struct sf_vm vm = {
        .memory.read = read_method,
        .layout.fields = {
            [SF_METHOD_CONST] = {.offset = offsetof(struct method_with_code, constant), .width = 8},
            [SF_CONST_METHOD_CODE_SIZE] = {.offset = offsetof(struct method_with_code, code_size),
                                           .width = 8},
            [SF_CONST_METHOD_SIZE] = {.offset = offsetof(struct method_with_code, bytecodes),
                                      .width = 8}}};
    struct sf_frame frames[8];
    for (size_t i = 0; i < count; i++)
        frames[i] = (struct sf_frame){.method = (uintptr_t)&method,
                                      .bci = bcis[i],
                                      .place = situation & LEAVING ? SF_PLACE_EPILOGUE : 0,
                                      .flags = situation & RUNNING ? SF_FRAME_INTERRUPTED : 0};
    struct sf_pruning pruning =
        sf_pruning_of(&vm, (struct sf_frame_chain){frames, count, NULL}, situation & BORROWED);
    assert_true(!pruning.lacks_bci || pruning.dropped == count - 1);
    return pruning.lacks_bci ? METHOD_ALONE : pruning.dropped;
}

/* The chain is innermost first. */
#define EXPECT(dropped, situation, ...)                                                            \
    assert_int_equal(prune(situation, (const int32_t[]){__VA_ARGS__},                              \
                           SF_COUNT_OF(((const int32_t[]){__VA_ARGS__}))),                         \
                     dropped)

static void only_an_invoke_has_a_method_inlined_in_it(void **state)
{
    (void)state;
    EXPECT(0, RUNNING, IFEQ, INVOKE, FAST_INVOKE);
    EXPECT(0, RUNNING | BORROWED, IFEQ, INVOKE, INVOKE);
    EXPECT(1, RUNNING, IFEQ, PUTFIELD, INVOKE);
    EXPECT(2, RUNNING, IFEQ, INVOKE, ENTRY);
    EXPECT(1, RUNNING, IFEQ, PAST_THE_END);
}

static void a_caller_is_at_a_bytecode_that_can_call(void **state)
{
    (void)state;
    EXPECT(0, CALLING, INVOKE, INVOKE);
    EXPECT(0, CALLING, PUTFIELD, INVOKE);
    EXPECT(METHOD_ALONE, CALLING, IFEQ, INVOKE);
    EXPECT(METHOD_ALONE, CALLING, INVOKE, IFEQ, INVOKE);
    EXPECT(METHOD_ALONE, CALLING | BORROWED, INVOKE, INVOKE);
}

static void nothing_inlined_runs_in_an_epilogue(void **state)
{
    (void)state;
    EXPECT(METHOD_ALONE, RUNNING | LEAVING, IFEQ, INVOKE);
    EXPECT(0, RUNNING | LEAVING, IFEQ);
}

static void what_is_unknown_rules_nothing_out(void **state)
{
    (void)state;
    EXPECT(0, CALLING, UNREADABLE, UNREADABLE, SF_NO_BCI);
}

static bool is_among(unsigned opcode, const uint8_t (*ranges)[2])
{
    for (; (*ranges)[0]; ranges++)
        if (opcode >= (*ranges)[0] && opcode <= (*ranges)[1])
            return true;
    return false;
}

/* JVMS 7, then bytecodes.hpp. */
static void each_opcode_calls_java_or_the_runtime_or_nothing(void **state)
{
    (void)state;
    static const uint8_t java[][2] = {{0xb6, 0xba}, /* invokes */
                                      {0xca, 0xca}, /* breakpoint */
                                      {0xe2, 0xff}, /* from fast_invokevfinal on */
                                      {0}};
    static const uint8_t runtime[][2] = {{0x12, 0x14}, /* ldc */
                                         {0x32, 0x32}, /* aaload */
                                         {0x53, 0x53}, /* aastore */
                                         {0x72, 0x73}, /* frem, drem */
                                         {0x8b, 0x8f}, /* f2i to d2l */
                                         {0xac, 0xb5}, /* ireturn to putfield */
                                         {0xbb, 0xc5}, /* new to multianewarray */
                                         {0xcb, 0xdb}, /* fast_agetfield and the like */
                                         {0}};
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        bool calls_java = is_among(opcode, java);
        method.bytecodes[ANY] = (uint8_t)opcode;
        EXPECT(calls_java ? 0 : 1, RUNNING, IFEQ, ANY);
        EXPECT(calls_java || is_among(opcode, runtime) ? 0 : METHOD_ALONE, CALLING, ANY);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_invoke_has_a_method_inlined_in_it),
        cmocka_unit_test(a_caller_is_at_a_bytecode_that_can_call),
        cmocka_unit_test(nothing_inlined_runs_in_an_epilogue),
        cmocka_unit_test(what_is_unknown_rules_nothing_out),
        cmocka_unit_test(each_opcode_calls_java_or_the_runtime_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
