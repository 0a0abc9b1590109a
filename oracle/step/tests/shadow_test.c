#include "oracle/step/backlog.h"

#include "oracle/jvm/method_ids.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/threads.h"
#include "oracle/step/follow.h"
#include "oracle/step/processor.h"
#include "oracle/step/tests/diagram.h"
#include "walker/api/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sf_shadow shadow;
static struct sf_scopes trace;
static struct sf_backlog backlog;
static struct sf_claim claims[64];

static const struct sf_code_scope at_call[] = {AT('i', 2), AT('c', 7)};
static const struct sf_code_scope at_end[] = {AT('c', 9)};
static const struct sf_code_record records[] = {{0x110, at_call, 2}, {0x120, at_end, 1}};
static const struct sf_code_event method_c = {
    .method = (jmethodID)(uintptr_t)'c', .records = records, .record_count = 2};

static void set_trace(const struct sf_code_scope *scopes, size_t count)
{
    memcpy(trace.items, scopes, count * sizeof *scopes);
    trace.count = count;
}

#define SET_TRACE(...)                                                                             \
    set_trace((struct sf_code_scope[]){__VA_ARGS__},                                               \
              SF_COUNT_OF(((struct sf_code_scope[]){__VA_ARGS__})))

static struct sf_account truth_at(uint64_t pc)
{
    struct sf_account account;
    assert_true(sf_shadow_account(&shadow, &(struct sf_cpu_state){.position.pc = pc}, claims,
                                  SF_COUNT_OF(claims), &account));
    return account;
}

static const char *stack_at(uint64_t pc)
{
    struct sf_account account = truth_at(pc);
    return diagram(&account);
}

static void push_c_calling(void)
{
    sf_shadow_push(&shadow, &(struct sf_shadow_frame){.kind = SF_SHADOW_COMPILED,
                                                      .event = &method_c,
                                                      .scope = AT('c', SF_NO_BCI),
                                                      .record = &records[0],
                                                      .pc = 0x110});
}

static void push_stub(void)
{
    sf_shadow_push(&shadow, &(struct sf_shadow_frame){.kind = SF_SHADOW_STUB});
}

static void the_top_frame_takes_the_next_record(void **state)
{
    (void)state;
    SET_TRACE(AT('b', 1), AT('a', -1));
    sf_shadow_seed(&shadow, &trace);
    push_c_calling();
    assert_string_equal(stack_at(0x10f), "i2 c7@10f ~ b1 a0");
    assert_string_equal(stack_at(0x110), "c9@110 ~ b1 a0");
    assert_string_equal(stack_at(0x120), "c@120 ~ b1 a0");

    sf_shadow_below_top(&shadow, 0)->at_record = true;
    assert_string_equal(stack_at(0x130), "i2 c7@130 ~ b1 a0");
}

static void a_caller_keeps_the_record_of_its_call(void **state)
{
    (void)state;
    sf_shadow_clear(&shadow);
    push_c_calling();
    push_stub();
    assert_string_equal(stack_at(0x900), "@900 i2 c7@110 ~");
}

/* A carrier's frame r, a thawed continuation, and c calling a stub. */
static void thaw(void)
{
    SET_TRACE(AT('r', 3));
    sf_shadow_seed(&shadow, &trace);
    sf_shadow_push_unknown(&shadow);
    push_c_calling();
    push_stub();
}

static bool resolve(void)
{
    struct sf_shadow_span span;
    return sf_shadow_resolve(&shadow, &trace, &span) && sf_shadow_reveal(&shadow, span);
}

static void a_trace_fills_in_the_unknown_frames(void **state)
{
    (void)state;
    thaw();
    assert_string_equal(stack_at(0x900), "@900 i2 c7@110 ? ~ r3");
    SET_TRACE(AT('i', 2), AT('c', 7), AT('x', 4), AT('y', 5), AT('r', 3));
    assert_true(resolve());
    assert_string_equal(stack_at(0x900), "@900 i2 c7@110 ~ x4 y5 r3");
}

static void a_trace_of_another_moment_is_refused(void **state)
{
    (void)state;
    thaw();
    SET_TRACE(AT('c', 7), AT('x', 4), AT('y', 5), AT('r', 3));
    assert_false(resolve());
    SET_TRACE(AT('i', 2), AT('c', 7), AT('x', 4), AT('r', 8));
    assert_false(resolve());
    SET_TRACE(AT('i', 2), AT('c', 7));
    assert_false(resolve());
    assert_string_equal(stack_at(0x900), "@900 i2 c7@110 ? ~ r3");
}

static void wait_at(uint64_t pc, size_t revealed)
{
    assert_true(
        sf_backlog_add(&backlog, &(struct sf_step){.truth = truth_at(pc), .revealed = revealed}));
}

static const char *truth_of_step(size_t index, const struct sf_claim_list *unknown)
{
    static struct sf_step_claims scratch;
    struct sf_step step = sf_backlog_step(&backlog, index, unknown, &scratch);
    return diagram(&step.truth);
}

static void a_waiting_step_gets_the_frames_that_returned_after_it(void **state)
{
    (void)state;
    thaw();
    wait_at(0x900, 0);
    /* c returns to w, which calls a stub. */
    shadow.count -= 2;
    sf_shadow_push(&shadow, &(struct sf_shadow_frame){
                                .kind = SF_SHADOW_INTERPRETED, .scope = AT('w', 6), .pc = 0x700});
    assert_true(sf_shadow_reveal(&shadow, (struct sf_shadow_span){2, 0}));
    push_stub();
    wait_at(0x901, shadow.revealed.count);
    assert_int_equal(backlog.claim_count, 6 + 2);
    assert_string_equal(truth_of_step(1, NULL), "@901 w6@700 ? ~ r3");

    SET_TRACE(AT('w', 6), AT('x', 4), AT('r', 3));
    assert_true(resolve());
    assert_string_equal(truth_of_step(0, &shadow.revealed), "@900 i2 c7@110 ~ w6@700 ~ x4 ~ r3");
    assert_string_equal(truth_of_step(1, &shadow.revealed), "@901 w6@700 ~ x4 ~ r3");
}

/* The steps that wait were taken while d and e were one compiled frame. */
static void frames_that_deoptimisation_has_built_are_revealed_without_pcs(void **state)
{
    (void)state;
    const struct sf_shadow_frame frames[] = {
        {.kind = SF_SHADOW_INTERPRETED, .scope = AT('d', 1), .pc = 0x710, .fp = 0x8e00},
        {.kind = SF_SHADOW_INTERPRETED, .scope = AT('e', 2), .pc = 0x720, .fp = 0x8f00},
        {.kind = SF_SHADOW_INTERPRETED, .scope = AT('f', 3), .pc = 0x730, .fp = 0x9100}};
    sf_shadow_clear(&shadow);
    sf_shadow_push_unknown(&shadow);
    shadow.deoptimised_end = 0x9000;
    sf_shadow_replace(&shadow, (struct sf_shadow_span){0}, frames, SF_COUNT_OF(frames));
    assert_true(sf_shadow_reveal(&shadow, (struct sf_shadow_span){0}));
    assert_string_equal(
        diagram(&(struct sf_account){.claims = shadow.revealed.items, shadow.revealed.count}),
        "~ d1 e2 f3@730 ~");
}

/* In place of a JVM on x86-64, in which method e is the one that enters continuations. */
const uint64_t sf_return_address_size = 8;

uint64_t sf_return_address(const struct sf_cpu_state *now)
{
    return now->link;
}

const struct sf_probe_method *sf_methods_find(jmethodID id)
{
    static const struct sf_probe_method enter = {.name =
                                                     "jdk/internal/vm/Continuation.enterSpecial("};
    return (uintptr_t)id == 'e' ? &enter : NULL;
}

jmethodID sf_id_of_method(uint64_t address)
{
    return (jmethodID)(uintptr_t)address;
}

struct sf_thread_anchor sf_thread_anchor(void)
{
    return (struct sf_thread_anchor){0};
}

enum {
    ENTER = 0x200,
    THAW = 0x300,
    PREEMPT = 0x400,
    WAIT = 0x500,
    ENTRY_SP = 0x9000,
};

static struct sf_cpu_state in_stub(enum sf_position_role role, uint64_t start, uint64_t pc,
                                   uint64_t sp)
{
    return (struct sf_cpu_state){{.pc = pc, .kind = SF_IN_STUB, .role = role, .routine = start},
                                 .sp = sp};
}

static struct sf_cpu_state in_wrapper(char method, uint64_t start, uint64_t pc, uint64_t sp)
{
    static const struct sf_code_event no_records;
    return (struct sf_cpu_state){{.pc = pc,
                                  .kind = SF_IN_NMETHOD,
                                  .routine = start,
                                  .event = &no_records,
                                  .method = (jmethodID)(uintptr_t)method},
                                 .sp = sp};
}

static const char *follow(struct sf_cpu_state from, enum sf_step_effect effect,
                          struct sf_cpu_state to)
{
    from.effect = effect;
    return sf_follow(&shadow, &from, &to);
}

static void begin_at(struct sf_cpu_state now)
{
    sf_shadow_seed(&shadow, &trace);
    assert_null(sf_follow_from(&shadow, &now));
}

/* The VM can suspend a thread in the thaw of a preempted frame. */
static void frames_that_jvmti_listed_in_a_thaw_are_not_thawed_again(void **state)
{
    (void)state;
    SET_TRACE(AT('w', SF_NO_BCI), AT('v', 5), AT('e', SF_NO_BCI), AT('r', 1));
    struct sf_cpu_state thawing = in_stub(SF_ROLE_THAW, THAW, THAW + 0x40, 0x8000);
    begin_at(thawing);
    assert_null(follow(thawing, SF_EFFECT_RETURN, in_wrapper('w', WAIT, WAIT + 0x10, 0x8100)));
    assert_string_equal(stack_at(WAIT + 0x10), "w@510 ~ v5 e r1");
}

static void a_preemption_drops_the_frames_and_can_be_cancelled(void **state)
{
    (void)state;
    SET_TRACE(AT('w', SF_NO_BCI), AT('v', 5), AT('e', SF_NO_BCI), AT('r', 1));
    struct sf_cpu_state waiting = in_wrapper('w', WAIT, WAIT + 0x10, 0x8100);
    struct sf_cpu_state preempted = in_stub(SF_ROLE_UNMOUNT, PREEMPT, PREEMPT, 0x8100);
    struct sf_cpu_state switched = in_stub(SF_ROLE_UNMOUNT, PREEMPT, PREEMPT + 8, ENTRY_SP);
    begin_at(waiting);
    assert_null(follow(waiting, SF_EFFECT_INDIRECT_JUMP, preempted));
    assert_string_equal(stack_at(PREEMPT), "@400 w ~ v5 e r1");
    assert_null(follow(preempted, SF_EFFECT_LOAD_SP, switched));
    assert_string_equal(stack_at(PREEMPT + 8), "@408 ~ r1");
    assert_null(
        follow(switched, SF_EFFECT_INDIRECT_JUMP, in_wrapper('e', ENTER, ENTER + 0x20, ENTRY_SP)));
    assert_string_equal(stack_at(ENTER + 0x20), "e@220 ~ r1");
}

static void a_thaw_that_gives_up_ends_the_burst(void **state)
{
    (void)state;
    SET_TRACE(AT('e', SF_NO_BCI), AT('r', 1));
    struct sf_cpu_state entering = in_wrapper('e', ENTER, ENTER + 0x20, ENTRY_SP);
    struct sf_cpu_state thawing = in_stub(SF_ROLE_THAW, THAW, THAW, ENTRY_SP - 8);
    thawing.link = ENTER + 0x25;
    begin_at(entering);
    assert_null(follow(entering, SF_EFFECT_CALL, thawing));
    assert_string_equal(stack_at(THAW), "@300 ? e ~ r1");
    assert_non_null(
        follow(thawing, SF_EFFECT_RETURN, in_wrapper('e', ENTER, ENTER + 0x30, ENTRY_SP)));
}

static struct sf_cpu_state in_interpreter(uint64_t pc, uint64_t fp)
{
    return (struct sf_cpu_state){
        .position = {.pc = pc, .kind = SF_IN_INTERPRETER, .routine = 0x700}, .fp = fp};
}

static void after_pop_frame_the_code_goes_on_in_the_caller(void **state)
{
    (void)state;
    const uint64_t caller_fp = 0x9000, victim_fp = 0x8000;
    sf_shadow_clear(&shadow);
    struct sf_shadow_frame frame = {.kind = SF_SHADOW_INTERPRETED, .scope = AT('a', 4)};
    sf_shadow_push(&shadow, &frame);
    frame.scope.method = (jmethodID)(uintptr_t)'v';
    frame.fp = victim_fp;
    sf_shadow_push(&shadow, &frame);

    assert_null(follow(in_interpreter(0x700, victim_fp), SF_EFFECT_LOAD_SLOT,
                       in_interpreter(0x704, victim_fp)));
    assert_string_equal(stack_at(0x704), "v4@704 a4 ~");
    assert_null(follow(in_interpreter(0x704, victim_fp), SF_EFFECT_LEAVE,
                       in_interpreter(0x705, caller_fp)));
    assert_string_equal(stack_at(0x705), "@705 a4 ~");
    assert_false(shadow.has_popped_frame);
    assert_null(follow(in_interpreter(0x705, caller_fp), SF_EFFECT_LOAD_SLOT,
                       in_interpreter(0x709, caller_fp)));
    assert_string_equal(stack_at(0x709), "a4@709 ~");
    assert_true(shadow.has_popped_frame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_top_frame_takes_the_next_record),
        cmocka_unit_test(a_caller_keeps_the_record_of_its_call),
        cmocka_unit_test(a_trace_fills_in_the_unknown_frames),
        cmocka_unit_test(a_trace_of_another_moment_is_refused),
        cmocka_unit_test(a_waiting_step_gets_the_frames_that_returned_after_it),
        cmocka_unit_test(frames_that_deoptimisation_has_built_are_revealed_without_pcs),
        cmocka_unit_test(frames_that_jvmti_listed_in_a_thaw_are_not_thawed_again),
        cmocka_unit_test(a_preemption_drops_the_frames_and_can_be_cancelled),
        cmocka_unit_test(a_thaw_that_gives_up_ends_the_burst),
        cmocka_unit_test(after_pop_frame_the_code_goes_on_in_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
