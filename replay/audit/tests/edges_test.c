/* Code with the rules that a walker might give, right or wrong, and what the audit must find. */
#include "replay/audit/edges.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define START UINT64_C(0x7f0000100000)
#define ELSEWHERE (START + 0x10000) /* from here on, frameless stubs */
#define MAX_LINES 24

struct line {
    const char *bytes; /* in hex; NULL ends the listing */
    const char *text;
    struct sf_location sp, return_address, fp; /* the caller's; no rule if they are left out */
    unsigned findings;                         /* a bit for each type that is found here */
    bool has_pc_desc;
};

/* clang-format off */
#define AT(base, offset) {SF_LOCATION_SLOT, base, 0, offset}
#define IS(base, offset) {SF_LOCATION_REGISTER, base, 0, offset}
/* clang-format on */
#define SAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), AT(SF_RSP, (depth)-8)
#define UNSAVED(depth) IS(SF_RSP, (depth) + 8), AT(SF_RSP, depth), IS(SF_RBP, 0)
#define NO_FRAME UNSAVED(0)
#define FP_FRAME IS(SF_RBP, 16), AT(SF_RBP, 8), AT(SF_RBP, 0)
#define FOUND(type) .findings = 1U << (type)
#define WRONG FOUND(SF_INCONSISTENT)

static struct {
    enum sf_arch arch;
    enum sf_code_kind kind;
    const struct line *lines;
    uint64_t pcs[MAX_LINES + 1];
    size_t count;
} listing;

static struct sf_pc_claim claim(void *context, uint64_t pc, bool interrupted)
{
    (void)context;
    (void)interrupted;
    static const struct line stub = {.sp = NO_FRAME};
    const struct line *line = pc >= ELSEWHERE ? &stub : &listing.lines[listing.count];
    for (size_t i = 0; i < listing.count; i++)
        if (listing.pcs[i] == pc)
            line = &listing.lines[i];
    return (struct sf_pc_claim){.has_rule = line->sp.kind != SF_LOCATION_UNKNOWN,
                                .is_stub = listing.kind == SF_CODE_STUB,
                                .links = {line->sp, line->return_address, line->fp}};
}

static bool is_code(void *context, uint64_t address)
{
    (void)context;
    return address >= START && address < ELSEWHERE + 0x100;
}

static void audit(struct sf_code_region *region, struct sf_audit_findings *findings)
{
    struct sf_unexported facts;
    sf_unexported_init(&facts, listing.arch, 25);
    const struct sf_auditee auditee = {
        sf_arch_info(listing.arch), &facts, 0x2f0, claim, is_code, is_code};
    region->kind = listing.kind;
    region->code = (struct sf_range){START, START + region->bytes.count};
    region->old_bytes = region->code.end;
    assert_true(sf_array_push(&region->entries, (struct sf_entry){START, SF_ENTERED_BY_CALL}));
    assert_true(sf_audit_region(&auditee, region, findings));
    free(region->bytes.items);
    free(region->entries.items);
    free(region->pc_descs.items);
}

static struct sf_counts check(enum sf_arch arch, enum sf_code_kind kind, int32_t frame_size,
                              const struct line *lines)
{
    struct sf_code_region region = {.frame_size = frame_size};
    struct sf_audit_findings findings = {0};
    listing.arch = arch;
    listing.kind = kind;
    listing.lines = lines;
    for (listing.count = 0; lines->bytes; lines++) {
        listing.pcs[listing.count++] = START + region.bytes.count;
        if (lines->has_pc_desc)
            assert_true(sf_array_push(&region.pc_descs, START + region.bytes.count));
        for (const char *hex = lines->bytes; *hex; hex += 2)
            assert_true(sf_array_push(&region.bytes,
                                      (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16)));
    }
    audit(&region, &findings);
    for (size_t i = 0; i < listing.count; i++) {
        unsigned found = 0;
        for (size_t j = 0; j < findings.list.count; j++)
            if (findings.list.items[j].pc == listing.pcs[i])
                found |= 1U << findings.list.items[j].type;
        if (found != listing.lines[i].findings)
            fail_msg("at line %zu, `%s`, the findings are %#x", i, listing.lines[i].text, found);
    }
    free(findings.list.items);
    return sf_audit_findings_total(&findings);
}

#define X86_64(kind, frame_size, ...)                                                              \
    check(SF_ARCH_X86_64, kind, frame_size, (const struct line[]){__VA_ARGS__, {0}})

/* clang-format off */

static void right_rules_pass_and_every_edge_is_counted(void **state)
{
    (void)state;
    struct sf_counts counts = X86_64(SF_CODE_C2, 0x20,
        {"55",         "push rbp",      NO_FRAME},
        {"4883ec10",   "sub rsp, 0x10", SAVED(8)},
        {"7405",       "je done",       SAVED(0x18)},
        {"e8f4ff0000", "call stub",     SAVED(0x18)},
        {"4883c410",   "done: add rsp, 0x10", SAVED(0x18), .has_pc_desc = true},
        {"5d",         "pop rbp",       SAVED(8)},
        {"c3",         "ret",           NO_FRAME},
        {"f4f40000",   "padding"});
    assert_int_equal(counts.instructions, 7);
    assert_int_equal(counts.filler, 4);
    /* The entry, the frame size and the return. */
    assert_int_equal(counts.declarations, 3);
    /* Those; six to the next instruction; the branch; the callee's entry, and its return. */
    assert_int_equal(counts.edges, 3 + 6 + 1 + 2);
    assert_true(sf_counts_pass(&counts));
}

/* An adapter from an AOT cache was once analysed as a stub that ends in a tail call. */
static void a_rule_may_not_change_along_a_branch(void **state)
{
    (void)state;
    struct sf_counts counts = X86_64(SF_CODE_STUB, 0,
        {"48837b4800", "cmp [rbx+0x48], 0", NO_FRAME},
        {"7502",       "jne c2i",           NO_FRAME, WRONG},
        {"ffe1",       "jmp rcx",           NO_FRAME, FOUND(SF_UNCHECKED_COMPUTED)},
        {"58",         "c2i: pop rax",      IS(SF_RSP, -8), AT(SF_RSP, 0), IS(SF_RBP, 0)},
        {"4883ec10",   "sub rsp, 0x10",     IS(SF_RSP, -16), IS(SF_RAX, 0), IS(SF_RBP, 0)},
        {"50",         "push rax",          IS(SF_RSP, 0), IS(SF_RAX, 0), IS(SF_RBP, 0)},
        {"ffe1",       "jmp rcx",           NO_FRAME, FOUND(SF_UNCHECKED_COMPUTED)});
    assert_false(sf_counts_pass(&counts));
}

static void rules_that_agree_with_each_other_must_agree_with_hotspot(void **state)
{
    (void)state;
    X86_64(SF_CODE_C2, 0, {"ebfe", "here: jmp here", UNSAVED(8), WRONG});
    X86_64(SF_CODE_C2, 0x30,
        {"55",   "push rbp", NO_FRAME},
        {"ffd0", "call rax", SAVED(8), WRONG},
        {"f4",   "hlt",      SAVED(8), .has_pc_desc = true});
    X86_64(SF_CODE_STUB, 0x30,
        {"55",             "push rbp",             NO_FRAME},
        {"4989a7f0020000", "mov [r15+0x2f0], rsp", SAVED(8), WRONG},
        {"c3",             "ret",                  SAVED(8), WRONG});
    X86_64(SF_CODE_C2, 0,
        {"55",         "push rbp", NO_FRAME},
        {"e9faff0000", "jmp stub", SAVED(8), WRONG});
}

static void a_place_that_has_been_overwritten_holds_nothing(void **state)
{
    (void)state;
    X86_64(SF_CODE_C2, 0,
        {"8bee", "mov ebp, esi", NO_FRAME, WRONG},
        {"c3",   "ret",          NO_FRAME});
    X86_64(SF_CODE_ADAPTER, 0,
        {"488b0424",   "mov rax, [rsp]",    NO_FRAME},
        {"c5fa110424", "vmovss [rsp], xmm0", NO_FRAME, WRONG},
        {"f4",         "hlt",               NO_FRAME});
    X86_64(SF_CODE_C2, 0,
        {"5a",   "pop rdx",  NO_FRAME},
        {"ffd0", "call rax", IS(SF_RSP, 0), IS(SF_RDX, 0), IS(SF_RBP, 0), WRONG},
        {"f4",   "hlt",      IS(SF_RSP, 0), IS(SF_RDX, 0), IS(SF_RBP, 0)});
}

static void a_rule_may_change_its_base_only_if_every_path_has_set_that(void **state)
{
    (void)state;
    X86_64(SF_CODE_C2, 0,
        {"55",     "push rbp",     NO_FRAME},
        {"4889e5", "mov rbp, rsp", SAVED(8)},
        {"7402",   "je on",        SAVED(8)},
        {"ffc0",   "inc eax",      SAVED(8)},
        {"ffc0",   "on: inc eax",  SAVED(8)},
        {"c9",     "leave",        FP_FRAME},
        {"c3",     "ret",          NO_FRAME});
    X86_64(SF_CODE_C2, 0,
        {"55",     "push rbp",      NO_FRAME},
        {"4889e5", "mov rbp, rsp",  SAVED(8)},
        {"ffc0",   "loop: inc eax", SAVED(8), WRONG},
        {"7404",   "je done",       FP_FRAME, WRONG},
        {"ffc5",   "inc ebp",       SAVED(8)},
        {"ebf8",   "jmp loop",      SAVED(8)},
        {"f4",     "done: hlt",     FP_FRAME});
}

static void only_a_foreign_value_in_sp_is_a_switch_of_stacks(void **state)
{
    (void)state;
    X86_64(SF_CODE_STUB, 0,
        {"498b6710", "mov rsp, [r15+0x10]", NO_FRAME, FOUND(SF_UNCHECKED_SWITCH)},
        {"4829c4",   "sub rsp, rax",        NO_FRAME, WRONG},
        {"4883e4f0", "and rsp, -16",        NO_FRAME, WRONG},
        {"4889e3",   "mov rbx, rsp",        NO_FRAME},
        {"488d6308", "lea rsp, [rbx+8]",    NO_FRAME, WRONG},
        {"c3",       "ret",                 NO_FRAME});
}

static void a_stub_must_store_the_return_address_that_a_rule_foresees(void **state)
{
    (void)state;
    X86_64(SF_CODE_STUB, 0,
        {"ffd0",     "call rax",       NO_FRAME, .findings = 1U << SF_INCONSISTENT | 1U << SF_UNCHECKED_NEW_RETURN},
        {"7405",     "je out",         IS(SF_RSP, 8), IS(SF_RAX, 0), IS(SF_RBP, 0), WRONG},
        {"48890424", "mov [rsp], rax", IS(SF_RSP, 8), IS(SF_RAX, 0), IS(SF_RBP, 0)},
        {"c3",       "ret",            NO_FRAME},
        {"48891c24", "out: mov [rsp], rbx", NO_FRAME, FOUND(SF_UNCHECKED_NEW_RETURN)},
        {"c3",       "ret",            NO_FRAME});
}

static void missing_rules_and_bytes_that_are_no_code_are_reported(void **state)
{
    (void)state;
    struct sf_counts counts = X86_64(SF_CODE_C2, 0,
        {"7408",     "je apx",   NO_FRAME, FOUND(SF_UNCHECKED_NO_RULE)},
        {"ffc0",     "inc eax",  .findings = 1U << SF_NO_RULE | 1U << SF_UNCHECKED_NO_RULE},
        {"ebfc",     "jmp back", FOUND(SF_UNCHECKED_NO_RULE)},
        {"06070e16", "a table",  FOUND(SF_UNREACHED)},
        {"d51050",   "apx: push r16", NO_FRAME, FOUND(SF_UNDECODED)});
    assert_int_equal(counts.of[SF_NO_RULE], 2);
    assert_int_equal(counts.of[SF_UNREACHED], 4);
    assert_int_equal(counts.of[SF_UNDECODED], 3);
}

#define STOP FOUND(SF_UNCHECKED_STOP)
#define MISSING .findings = (1U << SF_NO_RULE | 1U << SF_UNCHECKED_NO_RULE)

static void a_stop_needs_no_rule_once_it_has_lost_its_caller(void **state)
{
    (void)state;
    X86_64(SF_CODE_STUB, 0,
        {"4883e4f0", "and rsp, -16", NO_FRAME, STOP},
        {"ffd0",     "call rax",     STOP},
        {"f4",       "hlt"});
    X86_64(SF_CODE_STUB, 0,
        {"5a",   "pop rdx",  NO_FRAME},
        {"ffd0", "call rax", IS(SF_RSP, 0), IS(SF_RDX, 0), IS(SF_RBP, 0), STOP},
        {"f4",   "hlt"});
    /* A declared frame is aligned, and code that goes on must have kept its caller. */
    X86_64(SF_CODE_C2, 16,
        {"4883e4f0", "and rsp, -16", NO_FRAME, FOUND(SF_UNCHECKED_NO_RULE)},
        {"ffd0",     "call rax",     MISSING},
        {"f4",       "hlt"});
    X86_64(SF_CODE_STUB, 0,
        {"4883e4f0", "and rsp, -16", NO_FRAME, FOUND(SF_UNCHECKED_NO_RULE)},
        {"ffd0",     "call rax",     MISSING},
        {"c3",       "ret",          FOUND(SF_UNCHECKED_NO_RULE)});
}

static void rounding_sp_in_a_declared_frame_is_followed(void **state)
{
    (void)state;
    X86_64(SF_CODE_C2, 16,
        {"4883e4f0", "and rsp, -16", NO_FRAME},
        {"f4",       "hlt",          UNSAVED(8)});
    X86_64(SF_CODE_C2, 16,
        {"4883e4f0", "and rsp, -16", NO_FRAME, WRONG},
        {"f4",       "hlt",          NO_FRAME});
}

static void code_that_only_a_table_leads_to_is_audited(void **state)
{
    (void)state;
    X86_64(SF_CODE_C2, 0,
        {"ffe0", "jmp rax", NO_FRAME, FOUND(SF_UNCHECKED_COMPUTED)},
        {"6690", "nop"},
        {"50",   "push rax", NO_FRAME, WRONG},
        {"c3",   "ret",      NO_FRAME});
}

#define IN_FRAME(size) IS(SF_SP, size), AT(SF_SP, (size)-8), AT(SF_SP, (size)-16)
#define IN_REGISTERS(size) IS(SF_SP, size), IS(SF_X30, 0), IS(SF_X29, 0)

static void the_address_in_a_trampoline_is_no_instruction(void **state)
{
    (void)state;
    struct sf_counts counts = check(SF_ARCH_AARCH64, SF_CODE_C1, 0, (const struct line[]){
        {"48000058", "ldr x8, address",                  IN_REGISTERS(0)},
        {"00011fd6", "br x8",                            IN_REGISTERS(0), FOUND(SF_UNCHECKED_COMPUTED)},
        {"02400014", "address: 0x5514004002, or `b ELSEWHERE + 16`"},
        {"55000000", ""},
        {"c0035fd6", "ret",                              IN_REGISTERS(0)},
        {0}});
    assert_int_equal(counts.instructions, 3);
    assert_int_equal(counts.filler, 8);
}

/* It has no red zone, and builds a large step in a register. */
static void aarch64_is_held_to_the_same(void **state)
{
    (void)state;
    check(SF_ARCH_AARCH64, SF_CODE_C2, 0x21010, (const struct line[]){
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", IN_REGISTERS(0)},
        {"080082d2", "movz x8, #0x1000",          IN_FRAME(16)},
        {"4800a0f2", "movk x8, #2, lsl #16",      IN_FRAME(16)},
        {"ff6328cb", "sub sp, sp, x8",            IN_FRAME(16)},
        {"20013fd6", "blr x9",                    IN_FRAME(0x21010)},
        {"e81f7cb2", "orr x8, xzr, #0xff0",       IN_FRAME(0x21010), .has_pc_desc = true},
        {"ff63288b", "add sp, sp, x8",            IN_FRAME(0x21010)},
        {"ff834091", "add sp, sp, #0x20000",      IN_FRAME(0x20020)},
        {"fd7b41a9", "ldp x29, x30, [sp, #16]",   IN_FRAME(0x20)},
        {"ff830091", "add sp, sp, #0x20",         IN_FRAME(0x20), WRONG},
        {"c0035fd6", "ret",                       IN_FRAME(0), WRONG},
        {0}});
}

/* clang-format on */

static void one_instruction_in_100000_may_lack_a_rule(void **state)
{
    (void)state;
    assert_true(sf_counts_pass(&(struct sf_counts){.instructions = 200000, .of[SF_NO_RULE] = 2}));
    assert_false(sf_counts_pass(&(struct sf_counts){.instructions = 199999, .of[SF_NO_RULE] = 2}));
}

static void every_byte_of_any_code_is_accounted_for(void **state)
{
    (void)state;
    listing.lines = &(const struct line){.sp = FP_FRAME};
    listing.count = 0;
    for (uint64_t seed = 1; seed <= 4000; seed++) {
        struct sf_code_region region = {.frame_size = (int32_t)(seed % 3) * 16};
        struct sf_audit_findings findings = {0};
        listing.arch = seed % 2 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64;
        listing.kind = seed / 2 % SF_CODE_IDLE;
        for (uint64_t i = 0, random = seed; i <= seed % 200; i++)
            assert_true(sf_array_push(&region.bytes, (uint8_t)(random = sf_hash_word(random))));
        audit(&region, &findings);
        struct sf_counts counts = sf_audit_findings_total(&findings);
        uint64_t in_code =
            seed % 200 + 1 - counts.filler - counts.of[SF_UNREACHED] - counts.of[SF_UNDECODED];
        if (listing.arch == SF_ARCH_AARCH64)
            assert_int_equal(in_code, 4 * counts.instructions);
        assert_in_range(in_code, counts.instructions, 15 * counts.instructions);
        free(findings.list.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_rules_pass_and_every_edge_is_counted),
        cmocka_unit_test(a_rule_may_not_change_along_a_branch),
        cmocka_unit_test(rules_that_agree_with_each_other_must_agree_with_hotspot),
        cmocka_unit_test(a_place_that_has_been_overwritten_holds_nothing),
        cmocka_unit_test(a_rule_may_change_its_base_only_if_every_path_has_set_that),
        cmocka_unit_test(only_a_foreign_value_in_sp_is_a_switch_of_stacks),
        cmocka_unit_test(a_stub_must_store_the_return_address_that_a_rule_foresees),
        cmocka_unit_test(missing_rules_and_bytes_that_are_no_code_are_reported),
        cmocka_unit_test(a_stop_needs_no_rule_once_it_has_lost_its_caller),
        cmocka_unit_test(rounding_sp_in_a_declared_frame_is_followed),
        cmocka_unit_test(code_that_only_a_table_leads_to_is_audited),
        cmocka_unit_test(the_address_in_a_trampoline_is_no_instruction),
        cmocka_unit_test(aarch64_is_held_to_the_same),
        cmocka_unit_test(one_instruction_in_100000_may_lack_a_rule),
        cmocka_unit_test(every_byte_of_any_code_is_accounted_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
