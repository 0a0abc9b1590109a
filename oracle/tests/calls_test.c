#include "oracle/sample/calls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define POOL_ENTRIES 9

static const uint8_t pool[] = {
    10, 0, 2, 0,   4,                  /* 1: the method #2.#4 */
    7,  0, 3,                          /* 2: the class #3 */
    1,  0, 1, 'A',                     /* 3 */
    12, 0, 7, 0,   8,                  /* 4: the name #7 and the type #8 */
    5,  0, 0, 0,   0,   0,   0, 0, 42, /* 5 and 6: a long */
    1,  0, 1, 'f',                     /* 7 */
    1,  0, 3, '(', ')', 'V',           /* 8 */
};

static const uint8_t bytecodes[] = {
    42,        /* 0: aload_0 */
    182, 0, 1, /* 1: invokevirtual A.f()V */
    177,       /* 4: return */
};

static struct sf_probe_method callee(const char *full_name, const char *name, const char *signature)
{
    return (struct sf_probe_method){
        .name = full_name,
        .selector = sf_selector(name, strlen(name), signature, strlen(signature))};
}

static void only_a_matching_invoke_or_the_vm_can_call(void **state)
{
    (void)state;
    struct sf_call_table *calls = sf_call_table_create(pool, sizeof pool, POOL_ENTRIES);
    struct sf_probe_method caller = {.name = "A.g()V",
                                     .bytecodes = bytecodes,
                                     .bytecode_size = sizeof bytecodes,
                                     .calls = calls};
    struct sf_probe_method override = callee("B.f()V", "f", "()V");
    struct sf_probe_method overload = callee("A.f(I)V", "f", "(I)V");
    struct sf_probe_method initializer = callee("A.<clinit>()V", "<clinit>", "()V");
    assert_true(sf_can_call(&caller, 1, &override));
    assert_false(sf_can_call(&caller, 1, &overload));
    assert_false(sf_can_call(&caller, 0, &override));
    assert_false(sf_can_call(&caller, 99, &override));
    assert_true(sf_can_call(&caller, 1, &initializer));
    assert_true(sf_can_call(&(struct sf_probe_method){.name = "A.native()V"}, 0, &overload));
    free(calls);
}

static void a_truncated_pool_is_refused(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof pool; size++)
        assert_null(sf_call_table_create(pool, size, POOL_ENTRIES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_matching_invoke_or_the_vm_can_call),
        cmocka_unit_test(a_truncated_pool_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
