/* The modules of the test's own process on any architecture, against the loader and readelf. */
#include "walker/image/tests/fixture.h"

#include <link.h>
#include <sys/auxv.h>

static int check_loaded(struct dl_phdr_info *info, size_t size, void *list)
{
    (void)size;
    const struct sf_module *module = module_at(list, (uintptr_t)info->dlpi_phdr);
    assert_int_equal(module->base, info->dlpi_addr);
    assert_true(sf_module_has_unwind_tables(module));
    return 0;
}

static int count_loaded(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info;
    (void)size;
    ++*(size_t *)count;
    return 0;
}

static void lists_what_the_loader_lists(void **state)
{
    (void)state;
    struct sf_module_list *list = list_everything();
    refresh(list); /* by now the list itself has mapped every file */
    size_t count = 0;
    dl_iterate_phdr(count_loaded, &count);
    assert_int_equal(sf_module_list_modules(list)->count, count);
    dl_iterate_phdr(check_loaded, list);
    sf_module_list_destroy(list);
}

static void reads_the_vdso_from_memory(void **state)
{
    (void)state;
    if (!getauxval(AT_SYSINFO_EHDR))
        skip();
    struct sf_module_list *list = list_everything();
    void *vdso = load("linux-vdso.so.1");
    static const char *const names[] = {
        [SF_ARCH_X86_64] = "__vdso_clock_gettime", [SF_ARCH_AARCH64] = "__kernel_clock_gettime"};
    uint64_t function = address_of(vdso, names[SF_HOST_ARCH]);
    assert_string_equal(module_at(list, function)->name, "[vdso]");
    assert_non_null(strstr(function_at(list, function), "clock_gettime"));
    assert_non_null(rule_at(list, function));
    dlclose(vdso);
    sf_module_list_destroy(list);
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
    const struct sf_arch_info *arch = sf_arch_info(SF_HOST_ARCH);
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
    else if (SF_HOST_ARCH == SF_ARCH_AARCH64 && location->base == arch->link)
        snprintf(text, sizeof text, "u");
    else if (location->kind == SF_LOCATION_REGISTER)
        snprintf(text, sizeof text, "r%d", location->base);
    else
        snprintf(text, sizeof text, "%s", location->kind == SF_LOCATION_SAME ? "u" : "?");
    assert_string_equal(text, strcmp(cell, "s") == 0 ? "u" : cell);
}

/* As in longjmp and setcontext. */
static bool has_buffer_for_cfa(const struct table_line *head, const struct table_line *row)
{
    bool has_rule_for_sp = false;
    for (size_t i = 1; i < row->count; i++)
        has_rule_for_sp |= strcmp(head->cells[i], "rsp") == 0 && strcmp(row->cells[i], "u") != 0;
    return has_rule_for_sp || strcmp(row->cells[1], "x0+0") == 0;
}

static void compare_row(const struct sf_module *module, const struct table_line *head,
                        const struct table_line *row)
{
    const struct sf_rule *rule = rule_in(module, module->base + strtoull(row->cells[0], NULL, 16));
    if (!rule) {
        fail_msg("no rule at %s", row->cells[0]);
        return;
    }
    if (has_buffer_for_cfa(head, row)) {
        const char *base = sf_arch_info(SF_HOST_ARCH)->register_names[rule->caller_sp.base];
        assert_false(rule->caller_sp.kind == SF_LOCATION_REGISTER &&
                     strncmp(row->cells[1], base, strlen(base)) == 0);
        return;
    }
    /* readelf has "u" both for undefined and for unchanged. */
    if (rule->kind == SF_RULE_ROOT && strcmp(head->cells[row->count - 1], "ra") == 0)
        assert_string_equal(row->cells[row->count - 1], "u");
    for (size_t i = 1; rule->kind != SF_RULE_ROOT && i < row->count; i++)
        compare_cell(rule, head->cells[i], row->cells[i]);
}

static void agrees_with_readelf_on_the_c_library(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_mappings mappings = {0};
    struct sf_module_list *list = list_everything();
    uint64_t in_libc = address_of(RTLD_DEFAULT, "gnu_get_libc_version");
    const struct sf_module *module = module_at(list, in_libc);
    assert_true(sf_mappings_read(&mappings, getpid(), &error));
    assert_int_equal(setenv("LIBRARY", sf_mapping_at(&mappings, in_libc)->path, 1), 0);
    sf_mappings_deinit(&mappings);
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
    sf_module_list_destroy(list);
}

static void names_and_unwinds_a_plt_entry(void **state)
{
    (void)state;
    struct sf_module_list *list = list_everything();
    const struct sf_module *program = module_at(list, getauxval(AT_ENTRY));
    const struct sf_symbol *entry = program->functions;
    while (strcmp(entry->name, "setenv@plt") != 0)
        assert_true(++entry < program->functions + program->function_count);
    struct sf_rule leaf = sf_rule_of_leaf(SF_HOST_ARCH, 0);
    assert_memory_equal(rule_at(list, program->base + entry->start), &leaf, sizeof leaf);
    sf_module_list_destroy(list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_what_the_loader_lists),
        cmocka_unit_test(reads_the_vdso_from_memory),
        cmocka_unit_test(agrees_with_readelf_on_the_c_library),
        cmocka_unit_test(names_and_unwinds_a_plt_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
