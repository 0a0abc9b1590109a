/* The truth that the sampling oracle makes of AGCT's answer, in a made-up JVM. */
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/threads.h"
#include "oracle/jvm/vmstructs.h"
#include "oracle/sample/java_truth.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#ifdef __x86_64__
#define CALL "\x90\x90\x90\xe8\x10\x20\x30\x40"
#else
#define CALL "\x1f\x20\x03\xd5\x40\x00\x00\x94"
#endif

enum {
    CALLER,
    DECOY,
    METHOD_COUNT,
    STUB_WORDS = 6,
    CALL_BCI = 7,
    INLINED_BCI = 15,
};

static const struct {
    int32_t frame_words;
    uint8_t code[32];
} stub = {STUB_WORDS, {0}};

/* Each makes one call, and has one record. */
static struct fake_nmethod {
    _Alignas(uint64_t) char code[sizeof CALL + 3];
    char exception_handler[4], other_stubs[4];
    struct sf_code_scope scope;
    struct sf_code_record record;
    struct sf_code_event event;
} methods[METHOD_COUNT];

/* JVMTI has not reported this one yet. Its only record ends in the middle of it. */
static struct unreported {
    uint8_t before[16], after[16];
    bool has_inlined_method;
} unreported;

static bool is_unreported(uint64_t pc)
{
    return pc - (uint64_t)&unreported < sizeof unreported;
}

static uint64_t return_into(size_t index)
{
    struct fake_nmethod *method = &methods[index];
    uint64_t start = (uint64_t)method->code;
    *method = (struct fake_nmethod){
        CALL,
        "",
        "",
        {(jmethodID)method, CALL_BCI},
        {start + sizeof CALL - 1, &method->scope, 1},
        {start, (uint64_t)&method->scope, NULL, (jmethodID)method, &method->record, 1, NULL}};
    return method->record.pc;
}

const struct sf_code_event *sf_code_event_at(uint64_t pc)
{
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (pc >= methods[i].event.start && pc < methods[i].event.end)
            return &methods[i].event;
    return NULL;
}

const struct sf_code_record *sf_code_record_after(const struct sf_code_event *code, uint64_t pc)
{
    return code->records->pc > pc ? code->records : NULL;
}

bool sf_own_blob_at(uint64_t address, struct sf_own_blob *blob)
{
    bool is_in_stub = address - (uint64_t)&stub < sizeof stub;
    const struct sf_code_event *code = sf_code_event_at(address);
    uint64_t stubs =
        code ? code->start + offsetof(struct fake_nmethod, exception_handler) : UINT64_MAX;
    *blob = (struct sf_own_blob){.start = (uint64_t)&stub,
                                 .name = "ExceptionBlob",
                                 .is_nmethod = !is_in_stub,
                                 .stubs = stubs,
                                 .exception_handler = stubs};
    return is_in_stub || is_unreported(address) || code;
}

static struct sf_claim frame_of(const void *method, int32_t bci)
{
    return (struct sf_claim){.method = (uint64_t)method, .bci = bci, .flags = SF_CLAIM_JAVA};
}

/* Like the real one, it looks for a stub's caller at the end of the declared frame, and takes a
 * record at the pc if there is none after it. */
struct sf_account sf_agct_ask(enum sf_graded walker, JNIEnv *env, const ucontext_t *context,
                              struct sf_agct_buffer *buffer)
{
    (void)walker, (void)env;
    struct sf_registers registers;
    sf_registers_from_context(context, &registers);
    const uint64_t *sp = sf_own_pointer(registers.value[sf_machine.sp]);
    bool has_record = registers.pc <= (uint64_t)unreported.after;
    size_t count = 0;
    if (is_unreported(registers.pc) && has_record && unreported.has_inlined_method)
        buffer->claims[count++] = frame_of(&methods[DECOY], INLINED_BCI);
    if (is_unreported(registers.pc))
        buffer->claims[count++] = frame_of(&unreported, has_record ? CALL_BCI : 0);
    else
        buffer->claims[count++] =
            frame_of(sf_code_event_at(sp ? sp[STUB_WORDS - 1] : registers.pc)->method, 0);
    return (struct sf_account){buffer->claims, count, SF_CLAIM_JAVA, SF_SOURCE_AGCT, NULL};
}

/* The rest of the JVM has nothing to say. */
/* clang-format off */
const struct sf_own_jvm *sf_own_jvm(void) { static struct sf_own_jvm jvm; return &jvm; }
const struct sf_probe_thread *sf_probe_thread(void) { static struct sf_probe_thread thread; return &thread; }
struct sf_thread_anchor sf_thread_anchor(void) { return (struct sf_thread_anchor){0}; }
uint64_t sf_thread_exception_pc(void) { return 0; }
bool sf_thread_may_start_in(jmethodID method) { return method; }
bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet) { (void)pc, (void)codelet; return false; }
const struct sf_probe_method *sf_methods_find(jmethodID id) { (void)id; return NULL; }
int64_t sf_jvm_offset(const char *type, const char *field) { (void)type, (void)field; return 0; }
/* clang-format on */

static const struct sf_java_truth *truth_at(const void *pc, const void *sp, const void *fp)
{
    struct sf_native_truth native = {.reached_generated_code = true};
    static struct sf_agct_buffer buffer;
    static struct sf_java_truth truth;
    ucontext_t context = {0};
    native.generated.pc = (uint64_t)pc;
    native.generated.value[sf_machine.sp] = (uint64_t)sp;
    native.generated.value[sf_machine.fp] = (uint64_t)fp;
    native.generated.value[sf_machine.exception_pc] = return_into(CALLER);
    sf_set_context(&context, &native.generated);
    struct sf_account agct = sf_agct_ask(SF_GRADED_AGCT, NULL, &context, &buffer);
    sf_java_truth(&context, &agct, &native, &truth);
    return &truth;
}

static const struct sf_java_truth *truth_after_popping(size_t popped)
{
    /* clang-format off */
    const uint64_t stack[] = {
        1, 2, 3, 4,          /* saved registers */
        0,                   /* the caller's fp */
        return_into(CALLER),
        5,                   /* the caller's frame */
        return_into(DECOY),  /* stale */
    };
    /* clang-format on */
    return truth_at(&stub.code[8], &stack[popped], &stack[STUB_WORDS - 2]);
}

static void the_caller_is_the_same_while_a_stub_pops_its_registers(void **state)
{
    (void)state;
    for (size_t popped = 0; popped <= 2; popped += 2) {
        const struct sf_java_truth *truth = truth_after_popping(popped);
        assert_int_equal(truth->account.count, 1);
        assert_int_equal(truth->claims[0].method, (uint64_t)&methods[CALLER]);
        assert_int_equal(truth->claims[0].bci, CALL_BCI);
        assert_non_null(truth->refutation);
    }
}

static void the_last_record_holds_for_the_instruction_that_it_ends(void **state)
{
    (void)state;
    unreported.has_inlined_method = true;
    const struct sf_java_truth *truth = truth_at(unreported.after - 4, NULL, NULL);
    assert_int_equal(truth->account.count, 2);
    assert_int_equal(truth->claims[0].bci, INLINED_BCI);
    assert_int_equal(truth->claims[1].bci, CALL_BCI);
}

static void the_last_record_is_no_truth_for_the_next_instruction(void **state)
{
    (void)state;
    unreported.has_inlined_method = true;
    assert_true(truth_at(unreported.after, NULL, NULL)->claims[0].flags & SF_CLAIM_HOLE);

    unreported.has_inlined_method = false;
    const struct sf_java_truth *truth = truth_at(unreported.after, NULL, NULL);
    assert_int_equal(truth->claims[0].method, (uint64_t)&unreported);
    assert_int_equal(truth->claims[0].bci, SF_NO_BCI);
}

static void a_frame_in_its_exception_handler_is_where_it_threw(void **state)
{
    (void)state;
    const struct sf_java_truth *truth = truth_at(methods[CALLER].exception_handler, NULL, NULL);
    assert_int_equal(truth->claims[0].method, (uint64_t)&methods[CALLER]);
    assert_int_equal(truth->claims[0].bci, CALL_BCI);
    assert_non_null(truth->refutation);
    assert_true(truth_at(methods[CALLER].other_stubs, NULL, NULL)->claims[0].flags & SF_CLAIM_HOLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caller_is_the_same_while_a_stub_pops_its_registers),
        cmocka_unit_test(the_last_record_holds_for_the_instruction_that_it_ends),
        cmocka_unit_test(the_last_record_is_no_truth_for_the_next_instruction),
        cmocka_unit_test(a_frame_in_its_exception_handler_is_where_it_threw)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
