#include "replay/triage/groups.h"
#include "replay/triage/signature.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define C_AT(library, function, offset, source, number)                                            \
    {                                                                                              \
        .frame.kind = SF_FRAME_NATIVE, .names = {                                                  \
            .name = (function),                                                                    \
            .module = (library),                                                                   \
            .module_offset = 0x1000 + (offset),                                                    \
            .symbol_offset = (offset),                                                             \
            .file = (source),                                                                      \
            .line = (number)                                                                       \
        }                                                                                          \
    }
#define C(library, function, offset) C_AT(library, function, offset, "", 0)
#define JAVA(how, type, method, at)                                                                \
    {                                                                                              \
        .frame = {.kind = SF_FRAME_##how, .bci = (at)}, .names = {                                 \
            .class_name = (type),                                                                  \
            .name = (method)                                                                       \
        }                                                                                          \
    }
#define STUB(stub)                                                                                 \
    {                                                                                              \
        .frame.kind = SF_FRAME_STUB, .names.name = (stub)                                          \
    }

/* Adds an incident with these frames, the faulting one first. */
#define CRASH(name, kind, ...)                                                                     \
    add_crash(name, SF_CAUSE_##kind, (struct sf_stack_frame[]){__VA_ARGS__},                       \
              SF_COUNT_OF(((struct sf_stack_frame[]){__VA_ARGS__})))

static struct sf_json incidents;

static void add_crash(const char *name, enum sf_cause_kind kind,
                      const struct sf_stack_frame *frames, size_t count)
{
    struct sf_cause cause = {.kind = kind};
    for (size_t i = 0; i < count; i++)
        assert_true(sf_stack_add(&cause.stack, &frames[i]));
    struct sf_signature signature = {0};
    sf_sign_crash(&(struct sf_crash){.signal = "SIGSEGV"}, &cause, &signature);
    sf_cause_deinit(&cause);

    struct sf_json incident = sf_json_object();
    sf_json_add_text(&incident, "path", name);
    sf_signature_to_json(&signature, &incident);
    if (!incidents.value)
        incidents = sf_json_array();
    sf_json_add(&incidents, NULL, incident);
}

/* One line for each group: its signature, and its inputs. */
static void expect_groups(const char *expected)
{
    char text[1024] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    struct sf_json groups = sf_group_incidents(incidents.value);
    for (size_t i = 0; i < sf_json_length(groups.value); i++) {
        json_object *group = json_object_array_get_idx(groups.value, i);
        json_object *inputs = sf_json_get(group, "inputs");
        fprintf(stream, "%s:", sf_json_get_text(group, "signature"));
        for (size_t j = 0; j < sf_json_length(inputs); j++)
            fprintf(stream, " %s", json_object_get_string(json_object_array_get_idx(inputs, j)));
        fputc('\n', stream);
    }
    fclose(stream);
    json_object_put(groups.value);
    json_object_put(incidents.value);
    incidents.value = NULL;
    assert_string_equal(text, expected);
}

static void a_library_gives_one_group_whatever_is_known_of_it(void **state)
{
    (void)state;
    CRASH("bare", NULL_POINTER, C("libdb987654.so", "", 8), JAVA(JNI, "Db", "get", 0));
    CRASH("symbols", NULL_POINTER, C("libdb123456.so", "parse.isra.0", 8),
          JAVA(JNI, "Db", "get", 0));
    CRASH("lines", NULL_POINTER, C_AT("libdb555555.so", "parse", 8, "/src/db.c", 21),
          JAVA(JNI, "Db", "get", 0));
    CRASH("other", NULL_POINTER, C_AT("libdb555555.so", "parse", 40, "/src/db.c", 30),
          JAVA(JNI, "Db", "get", 0));
    expect_groups("null_pointer in parse at db.c:21: bare symbols lines\n"
                  "null_pointer in parse at db.c:30: other\n");
}

static void a_helper_is_told_apart_by_its_caller(void **state)
{
    (void)state;
    CRASH("get", BAD_ACCESS, C("libdb.so", "parse", 8), C("libdb.so", "get", 4));
    CRASH("put", BAD_ACCESS, C("libdb.so", "parse", 8), C("libdb.so", "put", 4));
    expect_groups("bad_access in parse from get: get\n"
                  "bad_access in parse from put: put\n");
}

static void an_input_that_fits_two_groups_joins_neither(void **state)
{
    (void)state;
    CRASH("read", BAD_ACCESS, C("libc.so.6", "memcpy", 9), C("libdb.so", "read", 1),
          JAVA(JNI, "Db", "go", 0));
    CRASH("log", BAD_ACCESS, C("libc.so.6", "", 9), JAVA(JNI, "Db", "go", 0));
    expect_groups("bad_access in read: read log\n");

    CRASH("read", BAD_ACCESS, C("libc.so.6", "memcpy", 9), C("libdb.so", "read", 1),
          JAVA(JNI, "Db", "go", 0));
    CRASH("write", BAD_ACCESS, C("libdb.so", "write", 2), JAVA(JNI, "Db", "go", 0));
    CRASH("log", BAD_ACCESS, C("libc.so.6", "", 9), JAVA(JNI, "Db", "go", 0));
    expect_groups("bad_access in Db.go: log\n"
                  "bad_access in read: read\n"
                  "bad_access in write: write\n");
}

static void unsafe_gives_one_group_in_every_tier(void **state)
{
    (void)state;
    CRASH("8", BAD_ACCESS, C("libjvm.so", "Unsafe_GetNativeLong", 7),
          JAVA(JNI, "sun/misc/Unsafe", "getLong", 0), JAVA(INTERPRETED, "App", "peek", 4),
          JAVA(INTERPRETED, "App", "sum", 9));
    CRASH("c2", BAD_ACCESS, JAVA(INLINED, "jdk/internal/misc/Unsafe", "getLong", 3),
          JAVA(INLINED, "App", "peek", 4), JAVA(COMPILED, "App", "sum", 9));
    CRASH("stub", BAD_ACCESS, STUB("jlong_disjoint_arraycopy"), JAVA(COMPILED, "App", "peek", 4));
    CRASH("log", BAD_ACCESS, JAVA(COMPILED, "App", "sum", SF_NO_BCI));
    expect_groups("bad_access in App.peek: 8 c2 stub log\n");
}

static void a_recursion_gives_one_group_wherever_the_stack_ends(void **state)
{
    (void)state;
#define ODD C("libx.so", "odd", 1)
#define EVEN C("libx.so", "even", 2)
    CRASH("odd", STACK_OVERFLOW, ODD, EVEN, ODD, EVEN, ODD, EVEN, ODD, EVEN);
    CRASH("leaf", STACK_OVERFLOW, C("libx.so", "add", 3), EVEN, ODD, EVEN, ODD, EVEN, ODD, EVEN,
          ODD);
    CRASH("log", STACK_OVERFLOW, ODD);
    expect_groups("stack_overflow in even: odd leaf log\n");
}

static void the_jvm_is_known_by_function_and_its_collectors_as_one(void **state)
{
    (void)state;
    CRASH("11", NULL_POINTER, C("libjvm.so", "_ZN4Node4hashEv", 5),
          C("libjvm.so", "Compile::run", 1));
    CRASH("21", NULL_POINTER, C("libjvm.so", "Node::hash() const", 77));
    CRASH("g1", BAD_ACCESS, C("libjvm.so", "copy", 1), C("libjvm.so", "WorkerThread::run()", 1));
    CRASH("ps", NULL_POINTER, C("libjvm.so", "mark", 1), C("libjvm.so", "GCTaskThread::run()", 1));
    CRASH("jni", BAD_ACCESS, C("libjvm.so", "jni_GetArrayLength", 1), C("libx.so", "size", 1));
    expect_groups("bad_access in the garbage collector: g1 ps\n"
                  "null_pointer in Node::hash: 11 21\n"
                  "bad_access in size: jni\n");
}

static void deadlocks_are_known_by_their_methods_in_any_order(void **state)
{
    (void)state;
    const struct sf_finding_thread threads[] = {
        {.identity = &(struct sf_thread_identity){.at = "Bank.transfer(Bank.java:9)"}},
        {.identity = &(struct sf_thread_identity){.at = "Bank.audit(Bank.java:20)"}},
        {.identity = &(struct sf_thread_identity){.at = "Bank.transfer(Bank.java:11)"}}};
    const struct sf_finding deadlock = {
        .kind = SF_FINDING_DEADLOCK, .threads = threads, .listed = 3};
    struct sf_signature signature = {0};
    sf_sign_hang(&(struct sf_findings){.items = &deadlock, .count = 1}, &signature);
    assert_string_equal(signature.texts[0], "deadlock in Bank.audit, Bank.transfer");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_gives_one_group_whatever_is_known_of_it),
        cmocka_unit_test(a_helper_is_told_apart_by_its_caller),
        cmocka_unit_test(an_input_that_fits_two_groups_joins_neither),
        cmocka_unit_test(unsafe_gives_one_group_in_every_tier),
        cmocka_unit_test(a_recursion_gives_one_group_wherever_the_stack_ends),
        cmocka_unit_test(the_jvm_is_known_by_function_and_its_collectors_as_one),
        cmocka_unit_test(deadlocks_are_known_by_their_methods_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
