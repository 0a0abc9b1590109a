/* A cached call must lapse with its code, whatever is left of that code's header. */
#include "walker/core/fast/caches.h"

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
    RETURN_ADDRESS = BLOCK + 0x280,
};

static const struct header compiled = {.length = 6, .used = 1, .size = 700, .compile_id = 41};
static struct header present;
static struct sf_fast_walker fast;

static bool read_header(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    return address >= BLOCK && address + size <= BLOCK + sizeof present &&
           memcpy(out, (const char *)&present + (address - BLOCK), size);
}

static int cache_a_call(void **state)
{
    (void)state;
    const uint64_t blob = BLOB - BLOCK;
    present = compiled;
    fast.reference.vm.memory = (struct sf_memory){read_header, NULL};
    fast.identity =
        (struct sf_identity_reader){.used = offsetof(struct header, used) - blob,
                                    .block_length = offsetof(struct header, length) - blob,
                                    .size = offsetof(struct header, size) - blob,
                                    .compile_id = offsetof(struct header, compile_id) - blob};
    struct sf_call *call = sf_call_pair(&fast, RETURN_ADDRESS);
    *call = (struct sf_call){
        .short_pc = RETURN_ADDRESS, .blob_distance = RETURN_ADDRESS - BLOB, .scope_count = 1};
    return !sf_nmethod_identity(&fast.identity, &fast.reference.vm.memory, BLOB, &call->identity);
}

static bool is_found_under(uint64_t length, uint64_t used, int32_t size, int32_t compile_id)
{
    present = (struct header){length, used, size, {0}, compile_id};
    return sf_find_call(&fast, &fast.identity, RETURN_ADDRESS);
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

/* Body pcs carry the same identity, and so lapse too. */
static void a_call_lapses_when_the_caches_are_emptied(void **state)
{
    (void)state;
    assert_true(is_found_under(6, 1, 700, 41));
    sf_fast_empty_caches(&fast);
    assert_false(is_found_under(6, 1, 700, 41));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_call_lapses_with_its_code, cache_a_call),
        cmocka_unit_test_setup(a_call_lapses_when_the_caches_are_emptied, cache_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
