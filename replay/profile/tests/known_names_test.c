/* The two ends of sending each frame's names once. */
#include "replay/profile/known_names.h"
#include "walker/api/live.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct sf_known_names known;
static struct surefoot_trace trace;
static union {
    struct sf_trace_message message;
    char bytes[4096];
} out;

/* Each letter is a frame, at the line of its place in the stack. A capital brings the names of that
 * letter, and '?' brings names that have no key. */
static void compose(uint16_t epoch, const char *stack)
{
    size_t count = strlen(stack);
    out.message = (struct sf_trace_message){.header.kind = SF_MESSAGE_SAMPLE,
                                            .origin = (uintptr_t)&out,
                                            .brief_count = (uint16_t)count,
                                            .epoch = epoch};
    struct sf_brief_frame *briefs = sf_brief_frames(&out.message);
    struct surefoot_frame *named = (struct surefoot_frame *)(briefs + count);
    char *text = (char *)(named + count);
    for (size_t i = 0; i < count; i++) {
        briefs[i] = (struct sf_brief_frame){.key = stack[i] == '?' ? 0 : (uint64_t)stack[i] | 32,
                                            .line = (uint16_t)i,
                                            .is_named = stack[i] < 'a'};
        if (!briefs[i].is_named)
            continue;
        named[out.message.trace.count++] = (struct surefoot_frame){
            .names = {text + 1, text, text + 1, text + 1, 0, text + 1, 0, 0}};
        text += sprintf(text, "%c", stack[i]) + 1;
    }
    out.message.header.size = (uint32_t)(text - out.bytes);
}

static void expect_stack(uint16_t epoch, const char *sent, const char *expected)
{
    compose(epoch, sent);
    assert_true(sf_message_settle(&out.message.header));
    assert_true(sf_known_names_expand(&known, &out.message, &trace));
    assert_int_equal(trace.count, strlen(expected));
    for (size_t i = 0; i < trace.count; i++)
        assert_true(trace.frames[i].names.name[0] == expected[i] &&
                    trace.frames[i].names.line == (int32_t)i);
    assert_int_equal(trace.outcome == SUREFOOT_INCOMPLETE, trace.count < strlen(sent));
    memset(&out, 0, sizeof out);
}

static void names_serve_later_samples_for_two_epochs(void **state)
{
    (void)state;
    expect_stack(UINT16_MAX, "AB?a", "AB?A");
    expect_stack(UINT16_MAX, "bCAa", "BCAA");
    expect_stack(0, "Da", "D");
    expect_stack(UINT16_MAX, "cba", "CBA");
    expect_stack(1, "Ec", "E");
    expect_stack(UINT16_MAX, "Fa", "F");
    expect_stack(0, "d", "D");
    expect_stack(1, "e", "E");
    sf_known_names_deinit(&known);
}

static void a_sample_must_have_the_names_that_it_promises(void **state)
{
    (void)state;
    struct sf_brief_frame *briefs = sf_brief_frames(&out.message);
    compose(1, "Ab");
    briefs[1].is_named = true;
    assert_false(sf_message_settle(&out.message.header));
    compose(1, "ab");
    briefs[1].kind = SF_FRAME_GAP + 1;
    assert_false(sf_message_settle(&out.message.header));
    compose(1, "ab");
    out.message.header.size = sizeof out.message + sizeof *briefs;
    assert_false(sf_message_settle(&out.message.header));
}

static void the_sender_knows_a_key_until_its_epoch_ends(void **state)
{
    (void)state;
    static struct sf_sent_names sent;
    uint16_t first = sf_sent_epoch(&sent);
    size_t remembered = 0;
    for (uint64_t i = 1; i <= SF_NAMES_PER_EPOCH; i++) {
        assert_int_equal(sf_sent_epoch(&sent), first);
        assert_false(sf_names_were_sent(&sent, sf_hash_word(i), first));
        sf_note_sent_names(&sent, sf_hash_word(i), first);
        assert_true(sf_names_were_sent(&sent, sf_hash_word(i), first));
    }
    assert_int_equal(sf_sent_epoch(&sent), first + 1);
    for (uint64_t i = 1; i <= SF_NAMES_PER_EPOCH; i++) {
        remembered += sf_names_were_sent(&sent, sf_hash_word(i), first);
        assert_false(sf_names_were_sent(&sent, sf_hash_word(i), sf_sent_epoch(&sent)));
    }
    assert_true(remembered > SF_NAMES_PER_EPOCH * 3 / 4);
    sf_forget_sent_names(&sent);
    assert_int_equal(sf_sent_epoch(&sent), first + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_serve_later_samples_for_two_epochs),
        cmocka_unit_test(a_sample_must_have_the_names_that_it_promises),
        cmocka_unit_test(the_sender_knows_a_key_until_its_epoch_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
