/* Which pcs the cache of body pcs answers for, and with which PcDesc. */
#include "walker/core/fast/caches.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define CODE UINT64_C(0x7f0000001000)
#define WIDTH 72

static struct sf_fast_walker fast;

/* A column is a byte of code: `i` starts an instruction, and `R` is the PcDesc. */
static void add(const char *diagram, uint32_t identity)
{
    const char *first = strchr(diagram, 'i');
    uint64_t starts = 0;
    for (size_t i = 0; first[i]; i++)
        starts |= first[i] == 'i' ? UINT64_C(1) << i : 0;
    sf_add_body_pcs(&fast, CODE + (uint64_t)(first - diagram), starts,
                    CODE + (uint64_t)(strchr(diagram, 'R') - diagram), identity);
}

/* Each pc that is known shows its identity, and its PcDesc as `R`. */
static void expect(const char *diagram)
{
    char found[WIDTH + 1] = {0};
    memset(found, '.', WIDTH);
    for (size_t i = 0; i < WIDTH; i++) {
        const struct sf_body_block *block = sf_body_block_of(&fast, CODE + i);
        uint64_t record = sf_body_pc_desc(block, CODE + i);
        if (!record)
            continue;
        found[i] = (char)('0' + block->identity);
        found[record - CODE] = 'R';
    }
    assert_string_equal(found, diagram);
}

static void body_pcs_add_up_until_the_record_or_the_code_changes(void **state)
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
    uint64_t alias = CODE + 8 + (uint64_t)SF_CACHED_BODY_BLOCKS * SF_BODY_BLOCK_SIZE;
    assert_int_equal(sf_body_pc_desc(sf_body_block_of(&fast, alias), alias), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(body_pcs_add_up_until_the_record_or_the_code_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
