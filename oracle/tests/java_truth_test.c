/* What the sampling oracle takes from AGCT's and libunwind's answers, in a made-up JVM. */
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/threads.h"
#include "oracle/sample/agct_trust.h"
#include "oracle/sample/java_truth.h"
#include "oracle/sample/redirected_return.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    IADD = 96,
    INVOKESTATIC = 184,
    CALL_BCI = 0,
    ADD_BCI = 3,
    CODE_SIZE = 64,
    FRAME_WORDS = 16,
};

static const uint8_t bytecodes[] = {INVOKESTATIC, 0, 1, IADD};

/* A method's id is its address. */
static const struct sf_probe_method run = {.name = "A.run()V", bytecodes, sizeof bytecodes};
static const struct sf_probe_method work = {.name = "A.work()V", bytecodes, sizeof bytecodes};

static _Alignas(uint64_t) struct {
    uint8_t stub[CODE_SIZE], template[CODE_SIZE], body[CODE_SIZE], handlers[CODE_SIZE];
} cache;

static _Alignas(16) uint64_t stack[FRAME_WORDS];
static struct sf_thread_anchor anchor;

static bool is_in(uint64_t pc, const uint8_t *part)
{
    return pc - (uint64_t)part < CODE_SIZE;
}

/* `work` is compiled, and has one record, at the end of its body. */
static struct sf_code_scope scope = {(jmethodID)&work, ADD_BCI};
static struct sf_code_record record = {(uint64_t)cache.handlers, &scope, 1};
static struct sf_code_event event = {
    .start = (uint64_t)cache.body, .method = (jmethodID)&work, &record, 1};

const struct sf_code_event *sf_code_event_at(uint64_t pc)
{
    return is_in(pc, cache.body) || is_in(pc, cache.handlers) ? &event : NULL;
}

bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob)
{
    *blob = (struct sf_own_blob){.name = "", .is_nmethod = sf_code_event_at(address)};
    return address - (uint64_t)&cache < sizeof cache;
}

bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet)
{
    *codelet = (struct sf_own_codelet){.description = "iadd", .bytecode = IADD};
    return is_in(pc, cache.template);
}

/* clang-format off */
const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc) { return code->records->pc > pc ? code->records : NULL; }
const struct sf_own_jvm *sf_own_jvm(void) { static struct sf_own_jvm jvm = {.release = 21}; return &jvm; }
struct sf_thread_anchor sf_thread_anchor(void) { return anchor; }
bool sf_thread_may_start_in(jmethodID method) { return method == (jmethodID)&run; }
const struct sf_probe_method *sf_methods_find(jmethodID id) { return (const void *)id; }
/* clang-format on */

static struct sf_claim frame(const struct sf_probe_method *method, int32_t bci)
{
    return (struct sf_claim){.method = (uint64_t)method, .bci = bci, .flags = SF_CLAIM_JAVA};
}

static struct sf_registers at(const uint8_t *part)
{
    struct sf_registers registers = {.pc = (uint64_t)part + CODE_SIZE / 2};
    registers.value[sf_machine.sp] = (uint64_t)stack;
    registers.value[sf_machine.fp] = (uint64_t)&stack[FRAME_WORDS - 1];
    return registers;
}

/* The truth, when AGCT has answered with these two frames. */
static const struct sf_account *truth_of(struct sf_registers registers, struct sf_claim top,
                                         struct sf_claim root)
{
    static struct sf_java_truth truth;
    const struct sf_claim claims[] = {top, root};
    sf_agct_trust_init();
    sf_java_truth(&registers,
                  &(struct sf_account){claims, 2, SF_CLAIM_JAVA, .source = SF_SOURCE_AGCT}, &truth);
    return &truth.from_agct;
}

static const struct sf_account *truth_of_plausible_answer(struct sf_registers registers)
{
    return truth_of(registers, frame(&work, ADD_BCI), frame(&run, CALL_BCI));
}

static void assert_taken(const struct sf_account *truth, int32_t top_bci)
{
    assert_null(truth->cause);
    assert_int_equal(truth->count, 2);
    assert_int_equal(truth->claims[0].method, (uint64_t)&work);
    assert_int_equal(truth->claims[0].bci, top_bci);
    assert_int_equal(truth->claims[1].bci, CALL_BCI);
}

static void assert_left(const struct sf_account *truth, const char *cause)
{
    assert_int_equal(truth->count, 1);
    assert_true(truth->claims[0].flags & SF_CLAIM_HOLE);
    assert_string_equal(truth->cause, cause);
}

static void a_plausible_answer_is_truth_only_in_a_trusted_place(void **state)
{
    (void)state;
    assert_taken(truth_of_plausible_answer(at(cache.body)), ADD_BCI);
    assert_left(truth_of_plausible_answer(at(cache.stub)), "AGCT starts in a stub");
    assert_left(truth_of_plausible_answer(at(cache.handlers)),
                "AGCT starts after a compiled method's last PcDesc");

    struct sf_registers after_push = at(cache.body);
    after_push.value[sf_machine.sp] -= sizeof(uint64_t);
    assert_left(truth_of_plausible_answer(after_push),
                "AGCT starts in a compiled frame that is not whole");
}

static void the_anchor_decides_whatever_the_pc(void **state)
{
    (void)state;
    anchor = (struct sf_thread_anchor){.sp = (uint64_t)stack, .pc = (uint64_t)cache.stub};
    const struct sf_account *truth = truth_of_plausible_answer(at(cache.body));
    anchor.sp = 0;
    assert_left(truth, "AGCT starts at a stub's anchor");
}

static void an_interpreted_bci_is_truth_only_while_the_saved_bcp_is_current(void **state)
{
    (void)state;
    struct sf_registers registers = at(cache.template);
    uint64_t *saved_bcp = &stack[FRAME_WORDS - 1 + sf_machine.bytecode_slot / 8];
    registers.value[sf_machine.bytecode_pointer] = *saved_bcp = (uint64_t)&bytecodes[ADD_BCI];
    assert_taken(truth_of_plausible_answer(registers), ADD_BCI);
    registers.value[sf_machine.bytecode_pointer]++;
    assert_taken(truth_of_plausible_answer(registers), SF_NO_BCI);
}

static void an_impossible_answer_is_no_truth_in_any_place(void **state)
{
    (void)state;
    assert_left(truth_of(at(cache.body), frame(&run, ADD_BCI), frame(&run, CALL_BCI)),
                "by JVMTI's events, the pc is not in AGCT's first frame");
    assert_left(truth_of(at(cache.body), frame(&work, ADD_BCI), frame(&work, CALL_BCI)),
                "AGCT ends at a method that the thread did not start in");
    assert_left(truth_of(at(cache.body), frame(&work, ADD_BCI), frame(&run, ADD_BCI)),
                "AGCT names a caller whose bytecode cannot make the call");
}

static uint64_t believed_pc(const uint8_t *pc, bool is_caller)
{
    static struct sf_native_truth native = {.account.count = 3, .reached_generated_code = true};
    native.is_caller = is_caller;
    native.claims[1].pc = native.generated.pc = (uint64_t)pc; /* between C code and the hole */
    sf_forget_redirected_return(&native);
    return native.claims[1].pc;
}

static void no_call_returns_to_the_start_of_a_routine(void **state)
{
    (void)state;
    assert_int_equal(believed_pc(cache.body, true), 0);
    assert_int_equal(believed_pc(cache.body + 8, true), (uint64_t)cache.body + 8);
    assert_int_equal(believed_pc(cache.body, false), (uint64_t)cache.body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plausible_answer_is_truth_only_in_a_trusted_place),
        cmocka_unit_test(the_anchor_decides_whatever_the_pc),
        cmocka_unit_test(an_interpreted_bci_is_truth_only_while_the_saved_bcp_is_current),
        cmocka_unit_test(an_impossible_answer_is_no_truth_in_any_place),
        cmocka_unit_test(no_call_returns_to_the_start_of_a_routine)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
