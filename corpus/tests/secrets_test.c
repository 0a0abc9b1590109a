/* A real JVM is given secrets. A raw pack has each of them, and a scrubbed pack has none. */
#include "capture/capture.h"
#include "tests/jvm.h"
#include "tests/scratch.h"

#include <string.h>

enum {
    STOPS = 40,
    MAX_THREADS = 32,
};

struct search {
    const char *what;
    const char *text;
    bool in_memory;
    bool in_registers;
};

static void search_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)address;
    struct search *search = context;
    search->in_memory |= memmem(bytes, size, search->text, strlen(search->text)) != NULL;
}

static struct search search_pack(struct sf_pack *pack, struct search search)
{
    for (size_t i = 0; i < sf_pack_count(pack); i++) {
        const struct sf_registers *registers = &sf_pack_switch(pack, i)->thread.registers;
        search.in_registers |= memmem(registers->value, sizeof registers->value, search.text,
                                      strlen(search.text)) != NULL;
        sf_pack_visit_memory(pack, search_piece, &search);
        const struct sf_modules *modules = sf_pack_target(pack)->modules;
        for (size_t m = 0; m < modules->count; m++)
            assert_null(strchr(modules->items[m].name, '/'));
    }
    return search;
}

static void record(const struct scratch files[2])
{
    struct test_jvm jvm;
    struct sf_error error;
    struct sf_pack_writer *writers[2];
    struct sf_capturer *capturers[2];
    jvm_start(&jvm, (const char *[]){"-Dpassword=kiwi-in-a-property", "-cp", SECRETS_CLASSES,
                                     "Secrets", "plum-in-an-argument", NULL});
    for (size_t raw = 0; raw < 2; raw++) {
        writers[raw] = scratch_writer(&files[raw], (struct sf_pack_options){.raw = raw});
        capturers[raw] = sf_capturer_create(&jvm.target, writers[raw], &error);
        assert_non_null(capturers[raw]);
    }
    for (unsigned stop = 0; stop < STOPS; stop++) {
        struct sf_snapshot snapshots[MAX_THREADS];
        jvm_advance(&jvm, 20);
        size_t count = jvm_threads(&jvm, snapshots, MAX_THREADS);
        for (size_t i = 0; i < count * 2; i++)
            assert_true(sf_capture(capturers[i % 2], &snapshots[i / 2], &error));
    }
    for (size_t raw = 0; raw < 2; raw++) {
        sf_capturer_destroy(capturers[raw]);
        finish_writer(writers[raw]);
    }
    jvm_end(&jvm);
}

static void secrets_reach_only_a_raw_pack(void **state)
{
    (void)state;
    setenv("TOKEN", "mango-in-the-environment", 1);
    setenv("BUFFER", "melon-in-a-native-buffer", 1);
    setenv("WORD", "Zq7&papy", 1);
    setenv("PIN", "j9#Q", 1);
    const struct search secrets[] = {
        {"the environment", "mango-in", true, false},
        {"a property", "kiwi-in-", true, false},
        {"an argument", "plum-in-", true, false},
        {"a native buffer", "melon-in", true, false},
        {"a long", "Zq7&papy", true, true},
        {"an int", "j9#Q", true, true},
        {"the JDK's path", getenv("JAVA_HOME"), true, false},
        {"the class path", SECRETS_CLASSES, true, false},
    };
    const struct scratch files[] = {scratch_file(), scratch_file()};
    record(files);

    struct sf_pack *scrubbed = scratch_open(&files[0]);
    struct sf_pack *raw = scratch_open(&files[1]);
    for (size_t i = 0; i < SF_COUNT_OF(secrets); i++) {
        struct search wanted = {secrets[i].what, secrets[i].text, false, false};
        struct search found = search_pack(raw, wanted);
        if (!found.in_memory || (secrets[i].in_registers && !found.in_registers))
            fail_msg("%s is not even in the raw pack", wanted.what);
        found = search_pack(scrubbed, wanted);
        if (found.in_memory || found.in_registers)
            fail_msg("%s is in the scrubbed pack", wanted.what);
    }
    sf_pack_close(raw);
    sf_pack_close(scrubbed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(secrets_reach_only_a_raw_pack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
