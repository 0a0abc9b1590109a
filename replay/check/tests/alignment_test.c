/* A stack is a letter for each Java frame, innermost first; a capital has another bci, and a dot is
 * a hole. In the rows, a dash is an empty cell, and a difference is marked in the third line. */
#include "replay/check/alignment.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MOST 2048

static struct sf_account parse(const char *text, struct sf_claim *claims)
{
    struct sf_account account = {claims, strlen(text), .lists = SF_CLAIM_JAVA};
    for (size_t i = 0; i < account.count; i++)
        claims[i] = text[i] == '.' ? SF_HOLE(SF_CLAIM_JAVA)
                                   : (struct sf_claim){(uint64_t)tolower(text[i]), .bci = text[i],
                                                       .flags = SF_CLAIM_JAVA};
    return account;
}

static char left[MOST], right[MOST], marks[MOST];

static void align(const char *walk, const char *truth, bool differs_on_top)
{
    static struct sf_claim claims[2][MOST];
    struct sf_account accounts[] = {parse(walk, claims[0]), parse(truth, claims[1])};
    struct sf_alignment alignment;
    assert_true(sf_align(&accounts[0], &accounts[1], differs_on_top, &alignment));
    size_t i = 0;
    for (; i < alignment.rows.count; i++) {
        struct sf_aligned_row row = alignment.rows.items[i];
        left[i] = *(row.walk == SF_NO_CLAIM ? "-" : &walk[row.walk]);
        right[i] = *(row.truth == SF_NO_CLAIM ? "-" : &truth[row.truth]);
        marks[i] = row.differs ? '^' : ' ';
    }
    left[i] = right[i] = marks[i] = '\0';
    free(alignment.rows.items);
}

static void assert_rows(const char *walk, const char *truth, const char *differences)
{
    assert_string_equal(left, walk);
    assert_string_equal(right, truth);
    assert_string_equal(marks, differences);
}

static void frames_meet_again_after_a_difference(void **state)
{
    (void)state;
    align("acxde", "abcde", false);
    assert_rows("a-cxde", "abc-de", " ^ ^  ");
    align("Bxd", "abcd", false);
    assert_rows("-Bxd", "abcd", "^^^ ");
}

static void a_hole_excuses_the_frames_that_it_stands_for(void **state)
{
    (void)state;
    align("abc", "a.", false);
    assert_rows("a-bc", "a.--", "    ");
    align("a.", "abc", false);
    assert_rows("a.--", "a-bc", "    ");
}

static void in_recursion_a_difference_of_position_is_on_top(void **state)
{
    (void)state;
    align("aab", "aaab", true);
    assert_rows("-aab", "aaab", "^   ");
    align("aab", "aaab", false);
    assert_rows("aa-b", "aaab", "  ^ ");
}

static void a_deep_stack_stays_aligned(void **state)
{
    (void)state;
    char walk[1000] = "", truth[1000] = "";
    for (size_t i = 0; i < 900; i++)
        truth[i] = (char)('a' + i % 26);
    memcpy(walk, truth, 700);
    memcpy(walk + 700, truth + 701, 199);
    align(walk, truth, false);
    assert_string_equal(right, truth);
    assert_ptr_equal(strchr(marks, '^'), marks + 700);
    assert_ptr_equal(strrchr(marks, '^'), marks + 700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_meet_again_after_a_difference),
        cmocka_unit_test(a_hole_excuses_the_frames_that_it_stands_for),
        cmocka_unit_test(in_recursion_a_difference_of_position_is_on_top),
        cmocka_unit_test(a_deep_stack_stays_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
