/* A cached jmethodID and bytecode range must lapse when redefinition reuses their addresses. */
#include "walker/core/fast/caches.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

struct klass {
    const struct constant_pool *pool;
    const void *method_ids;
};

struct constant_pool {
    const struct klass *holder;
};

struct const_method {
    const struct constant_pool *pool;
    uint64_t code_size, id_number;
    uint8_t bytecodes[8];
};

struct fake_method {
    const struct const_method *constant;
};

/* One class with one method, in two versions. */
static struct metadata {
    struct klass klass;
    struct constant_pool pools[2];
    struct const_method constants[2];
    struct fake_method method;
    const struct fake_method *usual_id, *obsolete_id;
    struct {
        uint64_t count;
        const void *ids[2];
    } table;
} jvm;

static struct sf_vm vm;
static struct sf_walker *walker;

static bool read_metadata(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    uint64_t offset = address - (uintptr_t)&jvm;
    return offset <= sizeof jvm - size && memcpy(out, (const char *)&jvm + offset, size);
}

static void place(enum sf_field field, size_t offset)
{
    vm.layout.fields[field] =
        (struct sf_field_layout){.offset = offset, .width = SF_WORD_SIZE, .is_unsigned = true};
}

static int load_the_class(void **state)
{
    (void)state;
    jvm = (struct metadata){
        .klass = {&jvm.pools[0], &jvm.table},
        .pools = {{&jvm.klass}, {&jvm.klass}},
        .constants = {{&jvm.pools[0], 8, 0, {0}}, {&jvm.pools[1], 8, 0, {0}}},
        .method = {&jvm.constants[0]},
        .usual_id = &jvm.method,
        .table = {2, {&jvm.usual_id, &jvm.obsolete_id}},
    };
    vm.facts.method_ids_are_pointers = true;
    place(SF_KLASS_POOL, offsetof(struct klass, pool));
    place(SF_KLASS_METHOD_IDS, offsetof(struct klass, method_ids));
    place(SF_POOL_HOLDER, offsetof(struct constant_pool, holder));
    place(SF_CONST_METHOD_POOL, offsetof(struct const_method, pool));
    place(SF_CONST_METHOD_CODE_SIZE, offsetof(struct const_method, code_size));
    place(SF_CONST_METHOD_ID_NUMBER, offsetof(struct const_method, id_number));
    place(SF_CONST_METHOD_SIZE, offsetof(struct const_method, bytecodes));
    place(SF_METHOD_CONST, offsetof(struct fake_method, constant));
    struct sf_error error;
    sf_walker_destroy(walker);
    walker = sf_fast_create(&(struct sf_target){SF_HOST_ARCH, {read_metadata, NULL}, NULL}, &vm,
                            NULL, NULL, &error);
    return !walker;
}

static void expect_method(const void *id, const struct const_method *constant)
{
    struct sf_method method;
    uint64_t found;
    assert_true(sf_fast_find_method(walker, (uintptr_t)&jvm.method, &method, &found));
    assert_int_equal(found, (uintptr_t)id);
    assert_int_equal(method.bytecodes.start, (uintptr_t)constant->bytecodes);
    assert_int_equal(sf_fast_method_id(sf_fast_of(walker), (uintptr_t)&jvm.method), found);
}

static void a_current_method_is_cached(void **state)
{
    (void)state;
    expect_method(&jvm.usual_id, &jvm.constants[0]);
    jvm.klass.method_ids = NULL;
    expect_method(&jvm.usual_id, &jvm.constants[0]);
}

static void a_new_version_at_the_same_address_has_its_own_bytecodes(void **state)
{
    (void)state;
    expect_method(&jvm.usual_id, &jvm.constants[0]);
    jvm.klass.pool = &jvm.pools[1];
    jvm.method.constant = &jvm.constants[1];
    expect_method(&jvm.usual_id, &jvm.constants[1]);
}

static void an_obsolete_methods_id_does_not_pass_to_its_successor(void **state)
{
    (void)state;
    expect_method(&jvm.usual_id, &jvm.constants[0]);

    /* The usual id goes to the new version, and JVMTI makes another for the old one. */
    jvm.klass.pool = &jvm.pools[1];
    jvm.usual_id = NULL;
    jvm.obsolete_id = &jvm.method;
    jvm.constants[0].id_number = 1;
    expect_method(&jvm.obsolete_id, &jvm.constants[0]);

    /* A third version takes the memory of the first, whose id is left as it was. */
    jvm.klass.pool = &jvm.pools[0];
    jvm.usual_id = &jvm.method;
    jvm.constants[0].id_number = 0;
    expect_method(&jvm.usual_id, &jvm.constants[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_current_method_is_cached, load_the_class),
        cmocka_unit_test_setup(a_new_version_at_the_same_address_has_its_own_bytecodes,
                               load_the_class),
        cmocka_unit_test_setup(an_obsolete_methods_id_does_not_pass_to_its_successor,
                               load_the_class),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sf_walker_destroy(walker);
    return failures;
}
