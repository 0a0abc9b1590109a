/* Rules against the directives of fixture.S, and against readelf on the whole C library. */
#include "fixture.h"

enum {
    RBP,
    RBX
};

static void *fixture;
static struct sf_module_list *list;

static int set_up(void **state)
{
    (void)state;
    fixture = load(FIXTURE("fixture"));
    list = list_everything();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sf_module_list_destroy(list);
    return dlclose(fixture);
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
static void follows_the_push_in_a_plt_entry(void **state)
{
    (void)state;
    uint64_t call = address_of(fixture, "framed_after_early_return");
    int32_t distance;
    memcpy(&distance, (const char *)(uintptr_t)call + 1, sizeof distance);
    uint64_t entry = call + 5 + (uint64_t)(int64_t)distance;

    assert_string_equal(function_at(list, entry), "getpid@plt");
    expect_at(entry, rule_with(sf_in_register(SF_RSP, 8)));
    expect_at(entry + 6, rule_with(sf_in_register(SF_RSP, 8)));
    expect_at(entry + 11, rule_with(sf_in_register(SF_RSP, 16)));
}

#define MAX_COLUMNS 24

struct table_line {
    char text[512];
    const char *cells[MAX_COLUMNS];
    size_t count;
};

static void split(struct table_line *line, const char *text)
{
    snprintf(line->text, sizeof line->text, "%s", text);
    line->count = 0;
    char *rest = NULL;
    for (char *cell = strtok_r(line->text, " \n", &rest); cell && line->count < MAX_COLUMNS;
         cell = strtok_r(NULL, " \n", &rest)) {
        if (cell[0] != '(') /* a register's name, after its number */
            line->cells[line->count++] = cell;
    }
}

static void compare_cell(const struct sf_rule *rule, const char *column, const char *cell)
{
    const struct sf_arch_info *arch = sf_arch_info(SF_ARCH_X86_64);
    char text[32];
    if (strcmp(column, "CFA") == 0) {
        snprintf(text, sizeof text, "%s%+d", arch->register_names[rule->caller_sp.base],
                 rule->caller_sp.offset);
        assert_string_equal(text, cell);
    }
    const struct sf_location *location = strcmp(column, "ra") == 0 ? &rule->return_address : NULL;
    for (unsigned i = 0; i < arch->preserved_count; i++) {
        if (strcmp(column, arch->register_names[arch->preserved[i]]) == 0)
            location = &rule->preserved[i];
    }
    if (!location)
        return;
    if (location->kind == SF_LOCATION_SLOT && location->base == SF_BASE_CALLER_SP)
        snprintf(text, sizeof text, "c%+d", location->offset);
    else if (location->kind == SF_LOCATION_REGISTER)
        snprintf(text, sizeof text, "r%d", location->base);
    else
        snprintf(text, sizeof text, "%s", location->kind == SF_LOCATION_SAME ? "u" : "?");
    assert_string_equal(text, cell);
}

static void compare_row(const struct sf_module *module, const struct table_line *head,
                        const struct table_line *row)
{
    const struct sf_rule *rule =
        sf_module_rule(module, module->base + strtoull(row->cells[0], NULL, 16));
    if (!rule)
        fail_msg("no rule at %s", row->cells[0]);
    assert_int_equal(rule->kind == SF_RULE_ROOT, strcmp(row->cells[row->count - 1], "u") == 0);
    for (size_t i = 1; rule->kind != SF_RULE_ROOT && i < row->count; i++)
        compare_cell(rule, head->cells[i], row->cells[i]);
}

static void agrees_with_readelf_on_the_c_library(void **state)
{
    (void)state;
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    const struct sf_module *module = module_at(list, (uintptr_t)libc.dli_fbase);
    assert_int_equal(setenv("LIBRARY", libc.dli_fname, 1), 0);
    // NOLINTNEXTLINE(cert-env33-c)
    FILE *dump = popen("readelf --debug-dump=frames-interp,no-follow-links \"$LIBRARY\"", "r");
    assert_non_null(dump);

    struct table_line head = {0};
    struct table_line row;
    char text[sizeof row.text];
    uint64_t function_end = 0;
    size_t compared = 0;
    while (fgets(text, sizeof text, dump)) {
        split(&row, text);
        if (strstr(text, " CIE ") || strstr(text, " FDE ") || strstr(text, " ZERO "))
            function_end = strstr(text, "..") ? strtoull(strstr(text, "..") + 2, NULL, 16) : 0;
        else if (strstr(text, " LOC "))
            split(&head, text);
        else if (row.count > 2 && row.count == head.count && !strstr(text, "exp") &&
                 strtoull(text, NULL, 16) < function_end && ++compared)
            compare_row(module, &head, &row);
    }
    assert_int_equal(pclose(dump), 0);
    assert_true(compared > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_frame_through_an_early_return),
        cmocka_unit_test(follows_a_realigned_stack),
        cmocka_unit_test(finds_a_return_address_in_a_register),
        cmocka_unit_test(knows_roots_and_signal_frames),
        cmocka_unit_test(has_no_rule_where_it_cannot_tell),
        cmocka_unit_test(follows_the_push_in_a_plt_entry),
        cmocka_unit_test(agrees_with_readelf_on_the_c_library),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
