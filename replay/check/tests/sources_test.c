/* A recording has stacks from every sampling oracle, and each one alone can show a walk to be
 * wrong. */
#include "corpus/pack/reader.h"
#include "oracle/judge/answers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MAX_FRAMES 1024

static void name_frame(void *walker, const struct sf_frame *frame, bool wants_line,
                       struct sf_description *names)
{
    (void)wants_line;
    sf_describe(walker, frame, names);
}

static enum sf_verdict judge(struct sf_walker *walker, const struct sf_snapshot *snapshot,
                             const struct sf_trace *trace)
{
    struct sf_grader grader = {0};
    struct sf_grade grade;
    assert_true(
        sf_grade_trace(&grader, snapshot, trace, SF_CLAIM_BOTH, name_frame, walker, &grade));
    sf_grader_deinit(&grader);
    return grade.judgement.verdict;
}

static void each_source_detects_a_wrong_walk(void **state)
{
    (void)state;
    /* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
    assert_int_equal(system("\"$SUREFOOT\" record -o run.pack --interval 5ms -- "
                            "\"$JAVA_HOME/bin/java\" -jar \"$SUREFOOT_WORKLOADS\" inlining 4"),
                     0);
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open("run.pack", &error);
    assert_non_null(pack);
    struct sf_walker *walker = sf_walker_create(sf_pack_target(pack), &error);
    static struct sf_frame frames[MAX_FRAMES];
    size_t detections[SF_SOURCE_LIBUNWIND + 1] = {0};
    for (size_t i = 0; i < sf_pack_count(pack); i++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, i);
        struct sf_trace trace = {.frames = frames, .capacity = MAX_FRAMES};
        sf_walk(walker, &snapshot->thread, &trace);
        assert_int_not_equal(judge(walker, snapshot, &trace), SF_VERDICT_WRONG);
        trace.count = 0;
        for (size_t j = 0; j < snapshot->answer_count; j++) {
            struct sf_snapshot alone = *snapshot;
            alone.answers = &snapshot->answers[j];
            alone.answer_count = 1;
            detections[alone.answers->source] += judge(walker, &alone, &trace) == SF_VERDICT_WRONG;
        }
    }
    for (enum sf_source source = SF_SOURCE_JVMTI; source <= SF_SOURCE_LIBUNWIND; source++)
        if (!detections[source])
            fail_msg("%s found no fault in an empty walk", sf_source_name(source));
    sf_walker_destroy(walker);
    sf_pack_close(pack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_source_detects_a_wrong_walk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
