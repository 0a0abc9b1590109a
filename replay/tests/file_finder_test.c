#include "replay/read/input/file_finder.h"
#include "replay/tests/testing.h"

static void expect(const char *libjvm, const char *wanted, const char *expected)
{
    struct sf_input_options options = {.sysroot = "/root", .java_home = "/jdk"};
    struct sf_mappings mappings = {0};
    assert_true(sf_mappings_add(&mappings, &(struct sf_mapping){.path = (char *)libjvm}));
    struct sf_file_finder finder;
    sf_file_finder_init(&finder, &options, &mappings);

    char all[1024] = "";
    char path[PATH_MAX];
    FILE *stream = fmemopen(all, sizeof all, "w");
    for (unsigned i = 0; sf_file_candidate(&finder, wanted, i, path); i++)
        fprintf(stream, "%s%s", i ? " " : "", path);
    assert_int_equal(fclose(stream), 0);
    assert_string_equal(all, expected);
    sf_mappings_deinit(&mappings);
}

static void moves_a_jdk(void **state)
{
    (void)state;
    expect("/usr/lib/21/lib/server/libjvm.so (deleted)", "/usr/lib/21/bin/java (deleted)",
           "/jdk/bin/java /jdk/jre/bin/java /root/usr/lib/21/bin/java /usr/lib/21/bin/java");
}

static void takes_a_jdk_8_or_its_jre(void **state)
{
    (void)state;
    expect("/8/jre/lib/amd64/server/libjvm.so", "/8/jre/lib/a.so",
           "/jdk/jre/lib/a.so /jdk/lib/a.so /root/8/jre/lib/a.so /8/jre/lib/a.so");
    expect("/8/lib/amd64/server/libjvm.so", "/8/lib/a.so",
           "/jdk/lib/a.so /jdk/jre/lib/a.so /root/8/lib/a.so /8/lib/a.so");
}

static void leaves_other_files_to_the_sysroot(void **state)
{
    (void)state;
    expect("/opt/21/lib/server/libjvm.so", "/opt/210/a.so", "/root/opt/210/a.so /opt/210/a.so");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_a_jdk),
        cmocka_unit_test(takes_a_jdk_8_or_its_jre),
        cmocka_unit_test(leaves_other_files_to_the_sysroot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
