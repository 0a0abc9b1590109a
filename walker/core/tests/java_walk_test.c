/* Walks through Java frames, on drawn stacks. */
#include "walker/core/hotspot/unexported.h"
#include "walker/core/tests/toy_walk.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* The frames of FIRST_ENTRY(), for a call stub that was found in this way. */
#define TO_ROOT(sp, found_by, root_sp)                                                             \
    "stub call_stub sp=" #sp " by " found_by, "native start_thread sp=" #root_sp " by flow", "root"

static uint64_t inner, outer, caller;
static struct toy_code code; /* outer, with inner inlined */

static void boot(int version, int tier)
{
    toy_boot(version);
    inner = toy_method(toy.klass, "inner");
    outer = toy_method(toy.klass, "outer");
    caller = toy_method(toy.klass, "caller");
    code = toy_compile(tier, CHAIN({inner, 3}, {outer, 7}));
}

static struct sf_thread with(struct sf_thread thread, unsigned reg, uint64_t value)
{
    sf_register_set(&thread.registers, reg, value);
    return thread;
}

static struct sf_thread without(struct sf_thread thread, unsigned reg)
{
    thread.registers.known &= ~(1U << reg);
    return thread;
}

static void a_stack_may_leave_java_and_enter_it_again(void **state)
{
    (void)state;
    boot(25, 4);
    uint64_t poke = toy_native_method(toy.klass, "poke");
    struct toy_code wrapper = toy_compile(0, CHAIN({toy_native_method(toy.klass, "peek")}));
    struct toy_code c1 = toy_compile(3, CHAIN({inner, -1}, {inner, 0}, {caller, 0}));
    toy_anchor(toy.thread, SLOT(1), wrapper.after_call, 0);
    toy_set(toy.thread, SF_THREAD_STATE, 4); /* _thread_in_native */
    uint64_t call = toy_anchor(toy_new(TOY_OBJECT_SIZE), SLOT(44), 0, SLOT(52));
    /* clang-format off */
    DRAW(wrapper.after_call,
         COMPILED(1, SLOT(21), code.after_call),
         COMPILED(5, SLOT(21), c1.after_call),
         COMPILED(9, SLOT(21), toy_pcs.after_invoke),
         INTERPRETED(21, inner, 5, SLOT(23), SLOT(31), toy_pcs.after_invoke),
         INTERPRETED(31, outer, 15, SLOT(33), SLOT(40), toy_pcs.call_stub),
         ENTRY(40, call, SLOT(42), toy.framed),
         LINKS(42, SLOT(52), toy_pcs.after_vm_call),
         INTERPRETED(52, poke, 0, SLOT(54), SLOT(60), toy_pcs.call_stub),
         FIRST_ENTRY(60));
    /* clang-format on */
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), "native leaf sp=0 by registers interrupted",
                "jni peek sp=1 by cfi", "inlined inner@3 sp=5 by flow", "c2 outer@7 sp=5 by flow",
                "inlined inner@-1 sp=9 by frame_size", "inlined inner@0 sp=9 by frame_size",
                "c1 caller@0 sp=9 by frame_size", "interpreted inner@5 sp=13 by frame_size",
                "interpreted outer@15 sp=23 by interpreter_link",
                "stub call_stub sp=33 by interpreter_link", "native framed sp=42 by flow",
                "jni poke sp=44 by cfi", TO_ROOT(54, "interpreter_link", 62));
}

static void the_entry_of_a_method_that_is_not_entrant_is_still_its_prologue(void **state)
{
    (void)state;
    boot(11, 4);
    toy_patch_entry(&code);
    DRAW(toy_pcs.call_stub, FIRST_ENTRY(10));
    struct sf_thread thread = with(toy_thread_at(code.entry, 0), toy.vm.arch->fp, SLOT(10));
    EXPECT_WALK(thread, "inlined inner@3 sp=0 by registers approximate interrupted prologue",
                "c2 outer@7 sp=0 by registers approximate interrupted prologue",
                TO_ROOT(1, "flow", 12));
}

static void an_interrupted_method_takes_the_next_pc_desc(void **state)
{
    (void)state;
    boot(25, 4);
    DRAW(COMPILED(0, SLOT(10), toy_pcs.call_stub), FIRST_ENTRY(10));
    EXPECT_WALK(toy_thread_at(code.body, 0),
                "inlined inner@3 sp=0 by registers approximate interrupted",
                "c2 outer@7 sp=0 by registers approximate interrupted", TO_ROOT(4, "flow", 12));
    EXPECT_WALK(toy_thread_at(code.after_call, 0),
                "c2 outer sp=0 by registers approximate interrupted", TO_ROOT(4, "flow", 12));
    toy.vm.top_tier_is_jvmci = true;
    toy_set(code.blob, SF_NMETHOD_ENTRY_BCI, 5);
    EXPECT_WALK(toy_thread_at(code.epilogue, 0),
                "jvmci outer sp=0 by registers osr approximate interrupted epilogue",
                TO_ROOT(4, "flow", 12));
}

static void a_chain_that_ends_in_another_method_is_graals_or_is_damaged(void **state)
{
    (void)state;
    boot(25, 4);
    toy_set(code.blob, SF_NMETHOD_METHOD, caller);
    DRAW(code.after_call, COMPILED(1, SLOT(11), toy_pcs.call_stub), FIRST_ENTRY(11));
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), "native leaf sp=0 by registers interrupted",
                "bad_metadata");
    toy.vm.top_tier_is_jvmci = true;
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), "native leaf sp=0 by registers interrupted",
                "jvmci caller sp=1 by cfi approximate", TO_ROOT(5, "frame_size", 13));
    toy_set(code.blob, SF_NMETHOD_METHOD, 0); /* unloaded */
    EXPECT_WALK(toy_thread_at(code.body, 0), "bad_metadata");
}

static void a_calls_own_stub_has_no_frame(void **state)
{
    (void)state;
    boot(25, 4);
    struct toy_code wrapper = toy_compile(0, CHAIN({toy_native_method(toy.klass, "peek")}));
    DRAW(toy_pcs.call_stub, FIRST_ENTRY(7));
    EXPECT_WALK(toy_thread_at(code.call_stub, SLOT(7)),
                "stub static call stub sp=0 by registers interrupted epilogue",
                TO_ROOT(1, "flow", 9));
    EXPECT_WALK(toy_thread_at(wrapper.call_stub, SLOT(7)),
                "stub static call stub sp=0 by registers interrupted epilogue",
                TO_ROOT(1, "flow", 9));
}

static void a_frame_in_a_handler_is_where_it_had_stopped(void **state)
{
    (void)state;
    boot(25, 4);
    for (size_t i = 0; i < SF_COUNT_OF(code.deopt_handlers); i++) {
        DRAW(code.deopt_handlers[i], [2] = code.after_call,
             COMPILED(1, SLOT(11), toy_pcs.call_stub), FIRST_ENTRY(11));
        EXPECT_WALK(toy_thread_at(toy.leaf, 0), "native leaf sp=0 by registers interrupted",
                    "inlined inner@3 sp=1 by cfi", "c2 outer@7 sp=1 by cfi",
                    TO_ROOT(5, "flow", 13));
    }
    /* The throwing pc is in rdx, and may itself be the deopt handler's. */
    DRAW([1] = code.after_call, COMPILED(0, SLOT(10), toy_pcs.call_stub), FIRST_ENTRY(10));
    struct sf_thread thread = toy_thread_at(code.exception_handler, 0);
    const char *const *frames =
        LINES("inlined inner@3 sp=0 by registers interrupted",
              "c2 outer@7 sp=0 by registers interrupted", TO_ROOT(4, "flow", 12));
    toy_expect_walk(with(thread, SF_RDX, code.after_call), frames);
    toy_expect_walk(with(thread, SF_RDX, code.deopt_handlers[0]), frames);
    EXPECT_WALK(thread, "unknown_register");
    EXPECT_WALK(with(thread, SF_RDX, code.exception_handler), "bad_return_address");
    EXPECT_WALK(with(thread, SF_RDX, toy_pcs.call_stub), "bad_return_address");
    EXPECT_WALK(with(thread, SF_RDX, 0), "bad_return_address");
}

static void the_top_interpreted_frame_has_its_bcp_in_a_register(void **state)
{
    (void)state;
    boot(25, 4);
    DRAW(INTERPRETED(8, caller, 2, SLOT(10), SLOT(16), toy_pcs.call_stub), FIRST_ENTRY(16));
    const char *const *by_register = LINES("interpreted caller@9 sp=0 by registers interrupted",
                                           TO_ROOT(10, "interpreter_link", 18));
    const char *const *by_slot = LINES("interpreted caller@2 sp=0 by registers interrupted",
                                       TO_ROOT(10, "interpreter_link", 18));
    struct sf_thread thread =
        with(toy_thread_at(toy_pcs.in_template, SLOT(8)), SF_R13, toy_bcp(caller, 9));
    toy_expect_walk(thread, by_register);
    toy_expect_walk(without(thread, SF_R13), by_slot);
    toy_expect_walk(with(thread, SF_R13, toy_bcp(inner, 9)), by_slot);
    thread.registers.pc = toy_pcs.after_invoke; /* a recursive callee has left it there */
    toy_expect_walk(thread, by_slot);
    thread.registers.pc += 8; /* past the reload */
    toy_expect_walk(thread, by_register);

    DRAW(toy_pcs.call_stub, FIRST_ENTRY(7));
    thread =
        with(with(toy_thread_at(toy_pcs.method_entry, SLOT(7)), SF_RBX, caller), SF_R13, SLOT(1));
    EXPECT_WALK(thread, "interpreted caller@0 sp=0 by registers interrupted prologue",
                TO_ROOT(1, "flow", 9));
    EXPECT_WALK(with(thread, SF_RBX, 0), "bad_metadata");
    EXPECT_WALK(without(thread, SF_RBX), "unreadable_stack");
}

static void an_interpreted_frame_needs_a_bcp_in_its_method(void **state)
{
    (void)state;
    boot(25, 4);
    DRAW(INTERPRETED(8, caller, TOY_CODE_SIZE, SLOT(10), SLOT(16), toy_pcs.call_stub),
         FIRST_ENTRY(16));
    struct sf_thread thread = toy_thread_at(toy_pcs.in_template, SLOT(8));
    EXPECT_WALK(thread, "bad_metadata");
    toy_write(SLOT(0), 4, SF_WORD_SIZE); /* a bci */
    EXPECT_WALK(thread, "bad_metadata");
    toy_set(toy_get(caller, SF_METHOD_CONST), SF_CONST_METHOD_CODE_SIZE, 0); /* abstract */
    EXPECT_WALK(thread, "bad_metadata");
}

/* Its frames are a word shorter. */
static void jdk_8_may_have_a_bci_or_an_osr_nmethod_in_place_of_the_bcp(void **state)
{
    (void)state;
    boot(8, 4);
    DRAW(INTERPRETED(8, outer, 0, SLOT(10), SLOT(16), toy_pcs.call_stub), FIRST_ENTRY(16), [1] = 4);
    struct sf_thread thread = toy_thread_at(toy_pcs.in_template, SLOT(8));
    const char *const *frames = LINES("interpreted outer@4 sp=0 by registers interrupted",
                                      TO_ROOT(10, "interpreter_link", 18));
    toy_expect_walk(thread, frames);
    toy_write(SLOT(1), code.blob, SF_WORD_SIZE);
    EXPECT_WALK(thread, "bad_metadata");
    toy_set(code.blob, SF_NMETHOD_ENTRY_BCI, 4);
    toy_expect_walk(thread, frames);
    toy_write(SLOT(1), code.entry, SF_WORD_SIZE);
    EXPECT_WALK(thread, "bad_metadata");
    toy_write(SLOT(1), code.blob, SF_WORD_SIZE);
    toy_set(code.blob, SF_NMETHOD_METHOD, inner);
    EXPECT_WALK(thread, "bad_metadata");
}

static void a_caller_is_after_a_call_and_further_down_an_aligned_stack(void **state)
{
    (void)state;
    boot(25, 4);
    const char *leaf = "native leaf sp=0 by registers interrupted";
    const uint64_t wrong_pcs[] = {code.body, code.entry - 1, code.blob + (1 << 14),
                                  toy.vm.interpreter_start, toy_pcs.call_stub + 1};
    for (size_t i = 0; i < SF_COUNT_OF(wrong_pcs); i++) {
        DRAW(wrong_pcs[i]);
        EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, "bad_return_address");
    }
    const uint64_t wrong_sps[] = {SLOT(0), SLOT(1), SLOT(11) + 4};
    for (size_t i = 0; i < SF_COUNT_OF(wrong_sps); i++) {
        DRAW(toy_pcs.after_invoke, INTERPRETED(9, caller, 2, wrong_sps[i], 0, toy.root));
        EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(9)), leaf, "interpreted caller@2 sp=1 by cfi",
                    "bad_stack_pointer");
    }
    EXPECT_WALK(without(toy_thread_at(code.body, 0), SF_RSP), "unknown_register");
    EXPECT_WALK(toy_thread_at(code.entry - 1, 0), "unknown_code");
}

static void a_walk_that_fails_in_native_code_goes_on_at_the_anchor(void **state)
{
    (void)state;
    boot(25, 4);
    const char *const java[] = {"inlined inner@3 sp=4 by anchor", "c2 outer@7 sp=4 by anchor"};
    DRAW([3] = code.after_call, COMPILED(4, SLOT(14), toy_pcs.call_stub), FIRST_ENTRY(14));
    /* The anchor has no pc, the exact one, or one from before the call. */
    const uint64_t anchor_pcs[] = {0, code.after_call, code.body};
    for (size_t i = 0; i < SF_COUNT_OF(anchor_pcs); i++) {
        toy_anchor(toy.thread, SLOT(4), anchor_pcs[i], 0);
        EXPECT_WALK(toy_thread_at(toy.no_rule, 0), "native ? sp=0 by registers interrupted",
                    "gap no_unwind_rule", java[0], java[1], TO_ROOT(8, "frame_size", 16));
    }
    EXPECT_WALK(toy_thread_at(toy.stack, 0), "gap unknown_code", java[0], java[1],
                TO_ROOT(8, "frame_size", 16));

    /* A root above the anchor is false, and so is a C frame that reaches past it. */
    toy_write(SLOT(0), toy.root, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), "native leaf sp=0 by registers interrupted",
                "gap bad_return_address", java[0], java[1], TO_ROOT(8, "frame_size", 16));
    EXPECT_WALK(toy_thread_at(toy.framed, SLOT(14)), "native framed sp=0 by registers interrupted",
                "gap bad_stack_pointer", java[0], java[1], TO_ROOT(8, "frame_size", 16));

    /* An anchor that the walk has left behind is of no use. */
    toy_anchor(toy.thread, SLOT(0) - SF_WORD_SIZE, code.after_call, 0);
    EXPECT_WALK(toy_thread_at(toy.no_rule, 0), "native ? sp=0 by registers interrupted",
                "no_unwind_rule");
}

static void an_entry_frame_has_the_anchor_of_the_java_frames_below_it(void **state)
{
    (void)state;
    boot(25, 4);
    uint64_t call = toy_anchor(toy_new(TOY_OBJECT_SIZE), SLOT(16), code.after_call, 0);
    DRAW(COMPILED(0, SLOT(10), toy_pcs.call_stub), ENTRY(10, call, 0, toy.no_rule),
         COMPILED(16, SLOT(26), toy_pcs.call_stub), FIRST_ENTRY(26));
    EXPECT_WALK(toy_thread_at(code.after_call, 0),
                "c2 outer sp=0 by registers approximate interrupted", "stub call_stub sp=4 by flow",
                "native ? sp=12 by flow", "gap no_unwind_rule", "inlined inner@3 sp=16 by anchor",
                "c2 outer@7 sp=16 by anchor", TO_ROOT(20, "frame_size", 28));
}

/* A runtime stub with a frame of two words. Returns its return address. */
static uint64_t runtime_stub(const char *name, const char *store)
{
    uint64_t after_call;
    /* clang-format off */
    toy_blob(name, 2, (const struct toy_line[]){
        {"55",   "push rbp"},
        {store,  "mov [r15+offset], rdx"},
        {"ffd0", "call rax"},
        {"5d",   "pop rbp", &after_call},
        {"c3",   "ret"},
        {0}});
    /* clang-format on */
    return after_call;
}

#define STORES_EXCEPTION_PC "49899720050000"
#define STORES_ELSEWHERE "49899730050000"

static void c1_is_at_the_throw_until_its_handler_runs(void **state)
{
    (void)state;
    boot(25, 1);
    uint64_t handler = code.epilogue;
    const char *leaf = "native leaf sp=0 by registers interrupted";
    const char *stub = "stub handle_exception sp=1 by cfi";
    const char *const *at_handler =
        LINES(leaf, stub, "c1 outer sp=3 by flow approximate", TO_ROOT(7, "flow", 15));
    DRAW(runtime_stub("handle_exception", STORES_EXCEPTION_PC), LINKS(1, 0, handler),
         COMPILED(3, SLOT(13), toy_pcs.call_stub), FIRST_ENTRY(13));
    toy_set(toy.thread, SF_THREAD_EXCEPTION_PC, toy_pcs.call_stub);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), at_handler);
    toy_set(toy.thread, SF_THREAD_EXCEPTION_PC, code.after_call);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "inlined inner@3 sp=3 by flow",
                "c1 outer@7 sp=3 by flow", TO_ROOT(7, "frame_size", 15));

    /* The frame was deoptimised while the VM looked for its handler. */
    uint64_t unpack;
    toy_blob("DeoptimizationBlob", 2, (const struct toy_line[]){{"c3", "ret", &unpack}, {0}});
    toy_write(SLOT(2), unpack, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "inlined inner@3 sp=3 by flow",
                "c1 outer@7 sp=3 by flow", TO_ROOT(7, "frame_size", 15));
    toy_write(SLOT(2), handler, SF_WORD_SIZE);

    /* What a stub has not stored itself may be left from long ago. */
    toy_write(SLOT(0), runtime_stub("handle_exception", STORES_ELSEWHERE), SF_WORD_SIZE);
    toy_expect_walk(toy_thread_at(toy.leaf, 0), at_handler);
}

static void a_poll_handler_returns_to_the_poll_though_it_has_stepped_past_it(void **state)
{
    (void)state;
    boot(25, 4);
    toy_set(toy.thread, SF_THREAD_POLL_PC, code.after_call);
    DRAW(runtime_stub("SafepointBlob", STORES_ELSEWHERE), LINKS(1, 0, code.epilogue),
         COMPILED(3, SLOT(13), toy_pcs.call_stub), FIRST_ENTRY(13));
    const char *leaf = "native leaf sp=0 by registers interrupted";
    const char *stub = "stub SafepointBlob sp=1 by cfi";
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "inlined inner@3 sp=3 by flow",
                "c2 outer@7 sp=3 by flow", TO_ROOT(7, "frame_size", 15));
    toy_set(toy.thread, SF_THREAD_POLL_PC, code.epilogue - 9); /* an earlier poll's */
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "c2 outer sp=3 by flow approximate",
                TO_ROOT(7, "flow", 15));
}

/* class frame: sp, pc, blob, deopt state, oop map, fp, unextended sp. */
#define FRAME_OBJECT(at, sp, pc, fp) [(at) + 1] = (pc), [(at) + 5] = (fp), [(at) + 6] = (sp)

static void a_frame_that_is_being_deoptimised_is_in_the_vframe_array(void **state)
{
    (void)state;
    boot(25, 4);
    uint64_t array = WORDS(FRAME_OBJECT(0, SLOT(20), code.after_call, 0),
                           FRAME_OBJECT(8, SLOT(24), toy_pcs.call_stub, SLOT(30)));
    toy_set(toy.thread, SF_THREAD_DEOPT_ARRAY, array);
    DRAW(runtime_stub("UncommonTrapBlob", STORES_ELSEWHERE),
         LINKS(1, 0, toy_pcs.after_invoke /* to a frame that is not yet filled */),
         FIRST_ENTRY(30));
    const char *leaf = "native leaf sp=0 by registers interrupted";
    const char *stub = "stub UncommonTrapBlob sp=1 by cfi";
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "inlined inner@3 sp=20 by deoptimization",
                "c2 outer@7 sp=20 by deoptimization", TO_ROOT(24, "deoptimization", 32));
    static const uint64_t members[] = {8, 40, 48}; /* pc, fp, unextended sp */
    for (size_t i = 0; i < SF_COUNT_OF(members); i++) {
        toy.hole = (struct sf_range){array + members[i], array + members[i] + 1};
        EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "bad_metadata");
    }
    toy.hole = (struct sf_range){array + 64, array + 128}; /* the caller */
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "inlined inner@3 sp=20 by deoptimization",
                "c2 outer@7 sp=20 by deoptimization", "bad_metadata");
    toy_write(array + SF_WORD_SIZE, toy_pcs.after_invoke, SF_WORD_SIZE);
    EXPECT_WALK(toy_thread_at(toy.leaf, 0), leaf, stub, "bad_metadata");
}

static void a_call_through_a_bad_slot_has_a_caller(void **state)
{
    (void)state;
    boot(25, 4);
    uint64_t after_call;
    toy_stub("linker", (const struct toy_line[]){
                           {"ff5308", "call [rbx+8]"}, {"c3", "ret", &after_call}, {0}});
    DRAW(after_call, toy.root);
    struct sf_thread thread = toy_thread_at(0x123450, 0);
    EXPECT_WALK(with(thread, SF_RBX, WORDS(0, 0x123450)), "native ? sp=0 by registers interrupted",
                "stub linker sp=1 by flow", "native start_thread sp=2 by flow", "root");
    EXPECT_WALK(with(thread, SF_RBX, WORDS(0x123450, 0)), "unknown_code");
    EXPECT_WALK(toy_thread_at(0x10000, 0), "unknown_code");
}

/* Bytes e8 00 00 ff d0 also read as a direct call. */
static void a_bad_call_may_end_like_a_longer_one(void **state)
{
    (void)state;
    boot(25, 4);
    uint64_t after_call;
    toy_stub("linker", (const struct toy_line[]){{"488b8300e80000", "mov rax, [rbx+0xe800]"},
                                                 {"ffd0", "call rax"},
                                                 {"c3", "ret", &after_call},
                                                 {0}});
    DRAW(after_call, toy.root);
    EXPECT_WALK(with(toy_thread_at(0x123450, 0), SF_RAX, 0x123450),
                "native ? sp=0 by registers interrupted", "stub linker sp=1 by flow",
                "native start_thread sp=2 by flow", "root");
}

/* The call also reads as a direct one, and enterSpecial's wrapper has an analysis of its own. */
static void beneath_verify_oop_its_arguments_are_still_pushed(void **state)
{
    (void)state;
    boot(25, 4);
    toy.vm.verify_oop_pops = true;
    uint64_t verify_oop, after_call;
    /* clang-format off */
    toy_stub("verify_oop", (const struct toy_line[]){{"c22000", "ret 0x20", &verify_oop}, {0}});
    toy_nmethod(toy_native_method(toy_class(SF_CONTINUATION_CLASS, 0), SF_CONTINUATION_ENTER), 0, 2, (const struct toy_line[]){
        {"55",             "push rbp"},
        {"415250564152",  "push r10, rax, rsi, r10"},
        {"488b0500e80000", "mov rax, [rip+0xe800]"},
        {"ffd0",           "call rax"},
        {"5d",             "pop rbp", &after_call},
        {"c3",             "ret"},
        {0}});
    /* clang-format on */
    DRAW(after_call, LINKS(5, SLOT(14), toy_pcs.call_stub), FIRST_ENTRY(14));
    EXPECT_WALK(toy_thread_at(verify_oop, 0),
                "stub verify_oop sp=0 by registers interrupted epilogue",
                "jni enterSpecial sp=1 by flow carrier", TO_ROOT(7, "flow", 16));
}

static void only_the_anchors_own_frame_spends_the_anchor(void **state)
{
    (void)state;
    boot(25, 4);
    const char *const *java = LINES("inlined inner@3 sp=4 by anchor", "c2 outer@7 sp=4 by anchor",
                                    TO_ROOT(8, "frame_size", 16));
    uint64_t in_stub;
    toy_stub("flush_icache_stub", (const struct toy_line[]){{"c3", "ret", &in_stub}, {0}});
    toy_anchor(toy.thread, SLOT(4), code.after_call, 0);
    DRAW(toy.no_rule, LINKS(4, 0, code.body /* no return address */),
         COMPILED(4, SLOT(14), toy_pcs.call_stub), FIRST_ENTRY(14));
    EXPECT_WALK(
        toy_thread_at(in_stub, 0), "stub flush_icache_stub sp=0 by registers interrupted epilogue",
        "native ? sp=1 by flow", "gap no_unwind_rule", java[0], java[1], java[2], java[3], "root");
    EXPECT_WALK(toy_thread_at(toy.framed, SLOT(4)), "native framed sp=0 by registers interrupted",
                "gap bad_return_address", java[0], java[1], java[2], java[3], "root");

    /* A leaf that has pushed nothing, as on AArch64, shares the anchor's sp. */
    struct sf_thread thread = with(toy_thread_at(toy.no_rule, 0), SF_RSP, SLOT(4));
    EXPECT_WALK(thread, "native ? sp=4 by registers interrupted", "gap no_unwind_rule", java[0],
                java[1], java[2], java[3], "root");
}

static void a_chain_must_be_readable_and_have_an_end(void **state)
{
    (void)state;
    boot(25, 4);
    DRAW(code.after_call, COMPILED(1, SLOT(11), toy_pcs.call_stub), FIRST_ENTRY(11));
    const char *const *frames = LINES("native leaf sp=0 by registers interrupted", "bad_metadata");
    uint64_t scopes =
        toy_get(code.blob, SF_NMETHOD_IMMUTABLE_DATA) + toy_get(code.blob, SF_NMETHOD_SCOPES);
    toy_write(scopes + 1, 1 + toy.vm.facts.excluded_bytes, 1); /* outer is its own sender */
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);
    toy_set(code.blob, SF_NMETHOD_IMMUTABLE_SIZE, toy_get(code.blob, SF_NMETHOD_SCOPES));
    toy_expect_walk(toy_thread_at(toy.leaf, 0), frames);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_may_leave_java_and_enter_it_again),
        cmocka_unit_test(the_entry_of_a_method_that_is_not_entrant_is_still_its_prologue),
        cmocka_unit_test(an_interrupted_method_takes_the_next_pc_desc),
        cmocka_unit_test(a_chain_that_ends_in_another_method_is_graals_or_is_damaged),
        cmocka_unit_test(a_calls_own_stub_has_no_frame),
        cmocka_unit_test(a_frame_in_a_handler_is_where_it_had_stopped),
        cmocka_unit_test(the_top_interpreted_frame_has_its_bcp_in_a_register),
        cmocka_unit_test(an_interpreted_frame_needs_a_bcp_in_its_method),
        cmocka_unit_test(jdk_8_may_have_a_bci_or_an_osr_nmethod_in_place_of_the_bcp),
        cmocka_unit_test(a_caller_is_after_a_call_and_further_down_an_aligned_stack),
        cmocka_unit_test(a_walk_that_fails_in_native_code_goes_on_at_the_anchor),
        cmocka_unit_test(an_entry_frame_has_the_anchor_of_the_java_frames_below_it),
        cmocka_unit_test(c1_is_at_the_throw_until_its_handler_runs),
        cmocka_unit_test(a_poll_handler_returns_to_the_poll_though_it_has_stepped_past_it),
        cmocka_unit_test(a_frame_that_is_being_deoptimised_is_in_the_vframe_array),
        cmocka_unit_test(a_call_through_a_bad_slot_has_a_caller),
        cmocka_unit_test(a_bad_call_may_end_like_a_longer_one),
        cmocka_unit_test(beneath_verify_oop_its_arguments_are_still_pushed),
        cmocka_unit_test(only_the_anchors_own_frame_spends_the_anchor),
        cmocka_unit_test(a_chain_must_be_readable_and_have_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
