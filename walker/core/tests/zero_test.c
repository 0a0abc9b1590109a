/* The Zero VM's own stack of Java frames, and their places among the native ones. */
#include "walker/core/tests/toy_walk.h"
#include "walker/core/walk/reference.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* stack_zero.hpp: a frame is known by its link, below which lie its type and a word of its own. */
#define ZERO_ENTRY(link, next, wrapper) [link] = (next), [(link)-1] = 1, [(link)-2] = (wrapper)
#define ZERO_INTERPRETED(link, next, method, bci)                                                  \
    [link] = (next), [(link)-1] = 2, [(link)-2] = SLOT((link)-7), [(link)-3] = (method),           \
    [(link)-6] = toy_bcp(method, bci), [(link)-7] = toy.thread

#define NATIVE_COUNT 5
#define LEAF "native leaf sp=0 by registers interrupted"
#define MIDDLE "native framed sp=1 by cfi"
#define CALLER_TO_ROOT                                                                             \
    "native framed sp=4 by cfi", "native framed sp=8 by cfi", "native start_thread sp=12 by cfi",  \
        "root"
#define INNER "interpreted inner@3 sp=80 by interpreter_link approximate"
#define OUTER "interpreted outer@7 sp=88 by interpreter_link"

/* The thread's ZeroStack, and its top frame. */
enum {
    LIMIT,
    BASE,
    SP,
    SHADOW_SIZE,
    TOP_FRAME,
    WORD_COUNT
};

static uint64_t inner;
static struct sf_frame frames[16];
static struct sf_trace trace;

static void set_in_thread(uint64_t word, uint64_t value)
{
    toy_write(toy.thread + TOY_OBJECT_SIZE - (WORD_COUNT - word) * SF_WORD_SIZE, value,
              SF_WORD_SIZE);
}

static void draw(void)
{
    toy_start(SF_ARCH_X86_64, 17);
    toy.vm.is_zero = true;
    toy_remove(SF_ANCHOR_FP);
    set_in_thread(LIMIT, SLOT(64));
    set_in_thread(BASE, SLOT(100));
    set_in_thread(SP, SLOT(68));
    set_in_thread(TOP_FRAME, SLOT(80));
    uint64_t outer = toy_method(toy.klass, "outer");
    toy_set(outer, SF_METHOD_INTERPRETER_ENTRY, WORDS(toy.framed));
    inner = toy_method(toy.klass, "inner");
    toy_set(inner, SF_METHOD_INTERPRETER_ENTRY, WORDS(toy.leaf)); /* it falls back on outer's */
    /* clang-format off */
    DRAW(toy.framed,
         LINKS(2, SLOT(6), toy.framed),
         LINKS(6, SLOT(10), toy.framed), /* holds the call wrapper */
         LINKS(10, 0, toy.root),
         ZERO_INTERPRETED(80, SLOT(88), inner, 3),
         ZERO_INTERPRETED(88, SLOT(99), outer, 7),
         ZERO_ENTRY(99, 0, SLOT(5)));
    /* clang-format on */
    trace = (struct sf_trace){frames, SF_COUNT_OF(frames)};
}

static const struct sf_trace *walk(void)
{
    struct sf_walker *walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
    struct sf_thread thread = toy_thread_at(toy.leaf, SLOT(2));
    sf_walk(walker, &thread, &trace);
    sf_walker_destroy(walker);
    return &trace;
}

static void each_java_frame_is_above_the_function_that_started_it(void **state)
{
    (void)state;
    draw();
    toy_expect_trace(walk(), LINES(LEAF, INNER, MIDDLE, OUTER, CALLER_TO_ROOT));
    assert_int_equal(frames[1].pc, toy.framed);
    uint64_t poke = toy_native_method(toy.klass, "poke");
    toy_set(poke, SF_METHOD_INTERPRETER_ENTRY, WORDS(toy.leaf));
    toy_write(SLOT(77), poke, SF_WORD_SIZE);
    toy_expect_trace(
        walk(), LINES(LEAF, "jni poke sp=80 by interpreter_link", MIDDLE, OUTER, CALLER_TO_ROOT));
}

static void without_symbols_all_are_above_their_call_wrapper(void **state)
{
    (void)state;
    draw();
    toy.libjvm.function_count = 0;
    walk();
    toy.libjvm.function_count = 3;
    toy_expect_trace(&trace, LINES(LEAF, MIDDLE, INNER, OUTER, CALLER_TO_ROOT));
}

static void a_method_that_has_stepped_past_its_last_bytecode_has_returned(void **state)
{
    (void)state;
    draw();
    toy_write(SLOT(74), toy_bcp(inner, TOY_CODE_SIZE), SF_WORD_SIZE);
    toy_expect_trace(walk(), LINES(LEAF, MIDDLE, OUTER " approximate", CALLER_TO_ROOT));
}

static void a_damaged_frame_ends_the_java_frames(void **state)
{
    (void)state;
    draw();
    const uint64_t damage[][2] = {
        {73, 0}, /* the thread */
        {74, toy_bcp(inner, TOY_CODE_SIZE + 1)},
        {77, 0},        /* the Method */
        {78, SLOT(81)}, /* the interpreter's state */
        {80, SLOT(80)}, /* a cycle */
        {80, 0},        /* no entry frame */
    };
    for (size_t i = 0; i < SF_COUNT_OF(damage); i++) {
        draw();
        toy_write(SLOT(damage[i][0]), damage[i][1], SF_WORD_SIZE);
        assert_true(walk()->end == SF_END_BAD_METADATA && trace.count == NATIVE_COUNT);
    }
    for (uint64_t slot = 78; slot <= 80; slot++) {
        draw();
        toy.hole = (struct sf_range){SLOT(slot), SLOT(slot + 1)};
        assert_true(walk()->end == SF_END_UNREADABLE_STACK && trace.end_address == SLOT(80));
    }
    draw();
    trace.capacity = NATIVE_COUNT + 2;
    assert_true(walk()->end == SF_END_TOO_DEEP && trace.count == NATIVE_COUNT + 1);
}

static void bounds_that_are_out_of_order_are_no_zero_stack(void **state)
{
    (void)state;
    draw();
    const uint64_t changes[][2] = {{LIMIT, SLOT(0) - 8},  {LIMIT, SLOT(69)},
                                   {BASE, SLOT(99)},      {SP, SLOT(101)},
                                   {TOP_FRAME, SLOT(63)}, {TOP_FRAME, SLOT(100)}};
    for (size_t i = 0; i < SF_COUNT_OF(changes); i++) {
        draw();
        set_in_thread(changes[i][0], changes[i][1]);
        toy_expect_trace(walk(), LINES(LEAF, MIDDLE, CALLER_TO_ROOT));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_java_frame_is_above_the_function_that_started_it),
        cmocka_unit_test(without_symbols_all_are_above_their_call_wrapper),
        cmocka_unit_test(a_method_that_has_stepped_past_its_last_bytecode_has_returned),
        cmocka_unit_test(a_damaged_frame_ends_the_java_frames),
        cmocka_unit_test(bounds_that_are_out_of_order_are_no_zero_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
