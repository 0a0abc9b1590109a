/* Module lists, symbols and matching, on builds of fixture.S. */
#include "walker/image/demangle.h"
#include "walker/image/image_private.h"
#include "walker/image/tests/fixture.h"

static void follows_dlopen_and_dlclose(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_module_list *list = list_everything();
    const struct sf_modules *modules = sf_module_list_modules(list);
    const struct sf_modules *before = sf_module_list_published(list);

    void *fixture = load(FIXTURE("fixture"));
    uint64_t framed = address_of(fixture, "framed");
    refresh(list);
    assert_true(sf_module_list_cover_all(list, &error));
    assert_string_equal(sf_module_at(modules, framed)->name, "libfixture.so");
    assert_null(sf_module_at(before, framed));
    const struct sf_modules *during = sf_module_list_published(list);

    dlclose(fixture);
    refresh(list);
    assert_null(sf_module_at(modules, framed));
    assert_string_equal(sf_module_function(sf_module_at(during, framed), framed)->name, "framed");
    sf_module_list_destroy(list);
}

/* As sf_process_open() has it. The file may be rewritten once the library is unloaded. */
static void a_list_that_follows_a_process_keeps_no_file(void **state)
{
    (void)state;
    struct sf_error error;
    void *fixture = load(FIXTURE("fixture"));
    uint64_t outermost = address_of(fixture, "outermost");
    struct sf_process *process = sf_process_open(getpid(), &error);
    const struct sf_target *target = sf_process_target(process);
    const struct sf_module *module = sf_module_at(target->modules, outermost);
    assert_string_equal(sf_module_function(module, outermost)->name, "outermost");
    assert_int_equal(sf_module_row(module, &target->memory, outermost).rule.kind, SF_RULE_ROOT);
    assert_true(sf_module_is_loaded(module, &target->memory));

    dlclose(fixture);
    struct sf_mappings mappings = {0};
    assert_true(sf_mappings_read(&mappings, getpid(), &error));
    for (size_t i = 0; i < mappings.count; i++)
        assert_null(strstr(mappings.items[i].path, "libfixture.so"));
    sf_mappings_deinit(&mappings);
    fixture = load(FIXTURE("other"));
    assert_false(sf_module_is_loaded(module, &target->memory));
    assert_true(sf_process_refresh(process, &error));
    assert_string_equal(sf_module_at(target->modules, address_of(fixture, "outermost"))->name,
                        "libother.so");
    sf_process_close(process);
    dlclose(fixture);
}

static void finds_only_the_jvm_variables(void **state)
{
    (void)state;
    void *fixture = load(FIXTURE("fixture"));
    struct sf_module_list *list = list_everything();
    uint64_t variable = address_of(fixture, "gHotSpotVMFixture");
    const struct sf_module *module = module_at(list, variable);
    assert_int_equal(module->variable_count, 1);
    assert_int_equal(sf_module_variable(module, "gHotSpotVMFixture"), variable);
    assert_in_range(variable, module->data_start, module->data_end - 1);
    sf_module_list_destroy(list);
    dlclose(fixture);
}

static void names_only_the_functions_asked_for(void **state)
{
    (void)state;
    struct sf_error error;
    void *fixture = load(FIXTURE("fixture"));
    struct sf_module_list *list = sf_module_list_create();
    refresh(list);
    /* "without_cfi" is where the last call of "framed" would return to. */
    uint64_t words[] = {UINT64_MAX, address_of(fixture, "without_cfi"), 7,
                        address_of(fixture, "realigned_by_slot")};
    assert_true(sf_module_list_cover(list, words, SF_COUNT_OF(words), &error));

    assert_string_equal(function_at(list, address_of(fixture, "realigned")), "realigned");
    assert_string_equal(function_at(list, address_of(fixture, "framed")), "framed");
    assert_non_null(rule_at(list, address_of(fixture, "outermost")));
    assert_string_equal(function_at(list, address_of(fixture, "outermost")), "");
    sf_module_list_destroy(list);
    dlclose(fixture);
}

static void expect_unexported_name(const char *path, const char *name)
{
    void *fixture = load(path);
    struct sf_module_list *list = list_everything();
    assert_string_equal(function_at(list, address_of(fixture, "framed_after_push")), "framed");
    assert_string_equal(function_at(list, address_of(fixture, "before_unexported")), name);
    sf_module_list_destroy(list);
    dlclose(fixture);
}

static void takes_the_fullest_symbols_there_are(void **state)
{
    (void)state;
    expect_unexported_name(FIXTURE("fixture"), "unexported");
    expect_unexported_name(FIXTURE("stripped"), "");
    expect_unexported_name(FIXTURE("linked_by_id"), "unexported");
    expect_unexported_name(FIXTURE("linked_by_checksum"), "unexported");
    expect_unexported_name(FIXTURE("linked_to_other"), "");
}

static void copy_file(const char *from, const char *to)
{
    static char bytes[1 << 20];
    FILE *in = fopen(from, "rb");
    FILE *out = fopen(to, "wb");
    assert_true(in && out);
    size_t size = fread(bytes, 1, sizeof bytes, in);
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    assert_int_equal(fclose(in) | fclose(out), 0);
}

/* As after an upgrade, or for a JNI library that was unpacked, loaded and deleted. */
static void reads_a_replaced_library_from_memory(void **state)
{
    (void)state;
    copy_file(FIXTURE("fixture"), FIXTURE("replaced"));
    void *fixture = load(FIXTURE("replaced"));
    assert_int_equal(unlink(FIXTURE("replaced")), 0);
    copy_file(FIXTURE("other"), FIXTURE("replaced"));

    struct sf_module_list *list = list_everything();
    uint64_t outermost = address_of(fixture, "outermost");
    assert_string_equal(module_at(list, outermost)->name, "libreplaced.so");
    assert_true(sf_image_is_copy(sf_module_list_image(list, outermost)));
    assert_string_equal(function_at(list, outermost), "outermost");
    assert_int_equal(rule_at(list, outermost)->kind, SF_RULE_ROOT);
    assert_int_equal(module_at(list, outermost)->variable_count, 1);
    sf_module_list_destroy(list);
    dlclose(fixture);
}

/* Own memory from `lowest` up, as a core that lacks a library's first pages. */
static bool read_above(void *lowest, uint64_t address, void *out, size_t size)
{
    return address >= *(uint64_t *)lowest && sf_process_read(getpid(), address, out, size);
}

static enum sf_match match(const char *file, const char *loaded, const char *lowest_symbol)
{
    struct sf_error error;
    void *fixture = load(loaded);
    Dl_info info;
    assert_true(dladdr(dlsym(fixture, "framed"), &info));
    uint64_t lowest = lowest_symbol ? address_of(fixture, lowest_symbol) : 0;
    struct sf_memory memory = {read_above, &lowest};
    struct sf_image *image = sf_image_open(file, &error);
    assert_non_null(image);
    enum sf_match result = sf_image_match(image, &memory, (uintptr_t)info.dli_fbase);
    sf_image_destroy(image);
    dlclose(fixture);
    return result;
}

#define UNRELOCATED_BASE 0x70000000

/* A library as it is between its mapping and its relocation. */
static bool read_unrelocated(void *image, uint64_t address, void *out, size_t size)
{
    struct sf_bytes bytes = sf_image_bytes_at(image, address - UNRELOCATED_BASE);
    return bytes.size >= size && memcpy(out, bytes.data, size);
}

static void knows_a_library_before_it_is_relocated(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_image *image = sf_image_open(FIXTURE("no_id"), &error);
    assert_non_null(image);
    assert_int_equal(
        sf_image_match(image, &(struct sf_memory){read_unrelocated, image}, UNRELOCATED_BASE),
        SF_MATCH_SAME);
    sf_image_destroy(image);
}

static void tells_a_file_from_another_build(void **state)
{
    (void)state;
    assert_int_equal(match(FIXTURE("stripped"), FIXTURE("fixture"), NULL), SF_MATCH_SAME);
    assert_int_equal(match(FIXTURE("other"), FIXTURE("fixture"), NULL), SF_MATCH_DIFFERENT);

    assert_int_equal(match(FIXTURE("no_id"), FIXTURE("no_id"), NULL), SF_MATCH_SAME);
    assert_int_equal(match(FIXTURE("patched"), FIXTURE("patched"), NULL), SF_MATCH_SAME);
    assert_int_equal(match(FIXTURE("patched"), FIXTURE("no_id"), NULL), SF_MATCH_DIFFERENT);
    assert_int_equal(match(FIXTURE("no_id_other"), FIXTURE("no_id"), NULL), SF_MATCH_DIFFERENT);

    assert_int_equal(match(FIXTURE("fixture"), FIXTURE("fixture"), "framed"), SF_MATCH_SAME);
    assert_int_equal(match(FIXTURE("other"), FIXTURE("fixture"), "framed"), SF_MATCH_DIFFERENT);
    assert_int_equal(match(FIXTURE("other"), FIXTURE("fixture"), "other_variable"),
                     SF_MATCH_UNKNOWN);
}

static void refuses_what_is_no_library(void **state)
{
    (void)state;
    struct sf_error error;
    assert_null(sf_image_open("/proc/self/maps", &error));
    assert_string_equal(error.message, "it is not an ELF or 64-bit Mach-O file");
    assert_null(sf_image_open(FIXTURE_FOLDER, &error));
    assert_string_equal(error.message, "it is not a regular file");
}

static void parses_a_line_of_the_memory_map(void **state)
{
    (void)state;
    struct sf_mapping mapping;
    char line[] = "7f00a000-7f00c000 r-xp 00026000 fe:00 4711    /my libs/a.so (deleted)";
    assert_true(sf_mapping_parse(line, &mapping));
    assert_int_equal(mapping.start, 0x7f00a000);
    assert_int_equal(mapping.end, 0x7f00c000);
    assert_int_equal(mapping.offset, 0x26000);
    assert_int_equal(mapping.inode, 4711);
    assert_true(mapping.readable && mapping.executable && !mapping.writable);
    assert_int_equal(sf_mapping_path_length(mapping.path), strlen("/my libs/a.so"));

    char cut[] = "7f00a000-7f00c000 r-x";
    assert_false(sf_mapping_parse(cut, &mapping));
}

static void demangles(void **state)
{
    (void)state;
    char buffer[64];
    assert_string_equal(sf_demangle("_ZN10JavaThread3runEv", buffer, sizeof buffer),
                        "JavaThread::run()");
    assert_string_equal(sf_demangle("_Znwm@plt", buffer, sizeof buffer),
                        "operator new(unsigned long)@plt");
    assert_string_equal(sf_demangle("read@@GLIBC_2.2.5", buffer, sizeof buffer), "read");
    assert_string_equal(sf_demangle("f", buffer, sizeof buffer), "f");
    assert_string_equal(sf_demangle("_ZN10JavaThread3runEv", buffer, 8), "_ZN10JavaThread3runEv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_dlopen_and_dlclose),
        cmocka_unit_test(a_list_that_follows_a_process_keeps_no_file),
        cmocka_unit_test(finds_only_the_jvm_variables),
        cmocka_unit_test(names_only_the_functions_asked_for),
        cmocka_unit_test(takes_the_fullest_symbols_there_are),
        cmocka_unit_test(reads_a_replaced_library_from_memory),
        cmocka_unit_test(knows_a_library_before_it_is_relocated),
        cmocka_unit_test(tells_a_file_from_another_build),
        cmocka_unit_test(refuses_what_is_no_library),
        cmocka_unit_test(parses_a_line_of_the_memory_map),
        cmocka_unit_test(demangles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
