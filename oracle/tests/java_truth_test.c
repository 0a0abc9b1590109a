/* The truth that the sampling oracle makes of AGCT's answer in a stub, in a made-up JVM. */
#include "probe/codelets.h"
#include "probe/java_truth.h"
#include "probe/machine.h"
#include "probe/methods.h"
#include "probe/threads.h"
#include "step/code_events.h"
#include "step/own_blobs.h"
#include "step/own_jvm.h"
#include "step/shadow.h"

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
};

static const struct {
    int32_t frame_words;
    uint8_t code[32];
} stub = {STUB_WORDS, {0}};

/* Each makes one call, and has one record. */
static struct method {
    _Alignas(uint64_t) char code[sizeof CALL];
    struct sf_code_scope scope;
    struct sf_code_record record;
    struct sf_code_event event;
} methods[METHOD_COUNT];

static uint64_t return_into(size_t index)
{
    struct method *method = &methods[index];
    uint64_t start = (uint64_t)method->code;
    *method = (struct method){
        CALL,
        {(jmethodID)method, CALL_BCI},
        {start + sizeof CALL - 1, &method->scope, 1},
        {start, start + sizeof CALL, NULL, (jmethodID)method, &method->record, 1, NULL}};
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
    *blob = (struct sf_own_blob){
        .start = (uint64_t)&stub, .name = "ExceptionBlob", .is_nmethod = !is_in_stub};
    return is_in_stub || sf_code_event_at(address);
}

/* Like the real one, it looks for a stub's caller at the end of the declared frame. */
struct sf_account sf_agct_ask(enum sf_graded walker, JNIEnv *env, const ucontext_t *context,
                              struct sf_agct_buffer *buffer)
{
    (void)walker, (void)env;
    struct sf_registers registers;
    sf_registers_from_context(context, &registers);
    const uint64_t *sp = sf_own_pointer(registers.value[sf_machine.sp]);
    buffer->claims[0] = (struct sf_claim){
        .method = (uint64_t)sf_code_event_at(sp[STUB_WORDS - 1])->method, .flags = SF_CLAIM_JAVA};
    return (struct sf_account){buffer->claims, 1, SF_CLAIM_JAVA, SF_SOURCE_AGCT, NULL};
}

struct sf_claim sf_claim_of_scope(const struct sf_code_scope *scope)
{
    return (struct sf_claim){
        .method = (uint64_t)scope->method, .bci = scope->bci, .flags = SF_CLAIM_JAVA};
}

/* The rest of the JVM has nothing to say. */
/* clang-format off */
const struct sf_probe *sf_probe(void) { static struct sf_probe probe; return &probe; }
const struct sf_probe_thread *sf_probe_thread(void) { static struct sf_probe_thread thread; return &thread; }
struct sf_thread_anchor sf_thread_anchor(void) { return (struct sf_thread_anchor){0}; }
uint64_t sf_thread_exception_pc(void) { return 0; }
bool sf_thread_may_start_in(jmethodID method) { return method; }
bool sf_stub_is_catcher(const char *name) { return !name; }
bool sf_own_codelet_at(uint64_t pc, struct sf_own_codelet *codelet) { (void)pc, (void)codelet; return false; }
const struct sf_probe_method *sf_methods_find(jmethodID id) { (void)id; return NULL; }
int64_t sf_jvm_offset(const char *type, const char *field) { (void)type, (void)field; return 0; }
/* clang-format on */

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
    struct sf_native_truth native = {.reached_generated_code = true};
    static struct sf_agct_buffer buffer;
    static struct sf_java_truth truth;
    ucontext_t context = {0};
    native.generated.pc = (uint64_t)&stub.code[8];
    native.generated.value[sf_machine.sp] = (uint64_t)&stack[popped];
    native.generated.value[sf_machine.fp] = (uint64_t)&stack[STUB_WORDS - 2];
    sf_set_context(&context, &native.generated);
    struct sf_account agct = sf_agct_ask(SF_GRADED_AGCT, NULL, &context, &buffer);
    sf_java_truth(&context, &agct, &native, &truth);
    return &truth;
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caller_is_the_same_while_a_stub_pops_its_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
