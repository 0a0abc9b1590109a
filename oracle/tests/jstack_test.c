#include "oracle/judge/judge.h"
#include "oracle/session/jstack.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void append(struct sf_jstack *jstack, const char *text)
{
    for (; *text; text++)
        assert_true(sf_array_push(&jstack->text, *text));
}

static struct sf_answer answer_for(struct sf_jstack *jstack, uint64_t tid)
{
    struct sf_answer answer;
    assert_true(sf_array_push(&jstack->text, '\0'));
    assert_true(sf_jstack_parse(jstack));
    assert_true(sf_jstack_answer(jstack, tid, &answer));
    return answer;
}

static void frames_are_read_with_their_lines(void **state)
{
    (void)state;
    struct sf_jstack jstack = {0};
    append(&jstack, "\"a nid=7 \" #3 daemon prio=8 tid=0x00007f0c nid=0x1f in Object.wait()\n"
                    "   java.lang.Thread.State: WAITING (on object monitor)\n"
                    "\tat java.lang.Object.wait(java.base@17.0.1/Native Method)\n"
                    "\t- waiting on <0x00000000c0008ee8> (a java.lang.Object)\n"
                    "\tat a.B.run(B.java:144)\n"
                    "\n"
                    "\"VM Thread\" os_prio=0 tid=0x00007f0d nid=0x20 runnable\n"
                    "\n"
                    "Found one Java-level deadlock:\n"
                    "\tat a.B.stuck(B.java:1)\n");
    struct sf_answer answer = answer_for(&jstack, 0x1f);
    assert_int_equal(answer.frame_count, 2);
    assert_string_equal(answer.frames[0].name, "java/lang/Object.wait");
    assert_int_equal(answer.frames[0].line, 0);
    assert_string_equal(answer.frames[1].name, "a/B.run");
    assert_int_equal(answer.frames[1].line, 144);
    assert_false(sf_jstack_answer(&jstack, 0x20, &answer));
    assert_false(sf_jstack_answer(&jstack, 7, &answer));
    sf_jstack_clear(&jstack);
}

static void a_carrier_begins_with_a_hole(void **state)
{
    (void)state;
    struct sf_jstack jstack = {0};
    append(&jstack, "\"worker-1\" #23 [4711] daemon tid=0x00007f0c  [0x00007f0b] nid=4711\n"
                    "   Carrying virtual thread #22\n"
                    "\tat jdk.internal.vm.Continuation.run(java.base@25/Continuation.java:251)\n"
                    "   Mounted virtual thread #22\n"
                    "\tat a.B.work(B.java:3)\n");
    struct sf_answer answer = answer_for(&jstack, 4711);
    assert_int_equal(answer.frame_count, 2);
    assert_true(answer.frames[0].flags & SF_CLAIM_HOLE);
    sf_jstack_clear(&jstack);
}

static void a_stack_at_the_depth_limit_ends_in_a_hole(void **state)
{
    (void)state;
    struct sf_jstack jstack = {0};
    append(&jstack, "\"main\" #1 nid=0x5 runnable\n");
    for (int i = 0; i < 1024; i++)
        append(&jstack, "\tat a.B.descend(B.java:3)\n");
    struct sf_answer answer = answer_for(&jstack, 5);
    assert_int_equal(answer.frame_count, 1025);
    assert_true(answer.frames[1024].flags & SF_CLAIM_HOLE);
    sf_jstack_clear(&jstack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_read_with_their_lines),
        cmocka_unit_test(a_carrier_begins_with_a_hole),
        cmocka_unit_test(a_stack_at_the_depth_limit_ends_in_a_hole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
