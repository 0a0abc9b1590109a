#include "replay/read/stack/merge.h"
#include "replay/tests/testing.h"

#define INTERPRETED(method, bci) java(SF_FRAME_INTERPRETED, method, bci)
#define COMPILED(method) java(SF_FRAME_COMPILED, method, SF_NO_BCI)
#define INLINED(method) java(SF_FRAME_INLINED, method, 1)

/* Each frame is its name, then w if walked and r if reported, then any disagreement. */
static void expect(struct sf_stack walked, struct sf_stack reported, const char *expected)
{
    assert_true(sf_stack_merge(&walked, &reported));
    char text[1024] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < walked.frames.count; i++) {
        const struct sf_stack_frame *frame = &walked.frames.items[i];
        fprintf(stream, "%s:%s%s ", frame->frame.kind == SF_FRAME_GAP ? "GAP" : frame->names.name,
                frame->origin & SF_ORIGIN_WALKED ? "w" : "",
                frame->origin & SF_ORIGIN_REPORTED ? "r" : "");
        if (frame->disagreement)
            fprintf(stream, "!{%s} ", frame->disagreement);
    }
    fputs(walked.end, stream);
    assert_int_equal(fclose(stream), 0);
    assert_string_equal(text, expected);
    sf_stack_deinit(&walked);
    sf_stack_deinit(&reported);
}

static void keeps_what_the_jvm_leaves_out(void **state)
{
    (void)state;
    expect(WALKED("root", native("abort", 1), native("handler", 2), native("fault", 3),
                  INLINED("leaf"), COMPILED("leaf"), INTERPRETED("main", 4), stub("call_stub"),
                  native("clone", 5)),
           REPORTED("end_of_log", native("", 3), COMPILED("leaf"), INTERPRETED("main", 4),
                    stub("StubRoutines::call_stub")),
           "abort:w handler:w fault:wr leaf:w leaf:wr main:wr call_stub:wr clone:w root");
}

static void continues_a_walk_that_stopped(void **state)
{
    (void)state;
    expect(WALKED("unreadable_stack", native("", 3), COMPILED("leaf")),
           REPORTED("end_of_log", native("fault", 3), COMPILED("leaf"), INTERPRETED("main", 4)),
           "fault:wr leaf:wr main:r end_of_log");
}

static void keeps_the_end_of_a_walk_that_got_further(void **state)
{
    (void)state;
    expect(WALKED("unreadable_stack", native("fault", 3), native("caller", 4)),
           REPORTED("end_of_log", native("fault", 3)), "fault:wr caller:w unreadable_stack");
}

static void puts_reported_frames_into_a_gap(void **state)
{
    (void)state;
    expect(WALKED("root", native("fault", 3), gap(SF_END_NO_UNWIND_RULE), INTERPRETED("main", 4)),
           REPORTED("end_of_log", native("fault", 3), native("caller", 4), gap(SF_END_ROOT),
                    INTERPRETED("main", 4)),
           "fault:wr caller:r GAP:w main:wr root");
}

static void shows_a_frame_that_only_the_jvm_saw(void **state)
{
    (void)state;
    expect(WALKED("root", native("fault", 3), native("caller", 4), INTERPRETED("main", 4)),
           REPORTED("end_of_log", native("fault", 3), native("stale", 9), INTERPRETED("main", 4)),
           "fault:wr caller:w !{stale (libdemo.so+0x9)} main:wr root");
    expect(WALKED("root", native("clone", 3)),
           REPORTED("end_of_log", native("clone", 3), native("stale", 9)),
           "clone:wr !{stale (libdemo.so+0x9)} root");
}

static void shows_another_bci(void **state)
{
    (void)state;
    expect(WALKED("root", INTERPRETED("main", 4)), REPORTED("end_of_log", INTERPRETED("main", 7)),
           "main:wr !{demo.App.main(Unknown Source) @7} root");
}

static void pairs_a_recursion_in_order(void **state)
{
    (void)state;
    expect(WALKED("root", INTERPRETED("down", 1), INTERPRETED("down", 5), INTERPRETED("down", 5)),
           REPORTED("end_of_log", INTERPRETED("down", 1), INTERPRETED("down", 5)),
           "down:wr down:wr down:w root");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_what_the_jvm_leaves_out),
        cmocka_unit_test(continues_a_walk_that_stopped),
        cmocka_unit_test(keeps_the_end_of_a_walk_that_got_further),
        cmocka_unit_test(puts_reported_frames_into_a_gap),
        cmocka_unit_test(shows_a_frame_that_only_the_jvm_saw),
        cmocka_unit_test(shows_another_bci),
        cmocka_unit_test(pairs_a_recursion_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
