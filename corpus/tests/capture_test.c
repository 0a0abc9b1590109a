/* Capture and the scrub lose nothing: a snapshot walks exactly as the stopped JVM did. */
#include "corpus/capture/capture.h"
#include "corpus/tests/jvm.h"
#include "corpus/tests/scratch.h"

#include <inttypes.h>
#include <string.h>

enum {
    STOPS = 20,
    MAX_STOPS = 500,
    MAX_THREADS = 16,
    MAX_FRAMES = 2048,
};

/* The caller frees the result. */
static char *walk_as_text(struct sf_walker *walker, const struct sf_thread *thread)
{
    static struct sf_frame frames[MAX_FRAMES];
    struct sf_trace trace = {.frames = frames, .capacity = MAX_FRAMES};
    sf_walk(walker, thread, &trace);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const struct sf_frame *frame = frames; frame < frames + trace.count; frame++) {
        struct sf_description names;
        sf_describe(walker, frame, &names);
        fprintf(out, "%" PRIx64 " %" PRIx64 " %s %s.%s%s@%d %s:%d %s\n", frame->pc, frame->sp,
                sf_found_by_name(frame->found_by), names.class_name, names.name, names.signature,
                frame->bci, names.file, names.line, names.module);
    }
    fprintf(out, "%s\n", sf_end_name(trace.end));
    fclose(out);
    return text;
}

/* Each snapshot's label is its live walk. Goes on until one of those has the expected text. */
static void record(const char *const *arguments, const char *expected, const struct scratch *file)
{
    struct test_jvm jvm;
    struct sf_error error;
    jvm_start(&jvm, arguments);
    struct sf_pack_writer *writer = scratch_writer(file, (struct sf_pack_options){0});
    struct sf_capturer *capturer = sf_capturer_create(&jvm.target, writer, &error);
    struct sf_walker *walker = sf_walker_create(&jvm.target, &error);
    assert_true(capturer && walker);
    bool seen = false;
    for (unsigned stop = 0; stop < STOPS || !seen; stop++) {
        assert_true(stop < MAX_STOPS);
        struct sf_snapshot snapshots[MAX_THREADS];
        jvm_advance(&jvm, 25);
        size_t count = jvm_threads(&jvm, snapshots, MAX_THREADS);
        for (size_t i = 0; i < count; i++) {
            char *live = walk_as_text(walker, &snapshots[i].thread);
            snapshots[i].label = live;
            seen |= strstr(live, expected) != NULL;
            assert_true(sf_capture(capturer, &snapshots[i], &error));
            free(live);
        }
    }
    sf_walker_destroy(walker);
    sf_capturer_destroy(capturer);
    finish_writer(writer);
    jvm_end(&jvm);
}

/* Other walkers tell a JavaThread from other threads by the first entries of its vtable. */
static void assert_holds_vtable(const struct sf_target *target, uint64_t java_thread)
{
    uint64_t vtable = 0, functions[6] = {0};
    assert_true(sf_read_word(&target->memory, java_thread, &vtable));
    assert_true(sf_read(&target->memory, vtable, functions, sizeof functions));
    for (size_t i = 0; i < SF_COUNT_OF(functions); i++)
        assert_ptr_equal(sf_module_at(target->modules, functions[i]),
                         sf_module_of_jvm(target->modules));
}

static void assert_replays(const char *workload, const char *mode, const char *collector,
                           const char *expected)
{
    struct scratch file = scratch_file();
    record((const char *[]){mode, collector, "-jar", getenv("SUREFOOT_WORKLOADS"), workload, "60",
                            NULL},
           expected, &file);

    struct sf_error error;
    struct sf_pack *pack = scratch_open(&file);
    struct sf_walker *walker = sf_walker_create(sf_pack_target(pack), &error);
    assert_non_null(walker);
    for (size_t i = sf_pack_count(pack); i-- > 0;) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, i);
        char *replayed = walk_as_text(walker, &snapshot->thread);
        if (strcmp(replayed, snapshot->label) != 0) {
            fprintf(stderr, "live:\n%s\nfrom the pack:\n%s\n", snapshot->label, replayed);
            fail();
        }
        free(replayed);
        if (snapshot->thread.java_thread)
            assert_holds_vtable(sf_pack_target(pack), snapshot->thread.java_thread);
    }
    sf_walker_destroy(walker);
    sf_pack_close(pack);
}

static void javac_replays(void **state)
{
    (void)state;
    assert_replays("javac", "-Xmixed", "-XX:+UseG1GC", "surefoot/Javac");
}

static void deoptimization_replays(void **state)
{
    (void)state;
    assert_replays("deoptimization", "-Xbatch", "-XX:+UseSerialGC", "surefoot/Deoptimization");
}

static void code_without_cfi_replays(void **state)
{
    (void)state;
    assert_replays("no-unwind-tables", "-Xmixed", "-XX:+UseG1GC", "surefoot/NoUnwindTables");
}

static void virtual_threads_replay(void **state)
{
    (void)state;
    const char *release = getenv("SUREFOOT_JDK");
    if (release && strtol(release, NULL, 10) < 21)
        skip();
    assert_replays("virtual-threads", "-Xint", "-XX:+UseG1GC",
                   "continuation surefoot/VirtualThreads.descend");
    assert_replays("virtual-threads", "-Xint", "-XX:+UseZGC",
                   "continuation surefoot/VirtualThreads.descend");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(javac_replays),
        cmocka_unit_test(deoptimization_replays),
        cmocka_unit_test(code_without_cfi_replays),
        cmocka_unit_test(virtual_threads_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
