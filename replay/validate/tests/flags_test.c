#include "replay/validate/shrink.h"
#include "replay/validate/vm_flags.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char table[] = "[Global flags]\n"
                            "     bool BrandNewIntrinsic  = true     {C2 diagnostic} {default}\n"
                            "     intx LoopUnrollLimit    = 60       {C2 pd product} {default}\n"
                            "     bool UseCompressedOops := true     {lp64_product}\n"
                            "     bool PrintIntrinsics    = false    {C2 diagnostic} {default}\n"
                            "     bool UseZGC             = false    {product} {default}\n"
                            "   size_t MaxHeapSize        = 1024     {product} {ergonomic}\n"
                            "    ccstr AOTCache           =          {product} {default}\n"
                            "openjdk version \"25\"";

static void flags_that_bear_on_code_are_drawn_with_other_values(void **state)
{
    (void)state;
    struct sf_vm_flags flags = {0};
    assert_true(sf_vm_flags_parse(&flags, table));
    assert_string_equal(sf_vm_flag_value(&flags, "UseCompressedOops"), "true");
    assert_non_null(sf_vm_flag_value(&flags, "AOTCache"));
    assert_null(sf_vm_flag_value(&flags, "LockingMode"));

    const char *const allowed[] = {"-XX:-BrandNewIntrinsic", "-XX:LoopUnrollLimit=30",
                                   "-XX:LoopUnrollLimit=120", "-XX:-UseCompressedOops"};
    unsigned seen = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        char words[SF_SETTING_SIZE], again[SF_SETTING_SIZE];
        sf_draw_vm_flags(&flags, seed, words, sizeof words);
        sf_draw_vm_flags(&flags, seed, again, sizeof again);
        assert_string_equal(words, again);
        for (char *rest = words, *word; *words && (word = strsep(&rest, " "));) {
            size_t i = 0;
            while (i < SF_COUNT_OF(allowed) && strcmp(word, allowed[i]) != 0)
                i++;
            seen |= 1U << i;
        }
    }
    assert_int_equal(seen, (1U << SF_COUNT_OF(allowed)) - 1);
    free(flags.all.items);
}

static bool has_all(void *needed, const char *words)
{
    const char *letters = needed;
    return strspn(letters, words) == strlen(letters);
}

static void a_failure_shrinks_to_the_flags_that_it_needs(void **state)
{
    (void)state;
    static char *const cases[][2] = {{"bd", "-b -d"}, {"a", "-a"}, {"c", "-c"}, {"", ""}};
    for (size_t i = 0; i < SF_COUNT_OF(cases); i++) {
        char words[SF_SETTING_SIZE] = "-a -b -c -d";
        sf_shrink_words(words, has_all, cases[i][0]);
        assert_string_equal(words, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_that_bear_on_code_are_drawn_with_other_values),
        cmocka_unit_test(a_failure_shrinks_to_the_flags_that_it_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
