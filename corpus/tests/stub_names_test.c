#include "corpus/stub_names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void a_stub_is_known_under_the_names_of_each_release(void **state)
{
    (void)state;
    assert_true(sf_name_means("Cont thaw", SF_NAMES_THAW));
    assert_true(sf_name_means("cont_thaw_stub (stub gen)", SF_NAMES_THAW));
    assert_true(sf_name_means("DeoptimizationBlob", SF_NAMES_DEOPT_BLOB));
    assert_true(sf_name_means("Shared Runtime deopt_blob", SF_NAMES_DEOPT_BLOB));
    assert_true(sf_name_means("upcall_stub", SF_NAMES_FOREIGN_CALL_STUB));
    assert_true(sf_name_means("UpcallStub", SF_NAMES_FOREIGN_CALL_STUB));
    assert_true(sf_name_means("forward exception", SF_NAMES_UNCALLED_STUB));
    assert_true(sf_name_means("forward_exception_stub (stub gen)", SF_NAMES_UNCALLED_STUB));
}

static void a_name_that_contains_another_keeps_its_own_meaning(void **state)
{
    (void)state;
    assert_false(sf_name_means("Cont thaw return barrier", SF_NAMES_THAW));
    assert_true(sf_name_means("Cont thaw return barrier", SF_NAMES_ANY_THAW));
    assert_false(sf_name_means("native nmethod", SF_NAMES_COMPILED_METHOD));
    assert_true(sf_name_means("native nmethod", SF_NAMES_NATIVE_WRAPPER));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stub_is_known_under_the_names_of_each_release),
        cmocka_unit_test(a_name_that_contains_another_keeps_its_own_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
