/* A cached call must lapse with its code, whatever is left of that code's header. */
#include "core/walk/calls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* The start of a heap block, and of the compiled method in it. */
struct header {
    uint64_t length;
    uint64_t used;
    int32_t size;
    uint8_t other_fields[256];
    int32_t compile_id;
};

enum {
    BLOCK = 0x400000,
    BLOB = BLOCK + offsetof(struct header, size),
    BEFORE_THE_CALL = BLOCK + 0x270,
    RETURN_ADDRESS = BLOCK + 0x280,
};

static const struct header compiled = {.length = 6, .used = 1, .size = 700, .compile_id = 41};
static struct header present;
static struct sf_calls calls;

static bool read_header(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    return address >= BLOCK && address + size <= BLOCK + sizeof present &&
           memcpy(out, (const char *)&present + (address - BLOCK), size);
}

static struct sf_call_check check_now(void)
{
    const uint64_t blob = BLOB - BLOCK;
    return (struct sf_call_check){NULL,
                                  {read_header, NULL},
                                  {.used = offsetof(struct header, used) - blob,
                                   .block_length = offsetof(struct header, length) - blob,
                                   .size = offsetof(struct header, size) - blob,
                                   .compile_id = offsetof(struct header, compile_id) - blob},
                                  calls.generation};
}

static int cache_a_call(void **state)
{
    (void)state;
    present = compiled;
    const struct sf_call_check check = check_now();
    struct sf_call call = {.blob_distance = RETURN_ADDRESS - BLOB, .chain.count = 1};
    assert_true(sf_stamp_read(NULL, &check.memory, &check.offsets, BLOB, &call.stamp));
    call.stamp = sf_calls_stamp(calls.generation, call.stamp);
    sf_calls_add(&calls, RETURN_ADDRESS, call);
    sf_stretches_add(&calls.stretches, BEFORE_THE_CALL, 1, RETURN_ADDRESS, call.stamp);
    return 0;
}

static bool is_found_under(uint64_t length, uint64_t used, int32_t size, int32_t compile_id)
{
    present = (struct header){length, used, size, {0}, compile_id};
    const struct sf_call_check check = check_now();
    return sf_calls_find(&calls, &check, RETURN_ADDRESS);
}

static void a_call_lapses_with_its_code(void **state)
{
    (void)state;
    /* clang-format off */
    /*                          length  used  size  id */
    assert_true( is_found_under(6,      1,    700,  41));
    assert_false(is_found_under(6,      0,    700,  41)); /* freed */
    assert_false(is_found_under(6,      1,    700,  97)); /* another method, just as large */
    assert_false(is_found_under(0x7f28, 0xe4, 9,    41)); /* under another blob's tail */
    assert_false(is_found_under(0x0101, 1,    700,  41)); /* a tail that ends with a 1 */
    assert_false(is_found_under(6,      1,    736,  41)); /* a stub that writes no id */
    /* clang-format on */
}

static void calls_and_stretches_lapse_when_the_walker_forgets(void **state)
{
    (void)state;
    struct sf_call_check check = check_now();
    const struct sf_call *call = sf_calls_find_ahead(&calls, &check, BEFORE_THE_CALL);
    assert_non_null(call);

    struct sf_call again = *call;
    sf_calls_forget(&calls);
    assert_false(is_found_under(6, 1, 700, 41));

    /* The call may come back without the stretch, whose code may have been patched. */
    check = check_now();
    assert_true(sf_stamp_read(NULL, &check.memory, &check.offsets, BLOB, &again.stamp));
    again.stamp = sf_calls_stamp(calls.generation, again.stamp);
    sf_calls_add(&calls, RETURN_ADDRESS, again);
    assert_true(is_found_under(6, 1, 700, 41));
    assert_null(sf_calls_find_ahead(&calls, &check, BEFORE_THE_CALL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_call_lapses_with_its_code, cache_a_call),
        cmocka_unit_test_setup(calls_and_stretches_lapse_when_the_walker_forgets, cache_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
