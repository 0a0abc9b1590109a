/* The default text of `walk`. */
#include "replay/show/format.h"
#include "replay/tests/testing.h"

static const struct sf_input input = {.kind = "core", .thread_count = 1};

struct shown_thread {
    struct sf_input_thread thread;
    struct sf_stack stack;
};

/* The text after the first line must be as expected. */
static void expect(struct sf_output output, struct shown_thread *threads, size_t count,
                   const char *expected)
{
    char *text = NULL;
    size_t size = 0;
    output.input = &input;
    output.stream = open_memstream(&text, &size);
    assert_true(sf_folded_format.begin(&output));
    for (; output.shown < count; output.shown++) {
        struct shown_thread *shown = &threads[output.shown];
        assert_true(sf_folded_format.thread(
            &output, &(struct sf_walked_thread){output.shown, &shown->thread, shown->stack}));
        sf_stack_deinit(&shown->stack);
    }
    assert_true(sf_folded_format.end(&output));
    sf_folded_format.destroy(output.state);
    assert_int_equal(fclose(output.stream), 0);
    assert_string_equal(strchr(text, '\n') + 1, expected);
    free(text);
}

static struct sf_stack_frame in_jvm(const char *function)
{
    struct sf_stack_frame frame = native(function, 0x10);
    frame.names.module = "libjvm.so";
    return frame;
}

#define INTERPRETED(method) java(SF_FRAME_INTERPRETED, method, 1)
#define COMPILED(method) java(SF_FRAME_COMPILED, method, 1)
#define BLOCKED(thread)                                                                            \
    {                                                                                              \
        .name = (thread), .state = "BLOCKED"                                                       \
    }

static void waiting_threads_merge_however_they_run(void **state)
{
    (void)state;
    struct shown_thread threads[] = {
        {BLOCKED("a"), WALKED("root", in_jvm("monitorenter"), INTERPRETED("take"))},
        {BLOCKED("b"),
         WALKED("root", in_jvm("complete_monitor_locking_C"), stub("x"), COMPILED("take"))},
        {BLOCKED("other method"), WALKED("root", INTERPRETED("put"))},
        {BLOCKED("cut short"), WALKED("unknown_code", INTERPRETED("take"))},
        {BLOCKED("c"), WALKED("root", INTERPRETED("take"))},
        {BLOCKED("d"), WALKED("root", INTERPRETED("take"))},
        {{.name = "e", .state = "RUNNABLE"}, WALKED("root", in_jvm("allocate"), COMPILED("take"))},
        {{.name = "f", .state = "RUNNABLE"}, WALKED("root", in_jvm("resolve"), COMPILED("take"))},
    };
    expect((struct sf_output){0}, threads, SF_COUNT_OF(threads),
           "Threads: 2 RUNNABLE, 6 BLOCKED\n"
           "\n"
           "4 threads have this stack: \"a\", \"b\", \"c\" and 1 more. The first is\n"
           "\"a\" BLOCKED\n"
           "  #0   native      monitorenter (libjvm.so+0x10)\n"
           "  #1   interpreted demo.App.take(Unknown Source) @1\n"
           "\n"
           "\"other method\" BLOCKED\n"
           "  #0   interpreted demo.App.put(Unknown Source) @1\n"
           "\n"
           "\"cut short\" BLOCKED\n"
           "  #0   interpreted demo.App.take(Unknown Source) @1\n"
           "  Incomplete: unknown_code\n"
           "\n"
           "\"e\" RUNNABLE\n"
           "  #0   native      allocate (libjvm.so+0x10)\n"
           "  #1   compiled    demo.App.take(Unknown Source) @1\n"
           "\n"
           "\"f\" RUNNABLE\n"
           "  #0   native      resolve (libjvm.so+0x10)\n"
           "  #1   compiled    demo.App.take(Unknown Source) @1\n");
}

static void the_handler_and_a_recursion_fold(void **state)
{
    (void)state;
    struct shown_thread crashed = {
        {.name = "main", .crashed = true},
        WALKED("root", in_jvm("abort"), in_jvm("report_and_die"), COMPILED("leaf"), COMPILED("odd"),
               COMPILED("even"), COMPILED("odd"), COMPILED("even"), INTERPRETED("odd"),
               INTERPRETED("even"), INTERPRETED("odd"), INTERPRETED("even"), INTERPRETED("odd"),
               INTERPRETED("main"))};
    expect((struct sf_output){.cause = &(struct sf_cause){.first_own_frame = 2, .frame = 2}},
           &crashed, 1,
           "\n"
           "\"main\" crashed\n"
           "  #0 to #1: handling and reporting the error\n"
           "  #2   compiled    demo.App.leaf(Unknown Source) @1\n"
           "  #3   compiled    demo.App.odd(Unknown Source) @1\n"
           "  #4   compiled    demo.App.even(Unknown Source) @1\n"
           "  #5 to #10: the 2 frames above, 3 more times\n"
           "  #11  interpreted demo.App.odd(Unknown Source) @1\n"
           "  #12  interpreted demo.App.main(Unknown Source) @1\n");
}

static void colour_ends_with_each_line_and_doubt_still_shows(void **state)
{
    (void)state;
    struct sf_stack_frame found = COMPILED("run");
    found.frame.flags = SF_FRAME_APPROXIMATE | SF_FRAME_INFERRED;
    expect((struct sf_output){.has_colour = true},
           &(struct shown_thread){{.name = "\033[5m"}, WALKED("root", found)}, 1,
           "\n"
           "\033[0;1m\"\\u001b[5m\"\033[0m\n"
           "\033[0;32m  #0   compiled    demo.App.run(Unknown Source) @1\033[0m"
           "  [approximate]  [inferred]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_threads_merge_however_they_run),
        cmocka_unit_test(the_handler_and_a_recursion_fold),
        cmocka_unit_test(colour_ends_with_each_line_and_doubt_still_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
