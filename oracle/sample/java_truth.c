#include "oracle/sample/java_truth.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/threads.h"
#include "oracle/jvm/vmstructs.h"
#include "oracle/sample/calls.h"

#define WORD 8
/* In an interpreter frame, from its fp. */
#define LAST_SP_SLOT (-2L * WORD)

static int64_t bcp_slot;
static int64_t frame_size_offset;

/* The youngest frame of generated code. */
struct top_frame {
    uint64_t pc; /* within the instruction that it is at */
    uint64_t sp;
    uint64_t fp;
    uint64_t bytecode_pointer;
    uint64_t exception_pc;
    bool is_caller;
};

void sf_java_truth_init(void)
{
    bcp_slot =
        sf_own_jvm()->release <= 8 ? sf_machine.bytecode_slot_in_jdk8 : sf_machine.bytecode_slot;
    frame_size_offset = sf_jvm_offset("CodeBlob", "_frame_size");
}

static void discard(struct sf_java_truth *truth, const char *why)
{
    truth->claims[0] = SF_HOLE(SF_CLAIM_JAVA);
    truth->account.count = 1;
    truth->account.cause = why;
}

static void refute(struct sf_java_truth *truth, const char *evidence)
{
    truth->account.cause = evidence;
    if (!truth->refutation)
        truth->refutation = evidence;
}

static void refute_all(struct sf_java_truth *truth, const char *evidence)
{
    refute(truth, evidence);
    discard(truth, evidence);
}

/* Makes room for `added` claims in place of the first `removed`. */
static void replace_top(struct sf_java_truth *truth, size_t removed, size_t added)
{
    size_t kept = truth->account.count - removed;
    memmove(truth->claims + added, truth->claims + removed, kept * sizeof *truth->claims);
    truth->account.count = added + kept;
}

/* AGCT's frames are right, but it has missed some above them. */
static void add_hole_on_top(struct sf_java_truth *truth, const char *evidence)
{
    refute(truth, evidence);
    replace_top(truth, 0, 1);
    truth->claims[0] = SF_HOLE(SF_CLAIM_JAVA);
}

static void copy_answer(struct sf_java_truth *truth, const struct sf_account *answer)
{
    memcpy(truth->claims, answer->claims, answer->count * sizeof *answer->claims);
    truth->account.count = answer->count;
    truth->account.cause = answer->cause;
}

static bool has_frames(const struct sf_account *account)
{
    return account->count && !(account->claims[0].flags & SF_CLAIM_HOLE);
}

struct sf_account sf_inline_truth(uint64_t pc, struct sf_claim *claims)
{
    struct sf_account account = {
        .claims = claims, .lists = SF_CLAIM_JAVA, .source = SF_SOURCE_CODE_EVENTS};
    const struct sf_code_event *code = sf_code_event_at(pc);
    const struct sf_code_record *record = code ? sf_code_record_after(code, pc) : NULL;
    while (record && account.count < record->depth && account.count < SF_MAX_INLINE_DEPTH) {
        claims[account.count] = sf_claim_of_scope(&record->scopes[account.count]);
        account.count++;
    }
    claims[account.count++] = SF_HOLE(SF_CLAIM_JAVA);
    return account;
}

/* Whether the account starts with the record's inline chain. Past the last record (NULL), AGCT
 * gives the compiled method alone. */
static bool starts_with(const struct sf_account *account, const struct sf_code_event *code,
                        const struct sf_code_record *record)
{
    if (!record)
        return account->claims[0].method == (uint64_t)code->method;
    for (size_t i = 0; i < record->depth; i++) {
        struct sf_claim claim = sf_claim_of_scope(&record->scopes[i]);
        if (i == account->count || account->claims[i].method != claim.method ||
            account->claims[i].bci != claim.bci)
            return false;
    }
    return true;
}

static void replace_chain(struct sf_java_truth *truth, const struct sf_code_record *taken,
                          const struct sf_code_record *right)
{
    replace_top(truth, taken ? taken->depth : 1, right->depth);
    for (size_t i = 0; i < right->depth; i++)
        truth->claims[i] = sf_claim_of_scope(&right->scopes[i]);
}

/* Where AGCT takes the return address of a stub from: the end of its blob's declared frame. */
static uint64_t return_address_of_stub(const struct sf_own_blob *stub, uint64_t sp)
{
    int32_t words = sf_own_int(stub->start, frame_size_offset);
    return words > 0 ? sf_own_word(sp, (int64_t)(words - 1) * WORD) : 0;
}

/* A stub that looks up an exception handler overwrites its return address with the handler's, which
 * follows no call. Until the handler runs, the caller is still at the throwing pc. */
static uint64_t where_caller_stopped(const struct sf_own_blob *stub,
                                     const struct sf_code_event *caller, uint64_t return_address)
{
    uint64_t thrown_at = sf_thread_exception_pc();
    return sf_name_means(stub->name, SF_NAMES_HANDLER_LOOKUP) &&
                   !sf_is_after_call(sf_own_pointer(return_address)) &&
                   sf_code_event_at(thrown_at) == caller
               ? thrown_at
               : return_address;
}

/* Below a stub, AGCT treats a compiled caller's return address as an interrupted pc, and so takes
 * the record after the call's. */
static void check_stub(struct sf_java_truth *truth, const struct sf_own_blob *stub, uint64_t sp)
{
    uint64_t return_address = return_address_of_stub(stub, sp);
    struct sf_own_codelet codelet;
    if (sf_own_codelet_at(return_address, &codelet))
        return;
    const struct sf_code_event *code = sf_code_event_at(return_address);
    if (!code || !code->method) {
        discard(truth, return_address ? "JVMTI has no event for the stub's caller"
                                      : "AGCT looks for the stub's caller below sp");
        return;
    }
    const struct sf_code_record *taken = sf_code_record_after(code, return_address);
    uint64_t stopped_at = where_caller_stopped(stub, code, return_address);
    const struct sf_code_record *right = sf_code_record_after(code, stopped_at - 1);
    if (!right || right->depth > SF_MAX_INLINE_DEPTH ||
        !starts_with(&truth->account, code, taken)) {
        discard(truth, "JVMTI has no record for the stub's caller");
    } else if (taken != right) {
        replace_chain(truth, taken, right);
        truth->account.cause = stopped_at == return_address
                                   ? "AGCT takes the debug record after the call's"
                                   : "AGCT takes a handler that has not run for the caller";
    }
}

static struct sf_account ask_about(struct sf_java_truth *truth, const ucontext_t *context,
                                   const struct top_frame *top)
{
    ucontext_t moved = *context;
    struct sf_registers registers = {.pc = top->pc};
    registers.value[sf_machine.sp] = top->sp;
    registers.value[sf_machine.fp] = top->fp;
    registers.value[sf_machine.bytecode_pointer] = top->bytecode_pointer;
    sf_set_context(&moved, &registers);
    return sf_agct_ask(SF_GRADED_AGCT, sf_probe_thread()->env, &moved, &truth->second_answer);
}

/* With no record after the pc, AGCT takes one that is at it, which is for the instruction before.
 * One byte further on it finds none, and says bci 0 of the compiled method alone. */
static void check_without_record(struct sf_java_truth *truth, const ucontext_t *context,
                                 struct top_frame top)
{
    top.pc++;
    struct sf_account second = ask_about(truth, context, &top);
    if (!has_frames(&second) || second.claims[0].bci != 0)
        return;
    if (second.count < truth->account.count)
        discard(truth, "AGCT may take the record of the instruction before");
    else
        truth->claims[0].bci = SF_NO_BCI;
}

static void check_compiled(struct sf_java_truth *truth, const ucontext_t *context,
                           const struct top_frame *top)
{
    const struct sf_code_event *code = sf_code_event_at(top->pc);
    bool is_late = !code || !code->method;
    const struct sf_code_record *record = is_late ? NULL : sf_code_record_after(code, top->pc);
    if (!is_late && !starts_with(&truth->account, code, record))
        refute_all(truth, "by JVMTI's events, the pc is not in AGCT's first frame");
    else if (record)
        truth->confirmed = record->depth;
    else if (!top->is_caller)
        check_without_record(truth, context, *top);
    else if (!is_late)
        truth->claims[0].bci = SF_NO_BCI;
}

/* No record covers a handler, so AGCT gives the method alone. The frame is still at the throwing
 * pc. */
static void check_exception_handler(struct sf_java_truth *truth, const struct top_frame *top)
{
    const struct sf_code_event *code = sf_code_event_at(top->pc);
    const struct sf_code_record *right = code && sf_code_event_at(top->exception_pc) == code
                                             ? sf_code_record_after(code, top->exception_pc - 1)
                                             : NULL;
    if (!right || right->depth > SF_MAX_INLINE_DEPTH || sf_code_record_after(code, top->pc)) {
        discard(truth, "JVMTI has no record of where the exception was raised");
        return;
    }
    replace_chain(truth, NULL, right);
    truth->account.cause = "AGCT has no record in an exception handler";
}

/* The interpreter saves its bytecode pointer only when it calls. */
static void check_bytecode_index(struct sf_java_truth *truth, const struct top_frame *top,
                                 const struct sf_own_codelet *codelet)
{
    struct sf_claim *frame = &truth->claims[0];
    const struct sf_probe_method *method = sf_methods_find((jmethodID)frame->method);
    uint64_t saved = sf_own_word(top->fp, bcp_slot);
    uint64_t live_bci = top->bytecode_pointer - (saved - (uint64_t)frame->bci);
    /* A method that has been redefined has no id, and so no known size. */
    if (live_bci >= (method ? method->bytecode_size : UINT16_MAX) || top->bytecode_pointer == saved)
        return;
    refute(truth, "AGCT's bci is stale");
    bool template_agrees = sf_own_byte(top->bytecode_pointer, 0) == codelet->bytecode;
    frame->bci = template_agrees ? (int32_t)live_bci : SF_NO_BCI;
}

/* AGCT takes the frame at rbp for the running one, which it is not while that is being built or
 * after it has been left. */
static void check_interpreted(struct sf_java_truth *truth, const struct top_frame *top,
                              const struct sf_own_codelet *codelet)
{
    bool is_entry = sf_name_means(codelet->description, SF_NAMES_METHOD_ENTRY);
    bool is_return = sf_name_means(codelet->description, SF_NAMES_RETURN) && codelet->bytecode >= 0;
    bool is_throw = sf_name_means(codelet->description, SF_NAMES_EXCEPTION_HANDLING);
    bool has_fixed_part = top->sp < top->fp + (uint64_t)bcp_slot;
    bool is_in_a_call = has_fixed_part && sf_own_word(top->fp, LAST_SP_SLOT);
    if (!has_fixed_part) {
        refute_all(truth, "AGCT reads slots of an interpreter frame that are not written yet");
    } else if (is_in_a_call && is_entry) {
        add_hole_on_top(truth, "AGCT drops the method that is being entered");
    } else if (is_in_a_call && (is_return || is_throw)) {
        struct sf_own_codelet caller;
        if (is_throw || !sf_own_codelet_at(top->bytecode_pointer, &caller))
            discard(truth, "the interpreter has left its frame, and rbp may be stale");
    } else {
        check_bytecode_index(truth, top, codelet);
    }
}

/* The sp of a stub's complete frame, given that fp points at the saved fp and return address. */
static uint64_t sp_of_complete_frame(const struct sf_own_blob *stub, const struct top_frame *top)
{
    int64_t words = sf_own_int(stub->start, frame_size_offset);
    return top->fp - (uint64_t)((words - 2) * WORD);
}

static bool is_partial_c1_stub(const struct sf_own_blob *stub, const struct top_frame *top)
{
    return !top->is_caller && sf_name_means(stub->name, SF_NAMES_RUNTIME1_STUB) &&
           top->sp != sp_of_complete_frame(stub, top);
}

static void check_top(struct sf_java_truth *truth, const ucontext_t *context,
                      const struct top_frame *top)
{
    struct sf_own_codelet codelet;
    struct sf_own_blob blob;
    bool is_in_blob = sf_own_blob_at(top->pc, &blob);
    if (sf_own_codelet_at(top->pc, &codelet))
        check_interpreted(truth, top, &codelet);
    else if (is_in_blob && top->pc == blob.exception_handler && !top->is_caller)
        check_exception_handler(truth, top);
    else if (is_in_blob && blob.is_nmethod && top->pc >= blob.stubs)
        discard(truth, "AGCT takes a compiled method's stubs for its body");
    else if (!top->is_caller && sf_has_released_frame(sf_own_pointer(top->pc)))
        discard(truth, "AGCT applies the frame size to a frame that has been released");
    else if (!is_in_blob || blob.is_nmethod)
        check_compiled(truth, context, top);
    else if (is_partial_c1_stub(&blob, top))
        discard(truth, "AGCT applies the frame size to a stub's frame that is not whole");
    else
        check_stub(truth, &blob, top->sp);
}

static bool starts_in_continuation_entry(const struct sf_account *account)
{
    const struct sf_probe_method *method = sf_methods_find((jmethodID)account->claims[0].method);
    return method && strstr(method->name, "/Continuation.enterSpecial(");
}

/* With an anchor, AGCT starts there whatever the context. */
static void check_anchored(struct sf_java_truth *truth, struct sf_thread_anchor anchor,
                           const struct top_frame *top)
{
    struct sf_own_codelet codelet;
    struct sf_own_blob blob;
    if (starts_in_continuation_entry(&truth->account) && top->sp < anchor.sp) {
        add_hole_on_top(truth, "AGCT's anchor is below frames that are being frozen or thawed");
    } else if (sf_own_codelet_at(anchor.pc, &codelet)) {
        if (sf_own_codelet_at(top->pc, &codelet))
            check_bytecode_index(truth, top, &codelet);
    } else if (sf_own_blob_at(anchor.pc, &blob) && !blob.is_nmethod) {
        check_stub(truth, &blob, anchor.sp);
    }
}

static void ask_again(struct sf_java_truth *truth, const ucontext_t *context,
                      const struct top_frame *top, const char *evidence)
{
    struct sf_account second = ask_about(truth, context, top);
    copy_answer(truth, &second);
    if (!second.cause)
        truth->account.cause = evidence;
}

static bool is_compiled_return_address(uint64_t address)
{
    struct sf_own_blob blob;
    return sf_own_blob_at(address, &blob) && blob.is_nmethod &&
           sf_is_after_call(sf_own_pointer(address));
}

/* While a stub pops the registers that it saved, fp is still valid. Returns the sp of its complete
 * frame, or 0 if the top frame is not such a stub. */
static uint64_t sp_before_popping(const struct top_frame *top)
{
    struct sf_own_blob stub;
    if (top->is_caller || !sf_own_blob_at(top->pc, &stub) || stub.is_nmethod)
        return 0;
    uint64_t whole_sp = sp_of_complete_frame(&stub, top);
    bool is_popping = whole_sp < top->sp && top->sp < top->fp &&
                      is_compiled_return_address(sf_own_word(top->fp, WORD)) &&
                      !is_compiled_return_address(sf_own_word(top->sp, 0));
    return is_popping ? whole_sp : 0;
}

/* Between safepoints C2's own records can name an impossible call, but they define the right
 * answer. So calls inside a confirmed inline chain are not checked. */
static void check_calls(struct sf_java_truth *truth)
{
    for (size_t i = truth->confirmed ? truth->confirmed : 1; i < truth->account.count; i++) {
        const struct sf_claim *frames = truth->claims;
        const struct sf_probe_method *callee = sf_methods_find((jmethodID)frames[i - 1].method);
        const struct sf_probe_method *caller = sf_methods_find((jmethodID)frames[i].method);
        if (callee && caller && !sf_can_call(caller, frames[i].bci, callee)) {
            refute_all(truth, "AGCT names a caller whose bytecode cannot make the call");
            return;
        }
    }
}

/* AGCT stops, with no error, at a frame that fails safe_for_sender(). Unless it began at the
 * anchor, the frames before that may be false too. */
static void check_root(struct sf_java_truth *truth, bool is_anchored)
{
    const struct sf_claim *root = &truth->claims[truth->account.count - 1];
    if (root->flags & SF_CLAIM_HOLE || sf_thread_may_start_in((jmethodID)root->method))
        return;
    if (!is_anchored)
        truth->account.count = 0;
    truth->claims[truth->account.count++] = SF_HOLE(SF_CLAIM_JAVA);
    truth->account.cause = "AGCT ends at a method that the thread did not start in";
}

static struct top_frame top_of(const struct sf_native_truth *native)
{
    const uint64_t *values = native->generated.value;
    return (struct top_frame){native->generated.pc - native->is_caller,
                              values[sf_machine.sp],
                              values[sf_machine.fp],
                              values[sf_machine.bytecode_pointer],
                              values[sf_machine.exception_pc],
                              native->is_caller};
}

/* False if AGCT's answer is of no use. */
static bool check_generated_code(struct sf_java_truth *truth, const ucontext_t *context,
                                 const struct sf_native_truth *native,
                                 struct sf_thread_anchor anchor)
{
    if (!anchor.pc && !native->reached_generated_code) {
        discard(truth, truth->account.cause ? truth->account.cause : native->account.cause);
        return false;
    }
    struct top_frame top = top_of(native);
    uint64_t whole_sp = anchor.pc ? 0 : sp_before_popping(&top);
    bool is_below_c_code = native->account.count > 2;
    if (whole_sp) {
        top.sp = whole_sp;
        ask_again(truth, context, &top, "AGCT answers otherwise when given the stub's whole frame");
    } else if (!anchor.pc && is_below_c_code) {
        /* AGCT follows rbp through C code, and takes the neighbouring record for its caller. */
        ask_again(truth, context, &top, "AGCT answers otherwise when given the C code's caller");
    }
    if (!truth->account.count)
        discard(truth, "AGCT sees no Java frame in a thread that runs generated code");
    if (!has_frames(&truth->account))
        return false;
    if (anchor.pc)
        check_anchored(truth, anchor, &top);
    else
        check_top(truth, context, &top);
    return true;
}

void sf_java_truth(const ucontext_t *context, const struct sf_account *agct,
                   const struct sf_native_truth *native, struct sf_java_truth *truth)
{
    truth->account = (struct sf_account){
        .claims = truth->claims, .lists = SF_CLAIM_JAVA, .source = SF_SOURCE_AGCT};
    truth->refutation = NULL;
    truth->confirmed = 0;
    copy_answer(truth, agct);

    struct sf_thread_anchor anchor = sf_thread_anchor();
    if (!anchor.sp)
        anchor.pc = 0;
    if (!sf_own_jvm()->is_zero && !check_generated_code(truth, context, native, anchor))
        return;
    if (!truth->account.count)
        discard(truth, "AGCT sees no Java frame");
    check_calls(truth);
    check_root(truth, anchor.pc);
    if (!truth->refutation && sf_judge(agct, &truth->account, 1).verdict == SF_VERDICT_WRONG)
        truth->refutation = truth->account.cause;
}
