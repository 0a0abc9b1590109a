/* Rules against the directives of fixture.S. */
#include "walker/image/tests/fixture.h"

enum {
    RBP,
    RBX
};

static void *fixture, *bare_plt, *musl;
static struct sf_module_list *list;

static int set_up(void **state)
{
    (void)state;
    fixture = load(FIXTURE("fixture"));
    bare_plt = load(FIXTURE("bare_plt"));
    musl = load(FIXTURE("musl"));
    list = list_everything();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sf_module_list_destroy(list);
    return dlclose(musl) || dlclose(bare_plt) || dlclose(fixture);
}

static struct sf_rule rule_with(struct sf_location caller_sp)
{
    struct sf_rule rule = {SF_RULE_CALLER, caller_sp, sf_in_slot(SF_BASE_CALLER_SP, -8), {{0}}};
    for (unsigned i = 0; i < sf_arch_info(SF_ARCH_X86_64)->preserved_count; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    return rule;
}

static void expect_at(uint64_t address, struct sf_rule expected)
{
    const struct sf_rule *rule = rule_at(list, address);
    assert_non_null(rule);
    assert_memory_equal(rule, &expected, sizeof expected);
}

static void expect(const char *label, struct sf_rule expected)
{
    expect_at(address_of(fixture, label), expected);
}

static void follows_a_frame_through_an_early_return(void **state)
{
    (void)state;
    expect("framed", rule_with(sf_in_register(SF_RSP, 8)));

    struct sf_rule rule = rule_with(sf_in_register(SF_RSP, 16));
    rule.preserved[RBP] = sf_in_slot(SF_BASE_CALLER_SP, -16);
    expect("framed_after_push", rule);

    expect("framed_early_return", rule_with(sf_in_register(SF_RSP, 8)));

    rule.caller_sp = sf_in_register(SF_RBP, 16);
    rule.preserved[RBX] = sf_in_slot(SF_BASE_CALLER_SP, -24);
    expect("framed_after_early_return", rule);
}

static void follows_a_realigned_stack(void **state)
{
    (void)state;
    expect("realigned_by_register", rule_with(sf_in_register(SF_R10, 0)));

    struct sf_rule rule = rule_with(sf_in_slot(SF_RBP, -8));
    rule.preserved[RBP] = sf_in_slot(SF_RBP, 0);
    expect("realigned_by_slot", rule);

    rule.caller_sp = sf_in_slot(SF_RSP, 40);
    rule.caller_sp.addend = 8;
    expect("realigned_with_addend", rule);
}

static void finds_a_return_address_in_a_register(void **state)
{
    (void)state;
    struct sf_rule rule = rule_with(sf_in_register(SF_RSP, 0));
    rule.return_address = sf_in_register(SF_RDI, 0);
    expect("popped_return_address", rule);
}

static void takes_sp_from_its_own_rule(void **state)
{
    (void)state;
    struct sf_rule rule = rule_with(sf_in_register(SF_R8, 0));
    rule.return_address = sf_in_register(SF_RDX, 0);
    rule.preserved[RBX] = sf_in_slot(SF_RDI, 8);
    expect("jumping", rule);
}

static void knows_roots_and_signal_frames(void **state)
{
    (void)state;
    expect("outermost", (struct sf_rule){.kind = SF_RULE_ROOT});
    expect("trampoline", (struct sf_rule){.kind = SF_RULE_SIGNAL});
}

static void has_no_rule_where_it_cannot_tell(void **state)
{
    (void)state;
    assert_null(rule_at(list, address_of(fixture, "without_cfi")));
    assert_null(rule_at(list, address_of(fixture, "beyond_rules")));
}

/* An entry is: jmp *slot (6 bytes); push $index (5 bytes); jmp resolver. */
static void expect_push_in_plt_of(void *library)
{
    uint64_t call = address_of(library, "framed_after_early_return");
    int32_t distance;
    memcpy(&distance, (const char *)(uintptr_t)call + 1, sizeof distance);
    uint64_t entry = call + 5 + (uint64_t)(int64_t)distance;

    assert_string_equal(function_at(list, entry), "getpid@plt");
    expect_at(entry, rule_with(sf_in_register(SF_RSP, 8)));
    expect_at(entry + 6, rule_with(sf_in_register(SF_RSP, 8)));
    expect_at(entry + 11, rule_with(sf_in_register(SF_RSP, 16)));
}

static void follows_the_push_in_a_plt_entry(void **state)
{
    (void)state;
    expect_push_in_plt_of(fixture);
    expect_push_in_plt_of(bare_plt);
}

static void a_c_library_without_cfi_has_its_roots_where_a_result_goes_to_exit(void **state)
{
    (void)state;
    const struct sf_rule root = {.kind = SF_RULE_ROOT};
    expect_at(address_of(musl, "after_main") - 1, root);
    expect_at(address_of(musl, "after_start_routine") - 1, root);
    expect_at(address_of(musl, "after_thread_exit") - 1, root);
    assert_null(rule_at(list, address_of(musl, "after_warning") - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_frame_through_an_early_return),
        cmocka_unit_test(follows_a_realigned_stack),
        cmocka_unit_test(finds_a_return_address_in_a_register),
        cmocka_unit_test(takes_sp_from_its_own_rule),
        cmocka_unit_test(knows_roots_and_signal_frames),
        cmocka_unit_test(has_no_rule_where_it_cannot_tell),
        cmocka_unit_test(follows_the_push_in_a_plt_entry),
        cmocka_unit_test(a_c_library_without_cfi_has_its_roots_where_a_result_goes_to_exit),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
