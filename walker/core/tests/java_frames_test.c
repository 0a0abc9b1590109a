/* Which gaps may hide Java frames from the drop-in. */
#include "walker/core/walk/java_frames.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool is_whole_with_gap_below(enum sf_frame_kind top, enum sf_frame_kind caller)
{
    struct sf_frame frames[] = {
        {.kind = (uint8_t)top},
        {.kind = (uint8_t)caller},
        {.kind = SF_FRAME_GAP},
        {.kind = SF_FRAME_INTERPRETED, .method = 1},
    };
    struct sf_java_frame found[4];
    struct sf_java_frames java = {.frames = found, .capacity = 4};
    sf_java_frames_finish(&java,
                          &(struct sf_trace){.frames = frames, .count = 4, .end = SF_END_ROOT});
    return java.is_whole && java.count == 1;
}

static void a_gap_below_native_code_hides_none(void **state)
{
    (void)state;
    assert_true(is_whole_with_gap_below(SF_FRAME_NATIVE, SF_FRAME_NATIVE));
    assert_true(is_whole_with_gap_below(SF_FRAME_STUB, SF_FRAME_NATIVE));
}

static void a_gap_below_a_stub_may_hide_its_caller(void **state)
{
    (void)state;
    assert_false(is_whole_with_gap_below(SF_FRAME_NATIVE, SF_FRAME_STUB));
}

static void a_gap_below_a_java_frame_ends_the_frames(void **state)
{
    (void)state;
    struct sf_frame frames[] = {
        {.kind = SF_FRAME_JNI, .method = 1, .method_id = 11, .bci = SF_NO_BCI},
        {.kind = SF_FRAME_GAP},
        {.kind = SF_FRAME_INTERPRETED, .method = 2},
    };
    struct sf_java_frame found[2];
    struct sf_java_frames java = {.frames = found, .capacity = 2};
    struct sf_trace trace = {.frames = frames, .count = 3, .end = SF_END_ROOT};
    sf_java_frames_finish(&java, &trace);
    assert_true(!java.is_whole && java.count == 1 && found[0].bci == -3 &&
                found[0].method_id == 11);

    /* With no room for more, nothing is missing. */
    java = (struct sf_java_frames){.frames = found, .capacity = 1};
    sf_java_frames_finish(&java, &trace);
    assert_true(java.is_whole && java.count == 1);
    java = (struct sf_java_frames){.frames = found, .capacity = 2};
    sf_java_frames_finish(
        &java, &(struct sf_trace){.frames = frames, .count = 1, .end = SF_END_BAD_METADATA});
    assert_false(java.is_whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gap_below_native_code_hides_none),
        cmocka_unit_test(a_gap_below_a_stub_may_hide_its_caller),
        cmocka_unit_test(a_gap_below_a_java_frame_ends_the_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
