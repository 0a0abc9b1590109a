#include "oracle/step/older_frames.h"

#include "oracle/jvm/machine.h"
#include "oracle/jvm/threads.h"
#include "oracle/step/follow.h"
#include "oracle/step/guarded_memory.h"
#include "oracle/step/interpreted.h"
#include "oracle/step/processor.h"
#include "oracle/step/tests/diagram.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Return addresses. Compiled frames and runtime stubs take four words. */
enum {
    IN_C = 0x110, /* c, with i inlined */
    C_DEOPT_HANDLER = 0x180,
    ENTER_SPECIAL = 0x200,
    INTERPRETER = 0x300,
    CALL_STUB = 0x400,
    RUNTIME_STUB = 0x500,
    POLL_HANDLER = 0x600,
    BARRIER = 0x700,
    NO_EVENT = 0x800,
};

#define FRAME_SIZE 32
#define SLOT(index) (0x10000 + 8 * (uint64_t)(index))
#define JAVA_THREAD SLOT(60)

static uint64_t words[64];
static struct sf_shadow shadow;
static struct sf_older_frames scratch;

static const struct sf_code_scope at_call[] = {AT('i', 2), AT('c', 7)};
static const struct sf_code_record record = {IN_C, at_call, 2};
static const struct sf_code_event method_c = {.records = &record, .record_count = 1};
static const struct sf_code_event enter_special = {.start = ENTER_SPECIAL};

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    return address >= SLOT(0) && address + size <= SLOT(SF_COUNT_OF(words)) &&
           memcpy(out, (const char *)words + (address - SLOT(0)), size);
}

/* In place of a JVM. An interpreted frame has its method's letter at fp - 3, and is at bci 5. */
const struct sf_memory sf_guarded_memory = {read_memory, NULL};
const uint64_t sf_return_address_size = 8;
const int64_t sf_call_wrapper_slot = -8;

struct sf_code_position sf_code_position_at(uint64_t pc)
{
    struct sf_code_position position = {pc, SF_IN_STUB, .routine = pc, .frame_size = FRAME_SIZE};
    if (pc == IN_C || pc == C_DEOPT_HANDLER || pc == ENTER_SPECIAL || pc == NO_EVENT)
        position.kind = SF_IN_NMETHOD;
    if (pc == IN_C || pc == C_DEOPT_HANDLER || pc == ENTER_SPECIAL)
        position.event = pc == ENTER_SPECIAL ? &enter_special : &method_c;
    position.method = (jmethodID)(uintptr_t)(pc == ENTER_SPECIAL ? 'e' : 'c');
    if (pc == INTERPRETER)
        position.kind = SF_IN_INTERPRETER;
    if (pc == CALL_STUB || pc == BARRIER)
        position.frame_size = 0;
    position.role = pc == C_DEOPT_HANDLER ? SF_ROLE_HANDLER : SF_ROLE_NONE;
    if (pc == CALL_STUB || pc == POLL_HANDLER)
        position.role = pc == CALL_STUB ? SF_ROLE_CALL_STUB : SF_ROLE_UNCALLED;
    return position;
}

const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc)
{
    return pc < IN_C ? code->records : NULL;
}

const struct sf_code_event *sf_code_event_of(jmethodID method)
{
    return (uintptr_t)method == 'e' ? &enter_special : NULL;
}

bool sf_is_continuation_entry(const struct sf_shadow_frame *frame)
{
    return sf_code_event_of(frame->scope.method);
}

bool sf_interpreted_adopt(struct sf_shadow_frame *frame, uint64_t fp)
{
    frame->kind = SF_SHADOW_INTERPRETED;
    frame->fp = fp;
    frame->scope.bci = 5;
    return read_memory(NULL, fp - 24, &frame->scope.method, sizeof(uint64_t));
}

int64_t sf_sp_field_loaded_at(uint64_t pc)
{
    return pc == BARRIER ? 8 : 0;
}

const struct sf_probe_thread *sf_probe_thread(void)
{
    static const struct sf_probe_thread thread = {.java_thread = JAVA_THREAD};
    return &thread;
}

struct sf_thread_anchor sf_thread_anchor(void)
{
    return (struct sf_thread_anchor){.sp = SLOT(2), .pc = RUNTIME_STUB};
}

struct sf_thread_anchor sf_call_wrapper_anchor(const struct sf_memory *memory, uint64_t wrapper)
{
    struct sf_thread_anchor anchor = {0};
    sf_read_word(memory, wrapper, &anchor.sp);
    return anchor;
}

/* In place of libunwind: one native frame, called by the top stub or else the thread's first. */
static const uint8_t native_code[16];
static uint64_t top_stub; /* 0 if the native frame has no CFI */

static void one_native_frame(uint64_t sp, struct sf_native_truth *truth)
{
    truth->claims[0] = (struct sf_claim){.pc = (uintptr_t)&native_code[8], .sp = sp};
    truth->account = (struct sf_account){.count = 1};
    truth->reached_generated_code = false;
}

void sf_native_truth(const ucontext_t *context, struct sf_native_truth *truth)
{
    (void)context;
    one_native_frame(SLOT(0), truth);
    truth->claims[1] = (struct sf_claim){.pc = top_stub, .sp = SLOT(1)};
    truth->reached_generated_code = truth->is_caller = top_stub;
    truth->account = (struct sf_account){.count = top_stub ? 3 : 2, .cause = "it stops"};
}

void sf_native_truth_of_caller(const struct sf_registers *caller, struct sf_native_truth *truth)
{
    one_native_frame(caller->value[sf_machine.sp], truth);
}

/* A stub called by c, called by an interpreted frame a, called by the call stub. */
static int build_stack(void **state)
{
    (void)state;
    static const uint64_t stack[SF_COUNT_OF(words)] = {
        [5] = IN_C,                         /* the stub's frame is 2 to 5 */
        [8] = SLOT(14),  [9] = INTERPRETER, /* c's is 6 to 9 */
        [11] = 'a',      [13] = SLOT(16),   /* a's method, and its sender's sp */
        [14] = SLOT(18), [15] = CALL_STUB,  /* a's fp points here */
        [17] = SLOT(22),                    /* a JavaCallWrapper with no anchor */
    };
    memcpy(words, stack, sizeof words);
    top_stub = RUNTIME_STUB;
    return 0;
}

#define FIND(chunks, ...)                                                                          \
    find(chunks, (struct sf_code_scope[]){__VA_ARGS__},                                            \
         SF_COUNT_OF(((struct sf_code_scope[]){__VA_ARGS__})))

static enum sf_older_result find(const struct sf_chunks *chunks, const struct sf_code_scope *listed,
                                 size_t count)
{
    sf_shadow_clear(&shadow);
    sf_shadow_push_logical(&shadow, listed, count);
    return sf_find_all_frames(&scratch, &shadow, NULL, chunks);
}

static struct sf_claim claims[32];

/* Native frames are at pc 1. */
static const char *stack(void)
{
    struct sf_account account;
    assert_true(sf_shadow_account(&shadow, &(struct sf_cpu_state){.position.pc = 1}, claims,
                                  SF_COUNT_OF(claims), &account));
    for (size_t i = 0; i < account.count; i++)
        claims[i].pc = claims[i].pc == (uintptr_t)&native_code[8] ? 1 : claims[i].pc;
    return diagram(&account);
}

static void every_frame_is_found_down_to_the_root(void **state)
{
    (void)state;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @500 i2 c7@110 a5@300 @400 @1");
    assert_int_equal(claims[1].sp, SLOT(1)); /* as it called, which is below the anchor */
    assert_int_equal(claims[3].sp, SLOT(6));
    assert_int_equal(claims[6].sp, SLOT(20));
}

static void a_stack_that_jvmti_did_not_list_is_refused(void **state)
{
    (void)state;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 6)), SF_OLDER_DISAGREES);
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7)), SF_OLDER_DISAGREES);
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('i', 2), AT('c', 7), AT('a', 5)),
                     SF_OLDER_DISAGREES);
    assert_int_equal(shadow.count, 5);
}

static void frames_beyond_an_obstacle_stay_logical(void **state)
{
    (void)state;
    words[9] = NO_EVENT;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @500 i2 c7@110 ~ a5");
}

static void the_anchor_leads_past_native_code_without_cfi(void **state)
{
    (void)state;
    top_stub = 0;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 ~  i2 c7@110 a5@300 @400 @1"); /* the stub has no pc */
}

static void a_root_is_not_believed_while_an_anchor_remains(void **state)
{
    (void)state;
    words[22] = SLOT(30);
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @500 i2 c7@110 a5@300 ~");
}

static void a_frame_that_awaits_deoptimisation_has_its_original_pc(void **state)
{
    (void)state;
    words[5] = C_DEOPT_HANDLER;
    words[6] = IN_C;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @500 i2 c7@110 a5@300 @400 @1");
}

static void a_frame_at_a_poll_has_only_an_sp(void **state)
{
    (void)state;
    top_stub = POLL_HANDLER;
    assert_int_equal(FIND(NULL, AT('i', 2), AT('c', 7), AT('a', 5)), SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @600 i2 c7 a5@300 @400 @1");
    assert_int_equal(claims[3].sp, SLOT(6));
}

static void a_return_barrier_leads_through_the_chunk_to_the_carrier(void **state)
{
    (void)state;
    words[9] = BARRIER;
    words[61] = SLOT(24); /* the ContinuationEntry: enterSpecial's frame is 24 to 27 */
    words[26] = SLOT(30);
    words[27] = CALL_STUB;
    words[29] = SLOT(34);
    words[41] = IN_C; /* a chunk with one frame */
    const struct sf_chunks chunks = {{{SLOT(42), SLOT(46)}}, 1};
    assert_int_equal(
        FIND(&chunks, AT('i', 2), AT('c', 7), AT('i', 2), AT('c', 7), AT('e', SF_NO_BCI)),
        SF_OLDER_FOUND);
    assert_string_equal(stack(), "@1 @500 i2 c7@110 i2 c7@110 e @400 @1");
    assert_int_equal(claims[6].sp, SLOT(24));

    words[41] = 0; /* the collector has moved it */
    FIND(&chunks, AT('i', 2), AT('c', 7), AT('i', 2), AT('c', 7), AT('e', SF_NO_BCI));
    assert_string_equal(stack(), "@1 @500 i2 c7@110 ~ i2 c7 e @400 @1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_frame_is_found_down_to_the_root, build_stack),
        cmocka_unit_test_setup(a_stack_that_jvmti_did_not_list_is_refused, build_stack),
        cmocka_unit_test_setup(frames_beyond_an_obstacle_stay_logical, build_stack),
        cmocka_unit_test_setup(the_anchor_leads_past_native_code_without_cfi, build_stack),
        cmocka_unit_test_setup(a_root_is_not_believed_while_an_anchor_remains, build_stack),
        cmocka_unit_test_setup(a_frame_that_awaits_deoptimisation_has_its_original_pc, build_stack),
        cmocka_unit_test_setup(a_frame_at_a_poll_has_only_an_sp, build_stack),
        cmocka_unit_test_setup(a_return_barrier_leads_through_the_chunk_to_the_carrier,
                               build_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
