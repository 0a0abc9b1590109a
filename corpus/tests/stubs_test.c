/* Stubs that their blob's name does not describe. A stepped snapshot's label has the name that
 * JVMTI gave the code on top. */
#include "corpus/capture/capture.h"
#include "corpus/tests/scratch.h"
#include "walker/api/base.h"

#include <glob.h>
#include <string.h>

#define CAPACITY 2048

static struct sf_pack *open_pack(const char *path)
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    if (!pack)
        fail_msg("%s: %s", path, error.message);
    return pack;
}

/* How many snapshots have a label that starts so. Each must walk to the root from a stub of this
 * name. */
static size_t count_in_pack(struct sf_pack *pack, const char *label, const char *name)
{
    static struct sf_frame frames[CAPACITY];
    struct sf_error error;
    struct sf_walker *walker = sf_walker_create(sf_pack_target(pack), &error);
    assert_non_null(walker);
    size_t count = 0;
    for (size_t i = 0; i < sf_pack_count(pack); i++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, i);
        if (!snapshot->label || strncmp(snapshot->label, label, strlen(label)) != 0 ||
            strstr(snapshot->label, "callee"))
            continue;
        struct sf_trace trace = {.frames = frames, .capacity = CAPACITY};
        struct sf_description top;
        sf_walk(walker, &snapshot->thread, &trace);
        assert_int_equal(trace.end, SF_END_ROOT);
        assert_int_equal(frames[0].kind, SF_FRAME_STUB);
        sf_describe(walker, &frames[0], &top);
        assert_string_equal(top.name, name);
        count++;
    }
    sf_walker_destroy(walker);
    return count;
}

static void expect_name(const char *pattern, const char *label, const char *name)
{
    glob_t paths;
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct sf_pack *pack = open_pack(paths.gl_pathv[i]);
        count += count_in_pack(pack, label, name);
        sf_pack_close(pack);
    }
    globfree(&paths);
    if (count == 0)
        fail_msg("%s has no snapshot at \"%s\"", pattern, label);
}

static void vtable_and_itable_stubs_have_the_names_that_jvmti_gives(void **state)
{
    (void)state;
    static const char *const patterns[] = {
        PACKS "/x86_64/jdk8-*.pack", PACKS "/x86_64/jdk21-*.pack", PACKS "/x86_64/jdk25-*.pack",
        PACKS "/aarch64/jdk17-dispatch-*.pack"};
    for (size_t i = 0; i < SF_COUNT_OF(patterns); i++) {
        expect_name(patterns[i], "stub: vtable stub", "vtable stub");
        expect_name(patterns[i], "stub: itable stub", "itable stub");
    }
}

static void an_adapter_from_an_aot_cache_is_named_as_any_other(void **state)
{
    (void)state;
    expect_name(PACKS "/x86_64/jdk25-aot-adapters-stepped.pack", "stub: ", "I2C/C2I adapters");
}

/* The pack stands in for the running JVM. */
static void expect_capture_to_keep_trampolines(const char *path)
{
    struct sf_error error;
    struct sf_pack *jvm = open_pack(path);
    const struct sf_target *target = sf_pack_target(jvm);
    struct scratch scratch = scratch_file();
    struct sf_pack_writer *writer =
        scratch_writer(&scratch, (struct sf_pack_options){.arch = target->arch});
    struct sf_capturer *capturer = sf_capturer_create(target, writer, &error);
    assert_non_null(capturer);
    for (size_t i = 0; i < sf_pack_count(jvm); i++)
        assert_true(sf_capture(capturer, sf_pack_switch(jvm, i), &error));
    sf_capturer_destroy(capturer);
    finish_writer(writer);

    struct sf_pack *pack = scratch_open(&scratch);
    assert_int_equal(count_in_pack(pack, "native: no module", "CDS entry trampoline"),
                     sf_pack_count(jvm));
    sf_pack_close(pack);
    sf_pack_close(jvm);
}

static void capture_keeps_the_trampolines_of_a_cds_archive(void **state)
{
    (void)state;
    expect_capture_to_keep_trampolines(PACKS "/x86_64/jdk11-cds-stepped.pack");
    expect_capture_to_keep_trampolines(PACKS "/aarch64/jdk11-cds-stepped.pack");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vtable_and_itable_stubs_have_the_names_that_jvmti_gives),
        cmocka_unit_test(an_adapter_from_an_aot_cache_is_named_as_any_other),
        cmocka_unit_test(capture_keeps_the_trampolines_of_a_cds_archive)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
