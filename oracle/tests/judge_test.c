/* Accounts are written innermost first, a word to a frame:
 *   "f@3"  Java frame f at bci 3, in a physical frame of its own ("f" alone has no bci)
 *   "+g@1" g inlined into the next frame     "#7" a native frame at pc and sp 7     "..." a hole
 *   "f@3#7" a Java frame at pc 7 */
#include "oracle/judge/judge.h"
#include "oracle/judge/names.h"
#include "oracle/judge/readings.h"
#include "oracle/judge/scorecard.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MAX_CLAIMS 16

static struct sf_claim parse_claim(const char *word)
{
    if (word[0] == '.')
        return SF_HOLE(SF_CLAIM_BOTH);
    if (word[0] == '#') {
        uint64_t place = strtoull(word + 1, NULL, 10);
        return (struct sf_claim){.pc = place, .sp = place, SF_NO_BCI, .flags = SF_CLAIM_PHYSICAL};
    }
    bool is_inlined = word[0] == '+';
    word += is_inlined;
    const char *place = memchr(word, '#', strcspn(word, " "));
    return (struct sf_claim){.method = word[0] == '?' ? 0 : (uint64_t)word[0],
                             .pc = place ? strtoull(place + 1, NULL, 10) : 0,
                             .bci =
                                 word[1] == '@' ? (int32_t)strtol(word + 2, NULL, 10) : SF_NO_BCI,
                             .flags = is_inlined ? SF_CLAIM_JAVA : SF_CLAIM_BOTH};
}

static struct sf_account parse(const char *text, uint32_t lists, struct sf_claim *claims)
{
    struct sf_account account = {.claims = claims, .lists = lists};
    for (; *text; text += strspn(text, " ")) {
        claims[account.count++] = parse_claim(text);
        text += strcspn(text, " ");
    }
    return account;
}

static struct sf_judgement judge(const char *walk, const char *truth, uint32_t lists)
{
    struct sf_claim walked[MAX_CLAIMS], known[MAX_CLAIMS];
    struct sf_account walk_account = parse(walk, SF_CLAIM_BOTH, walked);
    struct sf_account truth_account = parse(truth, lists, known);
    return sf_judge(&walk_account, &truth_account, 1);
}

#define assert_java(walk, truth, expected)                                                         \
    assert_string_equal(sf_verdict_name(judge(walk, truth, SF_CLAIM_JAVA).verdict), expected)
#define assert_both(walk, truth, expected)                                                         \
    assert_string_equal(sf_verdict_name(judge(walk, truth, SF_CLAIM_BOTH).verdict), expected)

static void a_true_walk_is_exact(void **state)
{
    (void)state;
    assert_java("#1 +a@1 b@2 #2 c@3 #3", "a@1 b@2 c@3", "exact");
    assert_java("a@1 b@2", "a b@2", "exact");
    assert_both("#1 #2", "#1 #2", "exact");
}

static void a_dropped_frame_is_wrong(void **state)
{
    (void)state;
    assert_java("b@2 c@3", "a@1 b@2 c@3", "wrong");
    assert_java("a@1 c@3", "a@1 b@2 c@3", "wrong");
    assert_java("a@1 a@1", "a@1 a@1 a@1", "wrong");
    assert_both("a@1 b@2", "a@1 #5 b@2", "wrong");
    assert_java("a@1 d@4", "... b@2 ... d@4", "wrong");
}

static void an_extra_frame_is_wrong(void **state)
{
    (void)state;
    assert_java("+x@0 a@1 b@2", "a@1 b@2", "wrong");
    assert_string_equal(judge("a@1 b@2 x@0", "a@1 b@2", SF_CLAIM_JAVA).cause, "extra frame");
    assert_java("a@1 ... x@0 ... c@3", "a@1 b@2 c@3", "wrong");
    assert_java("a@1 b@2 ... b@2 c@3", "a@1 b@2 c@3", "wrong");
    assert_both("#1 a@1 #2", "#1 #2", "wrong");
}

static void a_wrong_or_missing_bci_is_wrong(void **state)
{
    (void)state;
    struct sf_judgement judgement = judge("#1 a@1 b@9 c@3", "a@1 b@2 c@3", SF_CLAIM_JAVA);
    assert_string_equal(judgement.cause, "wrong bci");
    assert_int_equal(judgement.walk_index, 2);
    assert_int_equal(judgement.truth_index, 1);
    assert_java("a b@2", "a@1 b@2", "wrong");
    assert_java("?@1 b@2", "a@1 b@2", "wrong");
    assert_java("x@1 b@9", "... b@2", "wrong");
}

static void a_false_root_is_wrong(void **state)
{
    (void)state;
    assert_string_equal(judge("a@1 b@2", "a@1 b@2 c@3", SF_CLAIM_JAVA).cause, "missing frame");
    assert_both("#1", "#1 #2 ...", "wrong");
    assert_java("", "... a@1", "wrong");
}

static void an_honest_stop_or_gap_is_incomplete(void **state)
{
    (void)state;
    assert_java("a@1 ...", "a@1 b@2 c@3", "incomplete");
    assert_java("#1 ... c@3", "a@1 b@2 c@3", "incomplete");
    assert_java("... b@2 c@3 ...", "b@2 b@2 c@3 d@4", "incomplete");
    assert_java("a@1 b@2 ...", "a@1 b@2", "incomplete");
    assert_java("a@1 ...", "... b@2", "incomplete");
    assert_java("a@1 x@0 ...", "a@1 b@2 c@3", "wrong");
}

static void partial_truth_leaves_a_walk_unjudged(void **state)
{
    (void)state;
    assert_java("a@1 b@2", "...", "unjudged");
    assert_java("a@1 b@2", "... b@2", "unjudged");
    assert_java("a@1 b@2", "? b@2", "unjudged");
    assert_int_equal(judge("#1 #2", "#1 #2", SF_CLAIM_PHYSICAL).verdict, SF_VERDICT_UNJUDGED);
}

static void runs_between_holes_meet_at_a_shared_frame(void **state)
{
    (void)state;
    assert_both("#1 #2 #3 ...", "... #2 #3 ...", "incomplete");
    assert_both("#1 #2 #9 ...", "... #2 #3 ...", "wrong");
}

static void every_truth_binds(void **state)
{
    (void)state;
    struct sf_claim claims[3][MAX_CLAIMS];
    struct sf_account walk = parse("#1 #9 a@1", SF_CLAIM_BOTH, claims[0]);
    struct sf_account truths[] = {parse("a@1", SF_CLAIM_JAVA, claims[1]),
                                  parse("#1 #2 ...", SF_CLAIM_PHYSICAL, claims[2])};
    assert_ptr_equal(sf_judge(&walk, truths, 2).truth, &truths[1]);
}

#define assert_kind(judgement, expected) assert_string_equal(rank_name(judgement), expected)
#define assert_java_kind(walk, truth, expected)                                                    \
    assert_kind(judge(walk, truth, SF_CLAIM_JAVA), expected)

static const char *rank_name(struct sf_judgement judgement)
{
    return sf_rank_name(sf_rank_of(&judgement));
}

static void a_frame_dropped_anywhere_is_missing_not_false(void **state)
{
    (void)state;
    assert_java_kind("b@2 c@3", "a@1 b@2 c@3", "missing_frame");
    assert_java_kind("a@1 c@3", "a@1 b@2 c@3", "missing_frame");
    assert_java_kind("a@1 b@2", "a@1 b@2 c@3", "missing_frame");
    assert_java_kind("a@1 a@5 c@3", "a@1 a@4 a@5 c@3", "missing_frame");
    assert_java_kind("a@1 c@3 ...", "a@1 b@2 c@3 d@4", "missing_frame");
    assert_java_kind("b@2 c@3", "a@1 ...", "missing_frame");
    assert_java_kind("x@1 b@2", "... b@2 c@3", "missing_frame");
    assert_java_kind("a@1 ?@2 c", "a@1 b@2 c@3", "missing_frame");
    assert_kind(judge("#1 #3 #4", "#1 #2 #3 ...", SF_CLAIM_PHYSICAL), "missing_frame");
    assert_string_equal(judge("a@1 c@3", "a@1 b@2 c@3", SF_CLAIM_JAVA).cause, "missing frame");
}

static void an_invented_or_misplaced_frame_is_false(void **state)
{
    (void)state;
    assert_java_kind("x@0 a@1 b@2", "a@1 b@2", "false_frame");
    assert_java_kind("x@1 b@2", "a@1 b@2", "false_frame");
    assert_java_kind("a@1 b@9 c@3", "a@1 b@2 c@3", "false_frame");
    assert_java_kind("a@1 c@3 b@2", "a@1 b@2 c@3", "false_frame");
    assert_java_kind("a@1 b@2 b@2", "a@1 b@2", "false_frame");
    assert_java_kind("... b@9", "a@1 b@2", "false_frame");
    assert_java_kind("a@1 b@9 c@3", "a@1 b@2 ...", "false_frame");
    assert_java_kind("x@1 b@9", "... b@2", "false_frame");
    assert_kind(judge("#1 #9 #3 #4", "#1 #2 #3 ...", SF_CLAIM_PHYSICAL), "false_frame");
    assert_kind(judge("#1 #5 #9 #7 #8", "#1 ... #5 #6 #7 ...", SF_CLAIM_PHYSICAL), "false_frame");
}

static void the_top_bci_is_position_unless_there_is_worse(void **state)
{
    (void)state;
    assert_java_kind("a@9 b@2 c@3", "a@1 b@2 c@3", "position");
    assert_java_kind("a b@2 ...", "a@1 b@2 c@3", "position");
    assert_java_kind("a@9 c@3", "a@1 b@2 c@3", "missing_frame");
    assert_java_kind("a@9 b@9 c@3", "a@1 b@2 c@3", "false_frame");
    assert_java_kind("a@9 c@3 x@0", "a@1 b@2 c@3", "false_frame");
    assert_kind(judge("#1 a@9 b@2", "#1 a@1 #2 b@2", SF_CLAIM_BOTH), "missing_frame");
}

static void a_whole_truth_decides_the_kind(void **state)
{
    (void)state;
    struct sf_claim claims[3][MAX_CLAIMS];
    struct sf_account walk = parse("a@1 b@7", SF_CLAIM_JAVA, claims[0]);
    struct sf_account truths[] = {parse("a@1 b@2 ...", SF_CLAIM_JAVA, claims[1]),
                                  parse("a@1 b@2 b@7", SF_CLAIM_JAVA, claims[2])};
    assert_kind(sf_judge(&walk, truths, 2), "missing_frame");
}

/* Two compiled methods. The code of f, with g and h inlined, is at pc 1; that of m is at pc 2. */
static size_t read_chain(void *context, uint64_t pc, enum sf_record_side side,
                         struct sf_claim *chain)
{
    static const char *const records[][2] = {{"+h@5 +f@2", "+g@1 +f@3"}, {"+m@4", "+n@0 +m@8"}};
    (void)context;
    return parse(records[pc - 1][side], SF_CLAIM_JAVA, chain).count;
}

enum place {
    BODY,
    EDGE,
    UNDER_FRAMELESS_CALLEE
};

static struct sf_judgement judge_in_f(const char *walk, enum place place, uint32_t lists)
{
    static struct sf_readings readings;
    struct sf_claim walked[MAX_CLAIMS], known[MAX_CLAIMS];
    struct sf_account account = parse(walk, lists, walked);
    struct sf_account accounts[1 + SF_MAX_READINGS] = {
        parse("+g@1 f@3#1 m@4#2 r@6#3", SF_CLAIM_BOTH, known)};
    struct sf_top_frames frames = sf_top_frames_of(accounts);
    frames.is_at_edge = place == EDGE;
    frames.has_frameless_callee = place == UNDER_FRAMELESS_CALLEE;
    sf_readings_init(&readings, &frames, read_chain, NULL);
    memcpy(accounts + 1, readings.items, readings.count * sizeof *accounts);
    return sf_judge(&account, accounts, 1 + readings.count);
}

#define assert_in_body(walk, expected) assert_kind(judge_in_f(walk, BODY, SF_CLAIM_JAVA), expected)
#define assert_at_edge(walk, expected) assert_kind(judge_in_f(walk, EDGE, SF_CLAIM_JAVA), expected)

static void only_a_neighbouring_record_is_position(void **state)
{
    (void)state;
    assert_in_body("+g@1 f@3 m@4 r@6", "exact");
    assert_in_body("+h@5 f@2 m@4 r@6", "position");
    assert_in_body("+h@5 f@2 r@6", "missing_frame");
    assert_in_body("+h@5 f@2 m@9 r@6", "false_frame");
    assert_in_body("+x@5 f@2 m@4 r@6", "false_frame");
    assert_in_body("+g@1 f@2 m@4 r@6", "false_frame");
    assert_in_body("f@3 m@4 r@6", "missing_frame");
    assert_in_body("+g@1 f@3 +n@0 m@8 r@6", "false_frame");
}

static void a_frame_may_be_left_out_only_at_its_edge(void **state)
{
    (void)state;
    assert_in_body("m@4 r@6", "missing_frame");
    assert_at_edge("m@4 r@6", "position");
    assert_at_edge("+n@0 m@8 r@6", "position");
    assert_at_edge("f@0 m@4 r@6", "position");
    assert_at_edge("r@6", "missing_frame");
    assert_at_edge("f@0 r@6", "missing_frame");
    assert_at_edge("x@0 m@4 r@6", "false_frame");
    assert_kind(judge_in_f("m@4#2 r@6#3", EDGE, SF_CLAIM_BOTH), "position");
    assert_kind(judge_in_f("m@4#2 r@6#9", EDGE, SF_CLAIM_BOTH), "false_frame");
}

static void a_frame_may_be_shown_where_the_interpreter_builds_none(void **state)
{
    (void)state;
    assert_in_body("x@0 +g@1 f@3 m@4 r@6", "false_frame");
    assert_kind(judge_in_f("x@0 +g@1 f@3 m@4 r@6", UNDER_FRAMELESS_CALLEE, SF_CLAIM_JAVA),
                "position");
    assert_kind(judge_in_f("x@0 y@0 +g@1 f@3 m@4 r@6", UNDER_FRAMELESS_CALLEE, SF_CLAIM_JAVA),
                "false_frame");
}

static void assert_frames(struct sf_judgement judgement, uint32_t walked, uint32_t compared)
{
    assert_int_equal(judgement.physical_frames.walked, walked);
    assert_int_equal(judgement.physical_frames.compared, compared);
}

static void a_frame_is_compared_only_with_a_known_address(void **state)
{
    (void)state;
    assert_frames(judge("#1 +a@1 b@2 #2 ...", "#1 +a@1 b@2 #2 #3", SF_CLAIM_BOTH), 3, 2);
    assert_frames(judge("#1 #2 a@1 #3", "a@1", SF_CLAIM_JAVA), 4, 0);
    assert_frames(judge("#1 #2 #3 #4", "#1 ... #4", SF_CLAIM_BOTH), 4, 2);
    /* The search for "#2 #3" tries the first #2, and gives it up. */
    assert_frames(judge("#1 #2 #9 #2 #3 #4", "... #2 #3 ...", SF_CLAIM_BOTH), 6, 2);
}

static void a_frame_that_two_truths_know_is_counted_once(void **state)
{
    (void)state;
    struct sf_claim claims[3][MAX_CLAIMS];
    struct sf_account walk = parse("#1 #2 #3 #4", SF_CLAIM_BOTH, claims[0]);
    struct sf_account truths[] = {parse("#1 #2 ...", SF_CLAIM_PHYSICAL, claims[1]),
                                  parse("... #2 #3 ...", SF_CLAIM_PHYSICAL, claims[2])};
    assert_frames(sf_judge(&walk, truths, 2), 4, 3);
}

static void every_frame_of_a_deep_stack_is_counted(void **state)
{
    (void)state;
    static struct sf_claim claims[10000];
    for (size_t i = 0; i < 10000; i++)
        claims[i] = parse_claim("#7");
    struct sf_account deep = {.claims = claims, .count = 10000, .lists = SF_CLAIM_BOTH};
    assert_frames(sf_judge(&deep, (struct sf_account[]){deep, deep}, 2), 10000, 10000);
}

static void each_spelling_of_a_method_has_one_key(void **state)
{
    (void)state;
    struct sf_description hidden = {"a/B$$Lambda+0x00007f10", "run", "()V", "", 0, "", 0, 0};
    struct sf_description anonymous = {"a/B$$Lambda$1", "run", "()V", "", 0, "", 0, 0};
    uint64_t key = sf_key_of_description(&hidden, SF_NAME_FULL);
    assert_int_equal(key, sf_key_of_name("a/B$$Lambda.0x00007f10.run()V", SF_NAME_FULL));
    assert_int_not_equal(key, sf_key_of_name("a/B$$Lambda.0x00007f20.run()V", SF_NAME_FULL));
    assert_int_not_equal(key, sf_key_of_name("a/B$$Lambda.0x00007f10.run(I)V", SF_NAME_FULL));
    assert_int_equal(sf_key_of_description(&hidden, SF_NAME_SHORT),
                     sf_key_of_name("a/B$$Lambda/0x00007f10.run", SF_NAME_SHORT));
    assert_int_equal(sf_key_of_description(&anonymous, SF_NAME_FULL),
                     sf_key_of_name("a/B$$Lambda$1/918221580.run()V", SF_NAME_FULL));
    assert_int_not_equal(sf_key_of_name("a/Face.run()V", SF_NAME_FULL),
                         sf_key_of_name("a/Cafe.run()V", SF_NAME_FULL));
}

static void a_pc_counts_once_under_its_worst_verdict(void **state)
{
    (void)state;
    struct sf_scorecard *scorecard = calloc(1, sizeof *scorecard);
    struct sf_judgement exact = {.verdict = SF_VERDICT_EXACT, .cause = ""};
    struct sf_judgement wrong = {.verdict = SF_VERDICT_WRONG, .cause = "wrong bci"};
    assert_true(sf_scorecard_add(scorecard, SF_GRADED_AGCT, &exact, "C2", 0x1000));
    assert_true(sf_scorecard_add(scorecard, SF_GRADED_AGCT, &wrong, "C2", 0x1000));
    assert_false(sf_scorecard_add(scorecard, SF_GRADED_AGCT, &wrong, "C2", 0x1000));
    assert_true(sf_scorecard_add(scorecard, SF_GRADED_SUREFOOT, &exact, "C2", 0x1000));
    assert_int_equal(scorecard->verdicts[SF_GRADED_AGCT][SF_VERDICT_WRONG], 2);
    wrong.kind = SF_WRONG_POSITION;
    assert_true(sf_scorecard_add(scorecard, SF_GRADED_AGCT, &wrong, "C2", 0x1000));

    uint64_t pcs[SF_RANK_COUNT];
    sf_scorecard_count_pcs(scorecard, SF_GRADED_AGCT, pcs);
    assert_int_equal(pcs[SF_RANK_FALSE_FRAME], 1);
    assert_int_equal(pcs[SF_RANK_POSITION], 0);
    assert_int_equal(pcs[SF_RANK_EXACT], 0);
    sf_scorecard_count_pcs(scorecard, SF_GRADED_SUREFOOT, pcs);
    assert_int_equal(pcs[SF_RANK_EXACT], 1);
    free(scorecard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_true_walk_is_exact),
        cmocka_unit_test(a_dropped_frame_is_wrong),
        cmocka_unit_test(an_extra_frame_is_wrong),
        cmocka_unit_test(a_wrong_or_missing_bci_is_wrong),
        cmocka_unit_test(a_false_root_is_wrong),
        cmocka_unit_test(an_honest_stop_or_gap_is_incomplete),
        cmocka_unit_test(partial_truth_leaves_a_walk_unjudged),
        cmocka_unit_test(runs_between_holes_meet_at_a_shared_frame),
        cmocka_unit_test(every_truth_binds),
        cmocka_unit_test(a_frame_dropped_anywhere_is_missing_not_false),
        cmocka_unit_test(an_invented_or_misplaced_frame_is_false),
        cmocka_unit_test(the_top_bci_is_position_unless_there_is_worse),
        cmocka_unit_test(a_whole_truth_decides_the_kind),
        cmocka_unit_test(only_a_neighbouring_record_is_position),
        cmocka_unit_test(a_frame_may_be_left_out_only_at_its_edge),
        cmocka_unit_test(a_frame_may_be_shown_where_the_interpreter_builds_none),
        cmocka_unit_test(a_frame_is_compared_only_with_a_known_address),
        cmocka_unit_test(a_frame_that_two_truths_know_is_counted_once),
        cmocka_unit_test(every_frame_of_a_deep_stack_is_counted),
        cmocka_unit_test(each_spelling_of_a_method_has_one_key),
        cmocka_unit_test(a_pc_counts_once_under_its_worst_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
