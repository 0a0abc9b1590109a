/* Code that hardly ever runs: exceptions in stubs, failed checks, a debugger's requests. */
#include "walker/core/tests/listing.h"
#include "walker/core/tests/toy_walk.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), AT(SF_RSP, (depth)-8)
#define UNSAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), SAME
#define FP_FRAME(fp) IS(fp, 16), AT(fp, 8), AT(fp, 0)
#define TO_ROOT(sp, found_by, root_sp)                                                             \
    "stub call_stub sp=" #sp " by " found_by, "native start_thread sp=" #root_sp " by flow", "root"

static void check(enum sf_arch arch, bool is_compiled_java, int32_t frame_size,
                  const struct sf_line *lines)
{
    sf_check_listing(
        arch,
        (struct sf_routine){.frame_size = frame_size,
                            .is_compiled_java = is_compiled_java,
                            .anchor_offset = 0x2f0,
                            .thread_register = arch == SF_ARCH_X86_64 ? (int)SF_R15 : SF_X28},
        lines);
}

static void a_stub_that_is_not_yet_bound_jumps_to_itself(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t jump;
    /* clang-format off */
    toy_blob("InlineCacheBuffer", 0, (const struct toy_line[]){
        {"48bb0000000000000000", "movabs rbx, 0"},
        {"e9fbffffff",           "here: jmp here", &jump},
        {0}});
    /* clang-format on */
    DRAW(toy_pcs.call_stub, FIRST_ENTRY(7));
    EXPECT_WALK(toy_thread_at(jump, SLOT(7)),
                "stub InlineCacheBuffer sp=0 by registers interrupted epilogue",
                TO_ROOT(1, "flow", 9));
}

/* No path from the entry leads here, as after a switch or in a method that is not entrant. */
static void a_trap_after_a_call_has_the_frame_of_that_call(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"e9fbff0000", "jmp handle_wrong_method", UNCHECKED},
        {"e8f6ff0000", "call uncommon_trap",      BODY, SAVED(0x28)},
        {"e8f1ff0000", "call breakpoint",         BODY, SAVED(0x28), .has_pc_desc = true},
        {"f4",         "hlt",                     BODY, SAVED(0x28)},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, true, 0x30, lines);
}

/* C1 leaves for monitorexit with a return address of its own. The poll's stub follows a call. */
static void on_aarch64_a_jump_is_a_call_if_lr_was_set_for_it(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"ff8300d1", "sub sp, sp, #32",         UNCHECKED},
        {"fd7b01a9", "stp x29, x30, [sp, #16]", UNCHECKED},
        {"fb3f0094", "bl throw_exception",      UNCHECKED},
        {"08000010", "adr x8, poll",            EPILOGUE, IS(SF_SP, 0), IS(SF_X30, 0), SAME},
        {"f93f0014", "b poll_handler",          EPILOGUE, IS(SF_SP, 0), IS(SF_X30, 0), SAME},
        {"e00300f9", "str x0, [sp]",            BODY, IS(SF_SP, 32), AT(SF_SP, 24), AT(SF_SP, 16)},
        {"1e000010", "adr x30, continuation",   BODY, IS(SF_SP, 32), AT(SF_SP, 24), AT(SF_SP, 16)},
        {"f63f0014", "b monitorexit",           BODY, IS(SF_SP, 32), AT(SF_SP, 24), AT(SF_SP, 16)},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_AARCH64, true, 32, lines);
}

static void c1s_exception_handler_goes_on_to_a_check_that_it_never_returns(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t method = toy_method(toy.klass, "thrower");
    uint64_t after_call;
    uint64_t handler;
    uint64_t end;
    /* clang-format off */
    uint64_t blob = toy_nmethod(method, 1, 4, (const struct toy_line[]){
        {"ffd0",                 "call rax"},
        {"f4",                   "hlt", &after_call},
        {"e800000100",           "call handle_exception_from_callee", &handler},
        {"4881ec80000000",       "sub rsp, 0x80"},
        {"48bf0100000000010000", "movabs rdi, message"},
        {"48be0100000000010000", "movabs rsi, pc"},
        {"4883e4f0",             "and rsp, -16"},
        {"e800000100",           "call debug64"},
        {"f4",                   "hlt", &end},
        {0}});
    /* clang-format on */
    toy_set(blob, SF_NMETHOD_STUBS, handler - blob);
    toy_set(blob, SF_NMETHOD_EXCEPTION_HANDLER, handler - blob);
    toy_pc_desc(blob, after_call, CHAIN({method, 3}));
    DRAW(COMPILED(16, SLOT(26), toy_pcs.call_stub), FIRST_ENTRY(26));
    struct sf_thread thread = toy_thread_at(end, 0);
    sf_register_set(&thread.registers, SF_RDX, after_call);
    EXPECT_WALK(thread, "c1 thrower@3 sp=0 by registers interrupted", TO_ROOT(20, "flow", 28));
}

static void graals_handlers_do_not_run_on_into_a_static_call_stub(void **state)
{
    (void)state;
    toy_boot(17);
    uint64_t method = toy_method(toy.klass, "caller");
    uint64_t after_call;
    uint64_t handler;
    uint64_t stub;
    /* clang-format off */
    uint64_t blob = toy_nmethod(method, 4, 4, (const struct toy_line[]){
        {"e900000100", "jmp handle_wrong_method"},
        {"e800000100", "call uncommon_trap"},
        {"90",         "nop", &after_call},
        {"e800000100", "call deoptimization_blob", &handler},
        {"90",         "nop"},
        {"e900000100", "jmp c2i", &stub},
        {0}});
    /* clang-format on */
    toy_set(blob, SF_NMETHOD_STUBS, stub - blob);
    toy_set(blob, SF_NMETHOD_DEOPT_HANDLER, handler);
    toy_pc_desc(blob, after_call, CHAIN({method, 3}));
    DRAW(toy_pcs.call_stub, FIRST_ENTRY(7));
    EXPECT_WALK(toy_thread_at(stub, SLOT(7)),
                "stub static call stub sp=0 by registers interrupted epilogue",
                TO_ROOT(1, "flow", 9));
    DRAW(COMPILED(0, SLOT(10), toy_pcs.call_stub), FIRST_ENTRY(10));
    EXPECT_WALK(toy_thread_at(after_call, 0), "c2 caller sp=0 by registers approximate interrupted",
                TO_ROOT(4, "flow", 12));
}

/* The word that it pushed first only keeps a place. */
static void a_poll_handler_forwards_an_exception_from_the_poll(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"53",             "push rbx",               UNCHECKED},
        {"55",             "push rbp",               UNCHECKED},
        {"4889e5",         "mov rbp, rsp",           UNCHECKED},
        {"53",             "push rbx",               UNCHECKED},
        {"50",             "push rax",               UNCHECKED},
        {"4989a7f0020000", "mov [r15+0x2f0], rsp",   UNCHECKED},
        {"498b9f58030000", "mov rbx, [r15+0x358]",   UNCHECKED},
        {"48895d08",       "mov [rbp+8], rbx",       UNCHECKED},
        {"e8e0ff0000",     "call handle_poll",       UNCHECKED},
        {"58",             "pop rax",                BODY, FP_FRAME(SF_RBP)},
        {"5b",             "pop rbx",                BODY, FP_FRAME(SF_RBP)},
        {"5d",             "pop rbp",                BODY, FP_FRAME(SF_RBP)},
        {"e9d0ff0000",     "jmp forward_exception",  EPILOGUE, UNSAVED(0)},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, false, 0x20, lines);
}

static void a_stub_keeps_the_throwing_pc_until_it_stores_the_handlers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"7405",       "je found",                 BODY, FP_FRAME(SF_RBP)},
        {"e9f9ff0000", "jmp forward_exception",    UNCHECKED},
        {"48894508",   "found: mov [rbp+8], rax",  BODY, FP_FRAME(SF_RBP)},
        {"c9",         "leave",                    EPILOGUE, FP_FRAME(SF_RBP)},
        {"c3",         "ret",                      EPILOGUE, UNSAVED(0)},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, false, 16, lines);
}

static void graals_stubs_save_fp_among_the_other_registers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"4883ec28",       "sub rsp, 0x28",        PROLOGUE, UNSAVED(0)},
        {"48896c2408",     "mov [rsp+8], rbp",     BODY, UNSAVED(0x28)},
        {"4989a7f0020000", "mov [r15+0x2f0], rsp", BODY, IS(SF_RSP, 0x30), AT(SF_RSP, 0x28), AT(SF_RSP, 8)},
        {"e8e0ff0000",     "call monitorexit",     UNCHECKED},
        {"488b6c2408",     "mov rbp, [rsp+8]",     UNCHECKED},
        {"4883c428",       "add rsp, 0x28",        UNCHECKED},
        {"c3",             "ret",                  UNCHECKED},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_X86_64, false, 0x30, lines);
}

static void a_barriers_frame_in_a_native_wrapper_is_not_the_wrappers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct sf_line lines[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", BODY, FP_FRAME(SF_X29)},
        {"fd030091", "mov x29, sp",               UNCHECKED},
        {"c0033fd6", "blr x30",                   UNCHECKED},
        {"bf030091", "mov sp, x29",               UNCHECKED},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   UNCHECKED},
        {"bf030091", "mov sp, x29",               EPILOGUE, FP_FRAME(SF_X29)},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   UNCHECKED},
        {"c0035fd6", "ret",                       UNCHECKED},
        {0},
    };
    /* clang-format on */
    check(SF_ARCH_AARCH64, false, 64, lines);
}

static void a_stubs_trap_may_come_before_its_entry(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t trap;
    toy.vm.code_entry_alignment = 4;
    /* clang-format off */
    toy_stub("montgomeryMultiply", (const struct toy_line[]){
        {"f4",     "too_large: hlt", &trap},
        {"0f1f00", "nop"},
        {"55",     "push rbp"},
        {"4889e5", "mov rbp, rsp"},
        {"77f6",   "ja too_large"},
        {"c9",     "leave"},
        {"c3",     "ret"},
        {0}});
    /* clang-format on */
    DRAW(LINKS(0, SLOT(8), toy_pcs.call_stub), FIRST_ENTRY(8));
    EXPECT_WALK(toy_thread_at(trap, SLOT(0)),
                "stub montgomeryMultiply sp=0 by registers interrupted", TO_ROOT(2, "flow", 10));
}

static void an_exception_that_leaves_an_upcall_is_handled_in_its_frame(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t entry;
    uint64_t after_call;
    /* clang-format off */
    toy_stub("upcall_stub_exception_handler", (const struct toy_line[]){
        {"4883e4f0", "and rsp, -16", &entry},
        {"ffd0",     "call rax"},
        {"f4",       "hlt", &after_call},
        {0}});
    /* clang-format on */
    DRAW(after_call, LINKS(9, 0, toy.root));
    EXPECT_WALK(toy_thread_at(entry, SLOT(9)),
                "stub upcall_stub_exception_handler sp=0 by registers interrupted",
                "native start_thread sp=11 by flow", "root");
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(9)), "native leaf sp=0 by registers interrupted",
                "stub upcall_stub_exception_handler sp=1 by cfi",
                "native start_thread sp=11 by flow", "root");

    /* A failed assertion in its neighbour never returns either. */
    /* clang-format off */
    toy_stub("upcall_stub_load_target", (const struct toy_line[]){
        {"7403", "je ok"},
        {"ffd0", "call debug64", &entry},
        {"f4",   "hlt"},
        {"c3",   "ok: ret"},
        {0}});
    /* clang-format on */
    DRAW(toy.root);
    EXPECT_WALK(toy_thread_at(entry, SLOT(9)),
                "stub upcall_stub_load_target sp=0 by registers interrupted",
                "native start_thread sp=1 by flow", "root");
}

static void the_interpreter_may_go_on_in_its_callers_frame(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t caller = toy_method(toy.klass, "caller");
    uint64_t pcs[2];
    /* clang-format off */
    toy_codelet("method entry point (kind = abstract)", -1, (const struct toy_line[]){
        {"488b65b8", "mov rsp, [rbp-0x48]"},
        {"4c8b6dc0", "mov r13, [rbp-0x40]"},
        {"ffd0",     "call throw_AbstractMethodError", &pcs[0]},
        {"f4",       "hlt"},
        {0}});
    toy_codelet("exception handling", -1, (const struct toy_line[]){
        {"488b5df8", "mov rbx, [rbp-8]"},
        {"c9",       "leave"},
        {"5a",       "pop rdx"},
        {"4889dc",   "mov rsp, rbx"},
        {"488b55f0", "mov rdx, [rbp-0x10]"},
        {"ffd0",     "call popframe_move_outgoing_args"},
        {"488b5de8", "mov rbx, [rbp-0x18]"},
        {"41ff24da", "jmp [r10+rbx*8]", &pcs[1]},
        {0}});
    /* clang-format on */
    DRAW(INTERPRETED(9, caller, 5, SLOT(11), SLOT(17), toy_pcs.call_stub), FIRST_ENTRY(17));
    for (size_t i = 0; i < SF_COUNT_OF(pcs); i++)
        EXPECT_WALK(toy_thread_at(pcs[i], SLOT(9)),
                    "interpreted caller@5 sp=0 by registers interrupted",
                    TO_ROOT(11, "interpreter_link", 19));
}

static void a_barrier_may_build_a_frame_inside_an_interpreted_one(void **state)
{
    (void)state;
    toy_boot(25);
    uint64_t method = toy_method(toy.klass, "loader");
    uint64_t inside;
    /* clang-format off */
    toy_codelet("aaload", 50, (const struct toy_line[]){
        {"55",       "push rbp"},
        {"4889e5",   "mov rbp, rsp"},
        {"ffd0",     "call barrier"},
        {"c9",       "leave", &inside},
        {"41ff24da", "jmp [r10+rbx*8]"},
        {0}});
    /* clang-format on */
    DRAW(inside, SLOT(12), INTERPRETED(12, method, 5, SLOT(14), SLOT(20), toy_pcs.call_stub),
         FIRST_ENTRY(20));
    EXPECT_WALK(toy_thread_at(toy.leaf, SLOT(1)), "native leaf sp=0 by registers interrupted",
                "interpreted loader@5 sp=1 by cfi", TO_ROOT(14, "flow", 22));
}

static void an_abstract_methods_trampoline_goes_to_a_runtime_stub(void **state)
{
    (void)state;
    toy_boot(11);
    uint64_t entry;
    toy_blob("wrong_method_abstract_stub", 4,
             (const struct toy_line[]){{"f4", "hlt", &entry}, {0}});
    uint64_t trampoline = toy_new(32);
    toy_write(trampoline, 0xba49, 2); /* movabs r10, entry */
    toy_write(trampoline + 2, entry, SF_WORD_SIZE);
    toy_write(trampoline + 10, 0xe2ff41, 3); /* jmp r10 */
    DRAW(toy_pcs.call_stub, FIRST_ENTRY(7));
    EXPECT_WALK(toy_thread_at(trampoline, SLOT(7)),
                "stub CDS entry trampoline sp=0 by registers interrupted", TO_ROOT(1, "flow", 9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stub_that_is_not_yet_bound_jumps_to_itself),
        cmocka_unit_test(a_trap_after_a_call_has_the_frame_of_that_call),
        cmocka_unit_test(on_aarch64_a_jump_is_a_call_if_lr_was_set_for_it),
        cmocka_unit_test(c1s_exception_handler_goes_on_to_a_check_that_it_never_returns),
        cmocka_unit_test(graals_handlers_do_not_run_on_into_a_static_call_stub),
        cmocka_unit_test(a_poll_handler_forwards_an_exception_from_the_poll),
        cmocka_unit_test(a_stub_keeps_the_throwing_pc_until_it_stores_the_handlers),
        cmocka_unit_test(graals_stubs_save_fp_among_the_other_registers),
        cmocka_unit_test(a_barriers_frame_in_a_native_wrapper_is_not_the_wrappers),
        cmocka_unit_test(a_stubs_trap_may_come_before_its_entry),
        cmocka_unit_test(an_exception_that_leaves_an_upcall_is_handled_in_its_frame),
        cmocka_unit_test(the_interpreter_may_go_on_in_its_callers_frame),
        cmocka_unit_test(a_barrier_may_build_a_frame_inside_an_interpreted_one),
        cmocka_unit_test(an_abstract_methods_trampoline_goes_to_a_runtime_stub),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
