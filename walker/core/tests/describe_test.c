/* Names and pruning, for the frames of a made-up JVM. */
#include "walker/core/hotspot/stubs.h"
#include "walker/core/tests/toy_walk.h"
#include "walker/core/walk/describe.h"
#include "walker/core/walk/reference.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sf_walker *walker;

static void boot(void)
{
    toy_boot(25);
    sf_walker_destroy(walker);
    walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
}

static int destroy_walker(void **unused)
{
    (void)unused;
    sf_walker_destroy(walker);
    return 0;
}

static void each_detail_adds_names(void **state)
{
    (void)state;
    boot();
    struct sf_frame frame = {.method = toy_method(toy.klass, "run"), .bci = 3};
    for (enum sf_detail detail = SF_DETAIL_ALL; detail <= SF_DETAIL_NAMES; detail++) {
        struct sf_description found;
        sf_describe_in_detail(walker, &frame, detail, &found);
        assert_string_equal(found.class_name, "Toy");
        assert_string_equal(found.name, "run");
        assert_string_equal(found.signature, detail == SF_DETAIL_NAMES ? "" : "()V");
        assert_string_equal(found.file, detail == SF_DETAIL_ALL ? "Toy.java" : "");
        assert_int_equal(found.line, detail == SF_DETAIL_ALL ? 7 : 0);
    }
    struct sf_description found;
    assert_needs_all_it_reads(
        (sf_describe(walker, &frame, &found),
         *found.class_name && *found.name && *found.signature && *found.file && found.line));
}

static void a_return_address_belongs_to_the_function_before_it(void **state)
{
    (void)state;
    boot();
    struct sf_frame frame = {.pc = toy.framed - 8, .kind = SF_FRAME_NATIVE};
    struct sf_description found;
    sf_describe(walker, &frame, &found);
    assert_string_equal(found.name, "leaf");
    assert_string_equal(found.module, "libjvm.so");
    assert_true(found.module_offset == 0x20 && found.symbol_offset == 0x10);
    frame.flags = SF_FRAME_INTERRUPTED;
    sf_describe(walker, &frame, &found);
    assert_string_equal(found.name, "framed");
    assert_int_equal(found.symbol_offset, 0);
}

/* The text takes `size` bytes with its terminators. */
static void check_buffer(struct sf_frame frame, const char *name, size_t size)
{
    for (size_t room = 0; room <= size; room++) {
        char text[64];
        memset(text, '!', sizeof text);
        struct sf_text_buffer buffer = {text, text + room, "", false};
        struct sf_description found;
        sf_describe_into(walker, &frame, SF_DETAIL_ALL, &buffer, &found);
        assert_int_equal(buffer.is_full, room < size);
        assert_int_equal(text[room], '!');
        if (room == size) {
            assert_ptr_equal(buffer.next, buffer.end);
            assert_string_equal(found.name, name);
        }
    }
}

static void a_buffer_says_whether_all_has_fitted(void **state)
{
    (void)state;
    boot();
    check_buffer((struct sf_frame){.method = toy_method(toy.klass, "run")}, "run",
                 sizeof "Toy run ()V Toy.java");
    check_buffer((struct sf_frame){.pc = toy.leaf, .kind = SF_FRAME_NATIVE}, "leaf",
                 sizeof "leaf libjvm.so");
    check_buffer((struct sf_frame){.stub_name = toy_string("call_stub"), .kind = SF_FRAME_STUB},
                 "call_stub", sizeof "call_stub");
    check_buffer((struct sf_frame){.stub_name = SF_ITABLE_STUB_NAME, .kind = SF_FRAME_STUB},
                 "itable stub", sizeof "itable stub");
}

static void a_thread_is_found_by_an_address_in_its_stack(void **state)
{
    (void)state;
    boot();
    uint64_t list = toy_new(TOY_OBJECT_SIZE);
    toy_set(0, SF_THREADS_LIST, list);
    toy_set(list, SF_THREADS_LIST_LENGTH, 2);
    toy_set(list, SF_THREADS_LIST_ITEMS, WORDS(toy_new(TOY_OBJECT_SIZE), toy.thread));
    assert_int_equal(sf_find_java_thread(walker, SLOT(0)), toy.thread);
    assert_int_equal(sf_find_java_thread(walker, SLOT(TOY_STACK_WORDS)), 0);
    assert_string_equal(sf_end_name(SF_END_TOO_DEEP + 1), "unknown");
}

/* A leaf, then a chain of three that is approximate, then the same chain exactly. */
static void expect_pruned(struct toy_code code, const uint64_t methods[3], uint8_t flags,
                          const char *const *lines)
{
    struct sf_frame frames[7] = {{.pc = toy.leaf, .bci = SF_NO_BCI, .kind = SF_FRAME_NATIVE}};
    for (size_t i = 0; i < 6; i++)
        frames[1 + i] = (struct sf_frame){.pc = code.body,
                                          .method = methods[i % 3],
                                          .bci = 1,
                                          .kind = i % 3 < 2 ? SF_FRAME_INLINED : SF_FRAME_COMPILED,
                                          .compiler = SF_COMPILER_C2,
                                          .flags = i < 3 ? SF_FRAME_APPROXIMATE | flags : 0};
    struct sf_trace trace = {frames, SF_COUNT_OF(frames), SF_COUNT_OF(frames)};
    sf_prune_chains(walker, &trace);
    toy_expect_trace(&trace, lines);
}

#define PRUNED(...)                                                                                \
    LINES("native leaf by registers", __VA_ARGS__, "inlined a@1 by registers",                     \
          "inlined b@1 by registers", "c2 c@1 by registers", "root")

static void a_chain_is_borrowed_if_each_pc_desc_has_an_oop_map(void **state)
{
    (void)state;
    boot();
    const uint64_t methods[] = {toy_method(toy.klass, "a"), toy_method(toy.klass, "b"),
                                toy_method(toy.klass, "c")};
    struct toy_code code = toy_compile(4, CHAIN({methods[2], 1}));
    /* With the two sentinels, there are three PcDescs. */
    toy_pc_desc(code.blob, code.epilogue, CHAIN({0}));
    toy_pc_desc(code.blob, code.call_stub, CHAIN({0}));
    expect_pruned(code, methods, 0,
                  PRUNED("inlined a@1 by registers approximate",
                         "inlined b@1 by registers approximate",
                         "c2 c@1 by registers approximate"));
    toy_write(toy_bcp(methods[1], 1), 181 /* putfield */, 1);
    expect_pruned(
        code, methods, 0,
        PRUNED("inlined b@1 by registers approximate", "c2 c@1 by registers approximate"));

    uint64_t oop_maps = toy_new(TOY_OBJECT_SIZE);
    toy_set(oop_maps, SF_OOP_MAP_COUNT, 1);
    toy_set(code.blob, SF_BLOB_OOP_MAPS, oop_maps);
    expect_pruned(code, methods, 0, PRUNED("c2 c by registers approximate borrowed"));
    expect_pruned(code, methods, SF_FRAME_INTERRUPTED,
                  PRUNED("inlined b@1 by registers approximate interrupted borrowed",
                         "c2 c@1 by registers approximate interrupted borrowed"));
}

static void a_chain_that_is_cut_short_stays_as_it_is(void **state)
{
    (void)state;
    boot();
    struct sf_frame frames[] = {{.kind = SF_FRAME_INLINED},
                                {.kind = SF_FRAME_INLINED},
                                {.kind = SF_FRAME_COMPILED /* past the end */}};
    struct sf_trace trace = {frames, 2, 2};
    sf_prune_chains(walker, &trace);
    assert_int_equal(trace.count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_detail_adds_names),
        cmocka_unit_test(a_return_address_belongs_to_the_function_before_it),
        cmocka_unit_test(a_buffer_says_whether_all_has_fitted),
        cmocka_unit_test(a_thread_is_found_by_an_address_in_its_stack),
        cmocka_unit_test(a_chain_is_borrowed_if_each_pc_desc_has_an_oop_map),
        cmocka_unit_test(a_chain_that_is_cut_short_stays_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_walker);
}
