/* The assertions that a debug build puts in x86-64 code. Each ends in MacroAssembler::stop(). */
#include "walker/core/tests/x86_64_listing.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LOST .has_no_rule = true

/* clang-format off */

static void a_method_that_is_not_entrant_takes_the_rule_of_the_branch(void **state)
{
    (void)state;
    check_method(32, (const struct sf_line[]){
        {"e9fb0f0000",   "jmp handle_wrong_method", UNCHECKED},
        {"0f8316000000", "jae halt",                BODY, SAVED(24)},
        {"4152",         "push r10",                UNCHECKED},
        {"740a",         "je ok",                   UNCHECKED},
        {"4883e4f0",     "and rsp, -16",            BODY, SAVED(32)},
        {"e8000f0000",   "call debug64",            BODY, SAVED(40)},
        {"f4",           "hlt",                     BODY, SAVED(40)},
        {"415a",         "ok: pop r10",             UNCHECKED},
        {"4883c410",     "add rsp, 16",             EPILOGUE, SAVED(24)},
        {"5d",           "pop rbp",                 EPILOGUE, SAVED(8)},
        {"c3",           "ret",                     EPILOGUE, NO_FRAME},
        {"4883e4f0",     "halt: and rsp, -16",      BODY, SAVED(24)},
        {"e8000f0000",   "call debug64",            BODY, SAVED(24)},
        {"f4",           "hlt",                     BODY, SAVED(24)},
        {0}});
}

/* C2 puts a Halt wherever its block falls. */
static void the_branch_before_it_may_lead_anywhere_in_the_method(void **state)
{
    (void)state;
    check_method(16, (const struct sf_line[]){
        {"e9fb0f0000",   "jmp handle_wrong_method", UNCHECKED},
        {"0f820d000000", "jb ok",                   BODY, SAVED(8)},
        {"4883e4f0",     "and rsp, -16",            BODY, SAVED(8)},
        {"e8000f0000",   "call debug64",            BODY, SAVED(8)},
        {"f4",           "hlt",                     BODY, SAVED(8)},
        {"4d01ea",       "add r10, r13",            UNCHECKED},
        {"5d",           "ok: pop rbp",             UNCHECKED},
        {"c3",           "ret",                     UNCHECKED},
        {0}});
}

/* As C2's fast unlock: a loop ends in one stop, and a jump leads to another. */
static void other_branches_may_lie_between_it_and_the_dead_end(void **state)
{
    (void)state;
    check_method(16, (const struct sf_line[]){
        {"e9fb0f0000",   "jmp handle_wrong_method", UNCHECKED},
        {"83e808",       "loop: sub eax, 8",        UNCHECKED},
        {"0f8210000000", "jb done",                 UNCHECKED},
        {"4d3b1c07",     "cmp r11, [r15 + rax]",    UNCHECKED},
        {"75f1",         "jne loop",                UNCHECKED},
        {"4883e4f0",     "and rsp, -16",            BODY, SAVED(8)},
        {"e8000f0000",   "call debug64",            BODY, SAVED(8)},
        {"f4",           "hlt",                     BODY, SAVED(8)},
        {"0f840d000000", "done: je ok",             UNCHECKED},
        {"eb01",         "jmp bad",                 BODY, SAVED(8)},
        {"f4",           "hlt",                     UNCHECKED},
        {"4883e4f0",     "bad: and rsp, -16",       BODY, SAVED(8)},
        {"e8000f0000",   "call debug64",            BODY, SAVED(8)},
        {"f4",           "hlt",                     BODY, SAVED(8)},
        {"5d",           "ok: pop rbp",             UNCHECKED},
        {"c3",           "ret",                     UNCHECKED},
        {0}});
}

static void without_a_declared_frame_rounding_sp_loses_the_caller(void **state)
{
    (void)state;
    check_stub(0, (const struct sf_line[]){
        {"740a",       "je ok",        BODY, NO_FRAME},
        {"4883e4f0",   "and rsp, -16", BODY, NO_FRAME},
        {"e8000f0000", "call debug64", LOST},
        {"f4",         "hlt",          LOST},
        {"c3",         "ok: ret",      UNCHECKED},
        {0}});
}

static void an_operand_may_read_as_a_branch(void **state)
{
    (void)state;
    check_stub(0, (const struct sf_line[]){
        {"5a",         "pop rdx",      UNCHECKED},
        {"7406",       "je ok",        UNCHECKED},
        {"e8e303dd17", "call debug64, or jrcxz ok", BODY, IS(SF_RSP, 0), IS(SF_RDX, 0), SAME},
        {"f4",         "hlt",          LOST},
        {"52",         "ok: push rdx", UNCHECKED},
        {"c3",         "ret",          UNCHECKED},
        {0}});
}

/* In bytes that are taken for code, the first path meets a return. */
static void an_operand_may_read_as_a_branch_with_a_prefix(void **state)
{
    (void)state;
    check_method(32, (const struct sf_line[]){
        {"e9fb0f0000", "jmp handle_wrong_method",       UNCHECKED},
        {"b8417403c3", "mov eax, n; or je halt, ret",   UNCHECKED},
        {"7406",       "je ok",                         BODY, SAVED(24)},
        {"e8000f0000", "halt: call debug64",            BODY, SAVED(24)},
        {"f4",         "hlt",                           BODY, SAVED(24)},
        {"4883c410",   "ok: add rsp, 16",               UNCHECKED},
        {"5d",         "pop rbp",                       UNCHECKED},
        {"c3",         "ret",                           UNCHECKED},
        {0}});
}

/* As MacroAssembler::verify_tlab(). */
static void a_second_stop_may_follow_the_first(void **state)
{
    (void)state;
    check_method(16, (const struct sf_line[]){
        {"e9fb0f0000", "jmp handle_wrong_method", UNCHECKED},
        {"730c",       "jae ok",                  UNCHECKED},
        {"e8000f0000", "call debug64",            BODY, SAVED(8)},
        {"f4",         "hlt",                     BODY, SAVED(8)},
        {"e8000f0000", "call debug64",            UNCHECKED},
        {"f4",         "hlt",                     UNCHECKED},
        {"5d",         "ok: pop rbp",             UNCHECKED},
        {"c3",         "ret",                     UNCHECKED},
        {0}});
}

static void verify_oop_pops_its_arguments_and_keeps_the_registers(void **state)
{
    (void)state;
    sf_check_listing(SF_ARCH_X86_64, (struct sf_routine){.verify_oop_pops = true}, (const struct sf_line[]){
        {"5a",             "pop rdx",           UNCHECKED},
        {"4152",           "push r10",          BODY, IS(SF_RSP, 0), IS(SF_RDX, 0), SAME},
        {"50",             "push rax",          BODY, IS(SF_RSP, 8), IS(SF_RDX, 0), SAME},
        {"56",             "push rsi",          UNCHECKED},
        {"4152",           "push r10",          UNCHECKED},
        {"488b0500100000", "mov rax, [entry]",  BODY, IS(SF_RSP, 32), IS(SF_RDX, 0), SAME},
        {"ffd0",           "call rax",          BODY, IS(SF_RSP, 32), IS(SF_RDX, 0), SAME},
        {"52",             "push rdx",          UNCHECKED},
        {"c3",             "ret",               UNCHECKED},
        {0}});
}

static void a_far_call_through_rax_is_not_one_of_verify_oop(void **state)
{
    (void)state;
    sf_check_listing(SF_ARCH_X86_64, (struct sf_routine){.verify_oop_pops = true}, (const struct sf_line[]){
        {"4883ec08",             "sub rsp, 8",         UNCHECKED},
        {"48b800100000007f0000", "movabs rax, the VM", BODY, IS(SF_RSP, 16), AT(SF_RSP, 8), SAME},
        {"ffd0",                 "call rax",           BODY, IS(SF_RSP, 16), AT(SF_RSP, 8), SAME},
        {"4883c408",             "add rsp, 8",         UNCHECKED},
        {"c3",                   "ret",                UNCHECKED},
        {0}});
}

/* Arguments lie between the return address and the caller's sp. */
static void an_interpreter_entry_loses_its_return_address_too(void **state)
{
    (void)state;
    sf_check_listing_behind(SF_ARCH_X86_64, SF_ENTRY_INTERPRETED_CALL, (const struct sf_line[]){
        {"4883e4f0",   "and rsp, -16", PROLOGUE, IS(SF_R13, 0), AT(SF_RSP, 0), SAME, IS(SF_RBX, 0)},
        {"e8000f0000", "call debug64", LOST},
        {"f4",         "hlt",          LOST},
        {0}});
}

/* As Runtime1's handle_exception. Until the handler is stored, the throwing pc holds. */
static void a_stop_is_no_call_of_the_vm(void **state)
{
    (void)state;
    check_stub(16, (const struct sf_line[]){
        {"55",             "push rbp",              UNCHECKED},
        {"4889e5",         "mov rbp, rsp",          UNCHECKED},
        {"48895508",       "mov [rbp + 8], rdx",    UNCHECKED},
        {"4989a7f0020000", "mov [r15 + 0x2f0], rsp", UNCHECKED},
        {"e8000f0000",     "call the VM",           UNCHECKED},
        {"48894508",       "mov [rbp + 8], rax",    BODY, FP_FRAME},
        {"7406",           "je ok",                 UNCHECKED},
        {"e8000f0000",     "call debug64",          BODY, FP_FRAME},
        {"f4",             "hlt",                   BODY, FP_FRAME},
        {"c9",             "ok: leave",             UNCHECKED},
        {"c3",             "ret",                   UNCHECKED},
        {0}});
}

/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_that_is_not_entrant_takes_the_rule_of_the_branch),
        cmocka_unit_test(the_branch_before_it_may_lead_anywhere_in_the_method),
        cmocka_unit_test(other_branches_may_lie_between_it_and_the_dead_end),
        cmocka_unit_test(without_a_declared_frame_rounding_sp_loses_the_caller),
        cmocka_unit_test(an_operand_may_read_as_a_branch),
        cmocka_unit_test(an_operand_may_read_as_a_branch_with_a_prefix),
        cmocka_unit_test(a_second_stop_may_follow_the_first),
        cmocka_unit_test(verify_oop_pops_its_arguments_and_keeps_the_registers),
        cmocka_unit_test(a_far_call_through_rax_is_not_one_of_verify_oop),
        cmocka_unit_test(an_interpreter_entry_loses_its_return_address_too),
        cmocka_unit_test(a_stop_is_no_call_of_the_vm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
