/* C code with no unwind table, signal trampolines, and the short sequences that show them. */
#include "walker/core/tests/hex.h"
#include "walker/core/tests/toy_walk.h"
#include "walker/core/unwind/unwind.h"
#include "walker/core/walk/reference.h"
#include "walker/core/walk/walker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sf_walker *walker;

static void start(enum sf_arch arch)
{
    toy_start(arch, 25);
    sf_walker_destroy(walker);
    walker = sf_reference_create(&toy.target, &toy.vm, &(struct sf_error){0});
}

static int destroy_walker(void **unused)
{
    (void)unused;
    sf_walker_destroy(walker);
    return 0;
}

static uint64_t put_code(uint64_t pc, const char *hex)
{
    sf_bytes_from_hex(hex, (uint8_t *)(uintptr_t)pc);
    return pc;
}

static uint64_t code(const char *hex)
{
    return put_code(toy_new(strlen(hex)), hex);
}

#define X86_64_SIGRETURN                                                                           \
    "48c7c00f000000"                                                                               \
    "0f05" /* mov rax, 15; syscall */
#define AARCH64_SIGRETURN                                                                          \
    "681180d2"                                                                                     \
    "010000d4" /* mov x8, #139; svc #0 */

static void only_rt_sigreturn_ends_a_signal_handler(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    assert_true(sf_flow_returns_from_signal(&walker->flow, code(X86_64_SIGRETURN)));
    assert_false(
        sf_flow_returns_from_signal(&walker->flow, code("48c7c0100000000f05"))); /* ioctl */
    assert_false(
        sf_flow_returns_from_signal(&walker->flow, code("48c7c00f000000c3"))); /* return 15 */
    assert_false(
        sf_flow_returns_from_signal(&walker->flow, code("4883c00f0f05"))); /* add rax, 15 */
    assert_false(sf_flow_returns_from_signal(&walker->flow, 0));
}

static void an_aarch64_signal_frame_restores_the_link_register(void **state)
{
    (void)state;
    start(SF_ARCH_AARCH64);
    enum {
        X0 = (128 + 184) / 8, /* after the siginfo_t, in the ucontext_t */
        INTERRUPTED = 80,
    };
    DRAW([X0 + 29] = SLOT(INTERRUPTED), [X0 + 30] = toy.framed, [X0 + 31] = SLOT(INTERRUPTED),
         [X0 + 32] = toy.leaf, LINKS(INTERRUPTED, 0, toy.root));
    uint64_t trampoline = code(AARCH64_SIGRETURN);
    const char *const older[] = {"native leaf sp=80 by signal_context interrupted",
                                 "native framed sp=80 by cfi", "native start_thread sp=82 by cfi"};
    struct sf_thread thread = {.registers.pc = toy.leaf};
    sf_register_set(&thread.registers, SF_SP, SLOT(0));
    sf_register_set(&thread.registers, SF_X30, trampoline);
    EXPECT_WALK(thread, "native leaf sp=0 by registers interrupted", "native ? sp=0 by cfi",
                older[0], older[1], older[2], "root");
    for (thread.registers.pc = trampoline; thread.registers.pc <= trampoline + 4;
         thread.registers.pc += 4)
        EXPECT_WALK(thread, "native ? sp=0 by registers interrupted", older[0], older[1], older[2],
                    "root");

    /* Nothing returns to the system call itself. */
    thread.registers.pc = toy.leaf;
    sf_register_set(&thread.registers, SF_X30, trampoline + 4);
    EXPECT_WALK(thread, "native leaf sp=0 by registers interrupted", "bad_return_address");
}

static void a_call_may_have_any_of_its_lengths(void **state)
{
    (void)state;
    static const char *const calls[] = {
        "ffd0",             /* call rax */
        "ff5008",           /* call [rax+8] */
        "ff542408",         /* call [rsp+8] */
        "e800010000",       /* call near */
        "ff1500010000",     /* call [rip+0x100] */
        "ff942400010000",   /* call [rsp+0x100] */
        "41ff942400010000", /* call [r12+0x100] */
    };
    start(SF_ARCH_X86_64);
    for (size_t i = 0; i < SF_COUNT_OF(calls); i++) {
        uint64_t end = code(calls[i]) + strlen(calls[i]) / 2;
        assert_true(sf_flow_follows_call(&walker->flow, end));
        assert_false(sf_flow_follows_call(&walker->flow, end + 1));
    }
    assert_false(sf_flow_follows_call(&walker->flow, code("ffe0") + 2)); /* jmp rax */
}

/* From its start, or -1. */
static int64_t veneer_target(const char *hex)
{
    uint64_t pc = code(hex);
    uint64_t target = sf_flow_veneer_target(&walker->flow, pc);
    return target ? (int64_t)(target - pc) : -1;
}

#define NOP "1f2003d5"
#define B_PLUS_64 "10000014"

static void a_veneer_jumps_soon_and_leaves_the_frame_alone(void **state)
{
    (void)state;
    start(SF_ARCH_AARCH64);
    assert_int_equal(veneer_target(B_PLUS_64), 64);
    assert_int_equal(veneer_target("e00301aa" /* mov x0, x1 */ NOP B_PLUS_64), 72);
    assert_int_equal(veneer_target(NOP NOP NOP B_PLUS_64), -1);
    assert_int_equal(veneer_target("ff4300d1" /* sub sp, sp, #16 */ B_PLUS_64), -1);
    assert_int_equal(veneer_target("fd030091" /* mov x29, sp */ B_PLUS_64), -1);
    assert_int_equal(veneer_target("fe0301aa" /* mov x30, x1 */ B_PLUS_64), -1);
    assert_int_equal(veneer_target("10000094" /* bl */ B_PLUS_64), -1);
}

/* Puts the code where libjvm has no unwind rule. */
static uint64_t without_rule(const char *hex)
{
    return put_code(toy.no_rule - 8, hex);
}

static const struct sf_site *site_at(uint64_t pc, bool interrupted)
{
    enum sf_end failure;
    return sf_walker_site(walker, pc, interrupted, &failure);
}

static void expect_location(struct sf_location found, struct sf_location expected)
{
    assert_memory_equal(&found, &expected, sizeof found);
}

static void a_veneer_has_the_rule_of_the_place_it_jumps_to(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t veneer = without_rule("ebf6"); /* jmp framed */
    struct sf_row row = sf_module_row(&toy.libjvm, NULL, toy.framed);
    assert_memory_equal(&site_at(veneer, true)->rule, &row.rule, sizeof(struct sf_rule));
    assert_int_equal(site_at(veneer, true)->finds_caller_by, SF_FOUND_BY_CFI);
    assert_null(site_at(toy.libjvm.code_end, true));
    assert_int_equal(site_at(toy.libjvm.code_end, false)->rule.kind, SF_RULE_ROOT);
    assert_non_null(site_at(toy.libjvm.code_start, true));
}

static void c_code_gives_back_the_registers_that_it_has_saved(void **state)
{
    (void)state;
    enum {
        RBX = 1,
        R12,
        R13,
        R14,
        R15
    }; /* among the preserved ones */
    const struct sf_location same = {SF_LOCATION_SAME};
    static const struct sf_symbol function = {0x30, 0x10, "bare"};
    start(SF_ARCH_X86_64);
    /* push rbx; push r15; call rax; pop r15; pop rbx; ret */
    uint64_t entry = without_rule("534157ffd0415f5bc3");
    for (int has_way_out = 1; has_way_out >= 0; has_way_out--) {
        const struct sf_site *site = site_at(entry + 5, false);
        assert_int_equal(site->finds_caller_by, SF_FOUND_BY_FLOW);
        expect_location(site->rule.caller_sp, sf_in_register(SF_RSP, 24));
        expect_location(site->rule.preserved[RBX], sf_in_slot(SF_RSP, 8));
        expect_location(site->rule.preserved[R12], same);
        expect_location(site->rule.preserved[R15], sf_in_slot(SF_RSP, 0));
        assert_int_equal(site->rule.preserved[R15 + 1].kind, SF_LOCATION_UNKNOWN);

        /* If the call never returns, only a symbol says where to start. */
        put_code(entry + 5, "f4");
        toy.libjvm.function_count = 0;
        assert_int_equal(site_at(entry + 5, false)->rule.kind, SF_RULE_NONE);
        toy.libjvm.functions = &function;
        toy.libjvm.function_count = 1;
    }
}

static void an_indirect_jump_in_c_may_be_a_tail_call_or_a_switch(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t pc = without_rule("ffe0" /* jmp rax */ "c3" /* ret */);
    expect_location(site_at(pc, true)->rule.caller_sp, sf_in_register(SF_RSP, 8));
    without_rule("ffe0" /* jmp rax */ "5bc3" /* pop rbx; ret */);
    assert_int_equal(site_at(pc, true)->rule.kind, SF_RULE_NONE);
    without_rule("ffe0" /* jmp rax */ "555dc3" /* push rbp; pop rbp; ret: the next function */);
    assert_int_equal(site_at(pc, true)->rule.kind, SF_RULE_NONE);
}

/* A library's code may be far longer than one analysis can cover. */
static void the_span_of_an_analysis_lies_around_its_pc(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t pc = code("5dc3"); /* pop rbp; ret */
    static const uint64_t distances[] = {0, SF_MAX_FLOW_SPAN - 1, 2 * (uint64_t)SF_MAX_FLOW_SPAN,
                                         1 << 30};
    struct sf_flow_result result;
    for (size_t i = 0; i < SF_COUNT_OF(distances); i++) {
        struct sf_routine routine = {.code = {pc - distances[i], pc + distances[i] + 2}};
        assert_int_equal(sf_flow_ahead(&walker->flow, &routine, pc, &result), SF_FLOW_CERTAIN);
        expect_location(result.rule.caller_sp, sf_in_register(SF_RSP, 16));
        routine.code.end = pc + 1;
        assert_int_equal(sf_flow_ahead(&walker->flow, &routine, pc, &result), SF_FLOW_NONE);
        assert_int_equal(sf_flow_ahead(&walker->flow, &routine, pc + 1, &result), SF_FLOW_NONE);
    }
}

static void a_known_rule_is_carried_through_a_call_inside_the_routine(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t pc = code("e801000000" /* call part */ "c3" /* ret */ "90" /* part: nop */);
    struct sf_flow_result result;
    assert_true(sf_flow_behind_from(&walker->flow, &(struct sf_routine){.code = {pc, pc + 7}}, pc,
                                    sf_entry_rule(toy.vm.arch), pc + 6, &result));
    expect_location(result.rule.return_address, sf_in_slot(SF_RSP, 8));
}

/* JDK 8 has such exits, for a method handle's call only. */
static void another_path_to_a_return_is_preferred_to_one_that_takes_sp_from_fp(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t pc = code("7404" /* je out */ "488d65f8" /* lea rsp, [rbp-8] */ "c3" /* out: ret */);
    struct sf_flow_result result;
    assert_int_equal(
        sf_flow_ahead(&walker->flow, &(struct sf_routine){.code = {pc, pc + 7}}, pc, &result),
        SF_FLOW_CERTAIN);
    expect_location(result.rule.caller_sp, sf_in_register(SF_RSP, 8));
}

static void a_search_goes_on_at_the_first_byte_after_a_hole(void **state)
{
    (void)state;
    start(SF_ARCH_X86_64);
    uint64_t last_byte = put_code(toy_new(0) + TOY_SEGMENT - 1, "5d" /* pop rbp */);
    toy.hole = (struct sf_range){last_byte - 8, last_byte};
    assert_true(sf_flow_writes_fp(&walker->flow,
                                  &(struct sf_routine){.code = {last_byte - 8, last_byte + 1}}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_rt_sigreturn_ends_a_signal_handler),
        cmocka_unit_test(an_aarch64_signal_frame_restores_the_link_register),
        cmocka_unit_test(a_call_may_have_any_of_its_lengths),
        cmocka_unit_test(a_veneer_jumps_soon_and_leaves_the_frame_alone),
        cmocka_unit_test(a_veneer_has_the_rule_of_the_place_it_jumps_to),
        cmocka_unit_test(c_code_gives_back_the_registers_that_it_has_saved),
        cmocka_unit_test(an_indirect_jump_in_c_may_be_a_tail_call_or_a_switch),
        cmocka_unit_test(the_span_of_an_analysis_lies_around_its_pc),
        cmocka_unit_test(a_known_rule_is_carried_through_a_call_inside_the_routine),
        cmocka_unit_test(another_path_to_a_return_is_preferred_to_one_that_takes_sp_from_fp),
        cmocka_unit_test(a_search_goes_on_at_the_first_byte_after_a_hole),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_walker);
}
