#include "corpus/capture/scrub.h"
#include "corpus/tests/scratch.h"

#include <string.h>

#define CODE UINT64_C(0x7f0010000000)
#define LIBRARY UINT64_C(0x7f0020000000)
#define STACK UINT64_C(0x7f0030000000)
#define METHOD UINT64_C(0x800123450)

static void only_small_integers_and_useful_pointers_survive(void **state)
{
    (void)state;
    const struct sf_module library = {.start = LIBRARY, .end = LIBRARY + 0x1000};
    const struct sf_vm vm = {.arch = sf_arch_info(SF_ARCH_X86_64),
                             .modules = &(struct sf_modules){.items = &library, .count = 1},
                             .heaps = {{.start = CODE, .end = CODE + 0x1000000}},
                             .heap_count = 1};
    struct sf_scrub scrub = {0};
    assert_true(sf_scrub_allow_range(&scrub, (struct sf_range){STACK, STACK + 0x1000}) &&
                sf_scrub_allow_near(&scrub, (struct sf_range){METHOD, METHOD + 88}) &&
                sf_scrub_allow_near(&scrub, (struct sf_range){CODE, CODE + 0x100}) &&
                sf_scrub_allow_value(&scrub, 4000000));
    const struct {
        uint64_t word, on_a_stack, in_a_structure;
    } cases[] = {
        {65535, 65535, 65535},
        {(uint64_t)-65535, (uint64_t)-65535, (uint64_t)-65535},
        {65536, 0, 0},
        {CODE + 5, CODE + 5, CODE + 5},
        {LIBRARY, LIBRARY, LIBRARY},
        {STACK + 0x1000, STACK + 0x1000, STACK + 0x1000},
        {METHOD + 0x40, METHOD + 0x40, METHOD + 0x40},
        {STACK + 0x1001, 0, 0x7f0000000000},  /* just outside */
        {CODE + 0x636261, 0, 0x7f0000000000}, /* an int over a pointer, in unused code space */
        {0xc0001000, 0, 0},                   /* an object in the Java heap */
        {0x636261, 0, 0},                     /* "abc" */
        {0x6200000061, 0, 0x6200000061},      /* L"ab", or two ints */
        {0x6463626100000008, 0, 8},           /* an int, and stale padding */
        {UINT64_C(4000000) << 32 | 1, 0, 0x003d090000000001}, /* a thread id beside an int */
        {CODE | UINT64_C(0x41) << 56, 0, 0},                  /* no signatures on x86-64 */
    };
    for (size_t i = 0; i < SF_COUNT_OF(cases); i++) {
        assert_int_equal(sf_scrub_word(&scrub, &vm, cases[i].word, false), cases[i].on_a_stack);
        assert_int_equal(sf_scrub_word(&scrub, &vm, cases[i].word, true), cases[i].in_a_structure);
    }
    sf_scrub_deinit(&scrub);
}

static void source_files_lose_their_absolute_directories(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"String.java", "String.java"},
        {"clojure/core.clj", "clojure/core.clj"},
        {"/srv/app/main.js", "________/main.js"},
        {"file:/srv/main.js", "_________/main.js"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(cases); i++) {
        char text[32];
        snprintf(text, sizeof text, "%s", cases[i][0]);
        sf_scrub_path((uint8_t *)text, strlen(text));
        assert_string_equal(text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_small_integers_and_useful_pointers_survive),
        cmocka_unit_test(source_files_lose_their_absolute_directories),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
