/* Which other tops of a stack the stepping oracle lets pass as position, in a made-up JVM. */
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/own_readings.h"
#include "oracle/jvm/vmstructs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* The compiled method f, in which g is inlined from 0x110 to 0x120; and two codelets. */
enum {
    PROLOGUE = 0x100,
    FRAME_COMPLETE = 0x108,
    AFTER_G = 0x128,
    LATER = 0x138,
    RET = 0x13f,
    END = 0x140,
    METHOD_ENTRY = 0x200,
    IADD = 0x300,
    CALLER = 0x400,
    SP = 0x1000,
    FRAME_SIZE = 32,
};

#define METHOD(letter) ((jmethodID)(uintptr_t)(letter)) /* NOLINT(performance-no-int-to-ptr) */

static const struct sf_code_scope in_g[] = {{METHOD('g'), 1}, {METHOD('f'), 2}};
static const struct sf_code_scope in_f[] = {{METHOD('f'), 7}};
static const struct sf_code_record records[] = {{0x120, in_g, 2}, {0x130, in_f, 1}, {END, in_f, 1}};
static const struct sf_code_event event = {PROLOGUE, END, NULL, METHOD('f'), records, 3, NULL};

static const struct blob {
    int32_t frame_size, frame_complete;
} blob_of_f = {FRAME_SIZE / 8, FRAME_COMPLETE - PROLOGUE};

int64_t sf_jvm_offset(const char *type, const char *field)
{
    (void)type;
    return strcmp(field, "_frame_size") == 0 ? 0 : (int64_t)offsetof(struct blob, frame_complete);
}

const struct sf_code_event *sf_code_event_at(uint64_t pc)
{
    return pc >= PROLOGUE && pc < END ? &event : NULL;
}

const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc)
{
    const struct sf_code_record *record = code->records;
    while (record->pc <= pc)
        record++;
    return record;
}

bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob)
{
    *blob = (struct sf_own_blob){.start = (uintptr_t)&blob_of_f, .has_frame = true};
    return sf_code_event_at(address);
}

bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet)
{
    *codelet = (struct sf_own_codelet){
        .description = pc == IADD ? "iadd" : "method entry point (kind = zerolocals)"};
    return pc == METHOD_ENTRY || pc == IADD;
}

bool sf_has_released_frame(const uint8_t *code)
{
    return (uintptr_t)code == RET;
}

static struct sf_claim java(char method, int32_t bci)
{
    return (struct sf_claim){(uint64_t)method, .bci = bci, .flags = SF_CLAIM_JAVA};
}

static struct sf_claim physical(char method, int32_t bci, uint64_t pc, uint64_t sp)
{
    return (struct sf_claim){(uint64_t)method, pc, sp, bci,
                             .flags = method ? SF_CLAIM_BOTH : SF_CLAIM_PHYSICAL};
}

#define STACK(...)                                                                                 \
    (&(struct sf_account){(struct sf_claim[]){__VA_ARGS__},                                        \
                          sizeof((struct sf_claim[]){__VA_ARGS__}) / sizeof(struct sf_claim),      \
                          .lists = SF_CLAIM_JAVA})

static const char *rank_of(const struct sf_account *walk, const struct sf_account *truth)
{
    sf_own_readings_start();
    struct sf_judgement judgement = sf_judge_with_own_readings(walk, truth);
    return sf_rank_name(sf_rank_of(&judgement));
}

static const char *rank_with_f_at(uint64_t pc, uint64_t sp, const struct sf_account *walk)
{
    return rank_of(walk,
                   STACK(physical('f', 7, pc, sp), physical('m', 4, CALLER, SP + FRAME_SIZE)));
}

static void only_the_record_next_to_the_pc_will_do(void **state)
{
    (void)state;
    const struct sf_account *walk = STACK(java('g', 1), java('f', 2), java('m', 4));
    assert_string_equal(rank_with_f_at(AFTER_G, SP, walk), "position");
    assert_string_equal(rank_with_f_at(LATER, SP, walk), "false_frame");
}

static void a_compiled_frame_may_be_left_out_while_it_is_not_whole(void **state)
{
    (void)state;
    const struct sf_account *walk = STACK(java('m', 4));
    assert_string_equal(rank_with_f_at(FRAME_COMPLETE - 1, SP, walk), "position");
    assert_string_equal(rank_with_f_at(FRAME_COMPLETE, SP, walk), "missing_frame");
    assert_string_equal(rank_with_f_at(LATER, SP + 8, walk), "position");
    assert_string_equal(rank_with_f_at(RET, SP, walk), "position");
}

static void an_interpreted_frame_may_be_left_out_in_its_entry(void **state)
{
    (void)state;
    const struct sf_account *walk = STACK(java('m', 4));
    struct sf_claim callee = physical(0, SF_NO_BCI, CALLER, SP - 64);
    assert_string_equal(rank_with_f_at(METHOD_ENTRY, SP, walk), "position");
    assert_string_equal(rank_with_f_at(IADD, SP, walk), "missing_frame");
    /* A native method is called from its entry codelet, and then it has begun. */
    assert_string_equal(
        rank_of(walk, STACK(callee, physical('n', SF_NO_BCI, METHOD_ENTRY, SP), java('m', 4))),
        "missing_frame");
}

static void a_method_may_be_shown_where_the_interpreter_has_no_frame(void **state)
{
    (void)state;
    const struct sf_account *walk = STACK(java('s', 0), java('m', 4));
    assert_string_equal(
        rank_of(walk, STACK(physical(0, SF_NO_BCI, METHOD_ENTRY, SP), java('m', 4))), "position");
    assert_string_equal(rank_of(walk, STACK(physical(0, SF_NO_BCI, CALLER, SP), java('m', 4))),
                        "false_frame");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_record_next_to_the_pc_will_do),
        cmocka_unit_test(a_compiled_frame_may_be_left_out_while_it_is_not_whole),
        cmocka_unit_test(an_interpreted_frame_may_be_left_out_in_its_entry),
        cmocka_unit_test(a_method_may_be_shown_where_the_interpreter_has_no_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
