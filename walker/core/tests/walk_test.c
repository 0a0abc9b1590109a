/* The walk loop on drawn stacks, with one made-up library and no JVM. */
#include "walker/core/base/array.h"
#include "walker/core/base/modules.h"
#include "walker/core/hotspot/unsigned5.h"
#include "walker/core/walk/reference.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    LIBRARY = 0x400000,
    STACK = 0x7000000,
};

/* A pc inside each of the library's functions. */
enum {
    LEAF = LIBRARY + 0x18,       /* has no frame */
    FRAMED = LIBRARY + 0x28,     /* has an fp frame */
    TRAMPOLINE = LIBRARY + 0x38, /* returns from a signal */
    START = LIBRARY + 0x48,      /* the root */
    NO_CFI = LIBRARY + 0x58,
};

#define SLOT(index) (STACK + 8 * (uint64_t)(index))
#define CALLER_SP SF_BASE_CALLER_SP

static const struct sf_rule rules[] = {
    {SF_RULE_CALLER,
     {SF_LOCATION_REGISTER, SF_RSP, 0, 8},
     {SF_LOCATION_SLOT, CALLER_SP, 0, -8},
     {{SF_LOCATION_SAME}}},
    {SF_RULE_CALLER,
     {SF_LOCATION_REGISTER, SF_RBP, 0, 16},
     {SF_LOCATION_SLOT, CALLER_SP, 0, -8},
     {{SF_LOCATION_SLOT, CALLER_SP, 0, -16}}},
    {SF_RULE_SIGNAL},
    {SF_RULE_ROOT},
};
static const struct sf_unwind_row rows[] = {
    {0x10, 0x20, 0}, {0x20, 0x30, 1}, {0x30, 0x40, 2}, {0x40, 0x50, 3}};
static const struct sf_module library = {
    .name = "libdrawn.so",
    .base = LIBRARY,
    .start = LIBRARY,
    .end = LIBRARY + 0x100,
    .code_start = LIBRARY,
    .code_end = LIBRARY + 0x100,
    .rows = rows,
    .row_count = SF_COUNT_OF(rows),
    .rules = rules,
    .rule_count = SF_COUNT_OF(rules),
};

struct bytes {
    const void *start;
    size_t size;
};

static bool read_stack(void *context, uint64_t address, void *out, size_t size)
{
    static const uint8_t call_rbp[] = {0xff, 0xd5};
    if (address == FRAMED - sizeof call_rbp && size == sizeof call_rbp)
        return memcpy(out, call_rbp, size);
    const struct bytes *stack = context;
    uint64_t offset = address - STACK;
    if (offset > stack->size || size > stack->size - offset)
        return false;
    memcpy(out, (const char *)stack->start + offset, size);
    return true;
}

static struct sf_frame frames[8];

static struct sf_trace walk(struct bytes stack, uint64_t pc, uint64_t fp)
{
    struct sf_modules modules = {&library, 1};
    struct sf_target target = {SF_ARCH_X86_64, {read_stack, &stack}, &modules};
    struct sf_error error;
    struct sf_walker *walker = sf_reference_create(&target, NULL, &error);
    assert_non_null(walker);
    struct sf_thread thread = {.registers.pc = pc};
    sf_register_set(&thread.registers, SF_RSP, STACK);
    sf_register_set(&thread.registers, SF_RBP, fp);
    struct sf_trace trace = {frames, SF_COUNT_OF(frames)};
    sf_walk(walker, &thread, &trace);
    sf_walker_destroy(walker);
    return trace;
}

#define WALK(stack, pc, fp) walk((struct bytes){stack, sizeof(stack)}, pc, fp)

#define assert_walk(trace, expected_end, ...)                                                      \
    do {                                                                                           \
        const uint64_t pcs[] = {__VA_ARGS__};                                                      \
        assert_string_equal(sf_end_name((trace).end), sf_end_name(expected_end));                  \
        assert_int_equal((trace).count, SF_COUNT_OF(pcs));                                         \
        for (size_t i = 0; i < SF_COUNT_OF(pcs); i++)                                              \
            assert_int_equal(frames[i].pc, pcs[i]);                                                \
    } while (0)

static void stale_return_addresses_are_not_frames(void **state)
{
    (void)state;
    const uint64_t stack[] = {
        FRAMED, /* the leaf's return address */
        LEAF,   /* a decoy among the locals */
        0,      /* saved fp */
        START,
    };
    struct sf_trace trace = WALK(stack, LEAF, SLOT(2));
    assert_walk(trace, SF_END_ROOT, LEAF, FRAMED, START);
    assert_int_equal(frames[0].found_by, SF_FOUND_BY_REGISTERS);
    assert_int_equal(frames[1].found_by, SF_FOUND_BY_CFI);
}

static void a_signal_frame_restores_the_interrupted_registers(void **state)
{
    (void)state;
    enum {
        CONTEXT = 1,
        REGISTERS = CONTEXT + 5,
        INTERRUPTED = 30
    };
    const uint64_t stack[] = {
        TRAMPOLINE,
        [REGISTERS + 10] = SLOT(INTERRUPTED), /* rbp */
        [REGISTERS + 15] = SLOT(INTERRUPTED), /* rsp */
        [REGISTERS + 16] = FRAMED,            /* rip */
        [INTERRUPTED] = 0,
        START,
    };
    struct sf_trace trace = WALK(stack, LEAF, 0);
    assert_walk(trace, SF_END_ROOT, LEAF, TRAMPOLINE, FRAMED, START);
    assert_int_equal(frames[2].found_by, SF_FOUND_BY_SIGNAL_CONTEXT);
    assert_int_equal(frames[2].flags, SF_FRAME_INTERRUPTED);
}

static void a_cycle_of_frame_pointers_ends_the_walk(void **state)
{
    (void)state;
    const uint64_t stack[] = {SLOT(0), FRAMED};
    struct sf_trace trace = WALK(stack, FRAMED, SLOT(0));
    assert_walk(trace, SF_END_BAD_STACK_POINTER, FRAMED, FRAMED);
}

static void a_call_to_nowhere_has_a_caller_only_if_it_can_be_seen_to_go_there(void **state)
{
    (void)state;
    const uint64_t stack[] = {FRAMED /* after `call rbp` */, 0, START};
    struct sf_trace trace = WALK(stack, 0, SLOT(1));
    assert_walk(trace, SF_END_ROOT, 0, FRAMED, START);
    trace = WALK(stack, SLOT(1), SLOT(1));
    assert_walk(trace, SF_END_ROOT, SLOT(1), FRAMED, START);
    trace = WALK(stack, SLOT(100), SLOT(1));
    assert_int_equal(trace.end, SF_END_UNKNOWN_CODE);
    assert_int_equal(trace.count, 0);
}

static void each_failure_has_its_cause(void **state)
{
    (void)state;
    const uint64_t into_data[] = {0x1234};
    struct sf_trace trace = WALK(into_data, LEAF, 0);
    assert_walk(trace, SF_END_BAD_RETURN_ADDRESS, LEAF);
    assert_int_equal(trace.end_address, 0x1234);

    const uint64_t cut_short[] = {LEAF};
    trace = WALK(cut_short, LEAF, 0);
    assert_walk(trace, SF_END_UNREADABLE_STACK, LEAF, LEAF);

    const uint64_t without_rule[] = {NO_CFI, START};
    trace = WALK(without_rule, LEAF, 0);
    assert_walk(trace, SF_END_NO_UNWIND_RULE, LEAF, NO_CFI);

    const uint64_t deep[] = {LEAF, LEAF, LEAF, LEAF, LEAF, LEAF, LEAF, START};
    trace = WALK(deep, LEAF, 0);
    assert_walk(trace, SF_END_TOO_DEEP, LEAF, LEAF, LEAF, LEAF, LEAF, LEAF, LEAF, LEAF);
}

static uint32_t decode(const char *text, size_t size, uint8_t excluded_bytes, bool *failed)
{
    struct bytes bytes = {text, size + 1};
    struct sf_memory memory = {read_stack, &bytes};
    struct sf_stream stream = {&memory, STACK, STACK + size, excluded_bytes, false};
    uint32_t value = sf_stream_unsigned(&stream);
    *failed = stream.failed;
    return value;
}

static void compressed_integers_follow_both_encodings(void **state)
{
    (void)state;
    bool failed;
    assert_int_equal(decode("\xbf", 1, 0, &failed), 191);
    assert_int_equal(decode("\xc1\x02", 2, 0, &failed), 193 + 2 * 64);
    assert_int_equal(decode("\xbf", 1, 1, &failed), 190);
    assert_int_equal(decode("\xc1\x02", 2, 1, &failed), 192 + 1 * 64);
    assert_false(failed);
    decode("\x00", 1, 1, &failed);
    assert_true(failed);
    /* The byte after the stream's end is readable, and must stay unread. */
    decode("\xc1", 1, 0, &failed);
    assert_true(failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stale_return_addresses_are_not_frames),
        cmocka_unit_test(a_signal_frame_restores_the_interrupted_registers),
        cmocka_unit_test(a_cycle_of_frame_pointers_ends_the_walk),
        cmocka_unit_test(a_call_to_nowhere_has_a_caller_only_if_it_can_be_seen_to_go_there),
        cmocka_unit_test(each_failure_has_its_cause),
        cmocka_unit_test(compressed_integers_follow_both_encodings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
