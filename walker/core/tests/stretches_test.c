/* Which pcs a stretch answers for, and with which record. */
#include "core/walk/stretches.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define CODE UINT64_C(0x7f0000001000)
#define WIDTH 72

static struct sf_stretches stretches;

/* A column is a byte of code: `i` starts an instruction, and `R` is the record. */
static void add(const char *diagram, uint32_t stamp)
{
    const char *first = strchr(diagram, 'i');
    uint64_t starts = 0;
    for (size_t i = 0; first[i]; i++)
        starts |= first[i] == 'i' ? UINT64_C(1) << i : 0;
    sf_stretches_add(&stretches, CODE + (uint64_t)(first - diagram), starts,
                     CODE + (uint64_t)(strchr(diagram, 'R') - diagram), stamp);
}

/* Each pc that is known shows its stamp, and its record as `R`. */
static void expect(const char *diagram)
{
    char found[WIDTH + 1] = {0};
    memset(found, '.', WIDTH);
    for (size_t i = 0; i < WIDTH; i++) {
        const struct sf_stretch *stretch = sf_stretch_at(&stretches, CODE + i);
        if (!stretch)
            continue;
        found[i] = (char)('0' + stretch->stamp);
        found[sf_stretch_record(stretch, CODE + i) - CODE] = 'R';
    }
    assert_string_equal(found, diagram);
}

static void stretches_add_up_until_the_record_or_the_code_changes(void **state)
{
    (void)state;
    /* clang-format off */
    /*      |  the first 32 bytes           |  the next 32                  |       */
    add(   "....................i...i.....i..i......i....R..i..i", 1);
    expect("....................1...1.....1..1......1....R..........................");
    add(   "..i...i......................................R", 1);
    expect("..1...1.............1...1.....1..1......1....R..........................");
    add(   "..................................................i..i............i...R", 1);
    expect("..1...1.............1...1.....1..............R....1..1............1...R.");
    add(   "........i....................................R", 2);
    expect("........2....................................R....1..1............1...R.");
    /* clang-format on */
    assert_null(
        sf_stretch_at(&stretches, CODE + 8 + (uint64_t)SF_CACHED_STRETCHES * SF_STRETCH_SIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretches_add_up_until_the_record_or_the_code_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
