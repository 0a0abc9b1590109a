/* A real JVM is given secrets. A raw pack has each of them, and a scrubbed pack has none. */
#include "corpus/capture/capture.h"
#include "corpus/pack/blocks.h"
#include "corpus/tests/jvm.h"
#include "corpus/tests/scratch.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#define JAVA_ARGUMENTS                                                                             \
    "-Dpassword=kiwi-in-a-property", "-cp", SECRETS_CLASSES, "Secrets", "plum-in-an-argument", NULL

enum {
    STOPS = 40,
    MAX_THREADS = 32,
};

struct secret_search {
    const char *text;
    struct sf_map searched;
    bool in_memory;
    bool in_registers;
};

/* Whether the bytes hold the text. An int over half of a pointer does not count: the scrub keeps
 * that if the result is a valid pointer. */
static bool holds(const void *bytes, size_t size, const char *text)
{
    const uint8_t *end = (const uint8_t *)bytes + size;
    size_t length = strlen(text);
    for (const uint8_t *at = bytes; (at = memmem(at, (size_t)(end - at), text, length)); at++)
        if (length > 4 || end - at < 8 || memcmp(at + 5, "\x7f\0", 3) != 0)
            return true;
    return false;
}

static void search_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)address;
    struct secret_search *search = context;
    /* Snapshots share most pieces. */
    if (sf_map_find(&search->searched, (uintptr_t)bytes))
        return;
    assert_true(sf_map_put(&search->searched, (uintptr_t)bytes, 0));
    search->in_memory |= holds(bytes, size, search->text);
}

static struct secret_search search_pack(struct sf_pack *pack, const char *text)
{
    struct secret_search search = {.text = text};
    for (size_t i = 0; i < sf_pack_count(pack); i++) {
        const struct sf_registers *registers = &sf_pack_switch(pack, i)->thread.registers;
        search.in_registers |= holds(registers->value, sizeof registers->value, text);
        sf_pack_visit_memory(pack, search_piece, &search);
        const struct sf_modules *modules = sf_pack_target(pack)->modules;
        for (size_t m = 0; m < modules->count; m++)
            assert_null(strchr(modules->items[m].name, '/'));
    }
    sf_map_deinit(&search.searched);
    return search;
}

/* Everything in the file, its strings and description included. The caller frees the items. */
static struct sf_buffer entries_of(const struct scratch *file)
{
    size_t size;
    uint8_t *bytes = scratch_bytes(file, &size);
    struct sf_buffer entries;
    struct sf_error error;
    bool partial;
    assert_true(sf_blocks_read(bytes, size, &entries, &partial, &error));
    free(bytes);
    return entries;
}

static void capture_all_threads(const struct scratch files[2])
{
    struct test_jvm jvm;
    struct sf_error error;
    struct sf_pack_writer *writers[2];
    struct sf_capturer *capturers[2];
    jvm_start(&jvm, (const char *[]){JAVA_ARGUMENTS});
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

static void assert_secrets_only_in_raw(const struct scratch files[2], bool has_first_thread)
{
    const struct {
        const char *what, *text;
        bool is_sampled, is_in_registers;
    } secrets[] = {
        {"a long", "Zq7&papy", true, true},
        {"an int", "j9\xfbQ", true, false},
        {"a native buffer", "melon-in", true, false},
        {"the environment", "mango-in", has_first_thread, false},
        {"a property", "kiwi-in-", has_first_thread, false},
        {"an argument", "plum-in-", has_first_thread, false},
        {"the JDK's path", getenv("JAVA_HOME"), has_first_thread, false},
        {"the class path", SECRETS_CLASSES, true, false},
    };
    struct sf_pack *scrubbed = scratch_open(&files[0]);
    struct sf_pack *raw = scratch_open(&files[1]);
    struct sf_buffer entries = entries_of(&files[0]);
    for (size_t i = 0; i < SF_COUNT_OF(secrets); i++) {
        const char *text = secrets[i].text;
        struct secret_search found = search_pack(raw, text);
        if ((secrets[i].is_sampled && !found.in_memory) ||
            (secrets[i].is_in_registers && !found.in_registers))
            fail_msg("%s is not even in the raw pack", secrets[i].what);
        found = search_pack(scrubbed, text);
        if (found.in_memory || found.in_registers || holds(entries.items, entries.count, text))
            fail_msg("%s is in the scrubbed pack", secrets[i].what);
    }
    free(entries.items);
    sf_pack_close(raw);
    sf_pack_close(scrubbed);
}

static void every_thread_is_scrubbed(void **state)
{
    (void)state;
    const struct scratch files[] = {scratch_file(), scratch_file()};
    capture_all_threads(files);
    assert_secrets_only_in_raw(files, true);
}

static void the_record_command_adds_no_secret(void **state)
{
    (void)state;
    const struct scratch files[] = {scratch_file(), scratch_file()};
    char java[4096];
    snprintf(java, sizeof java, "%s/bin/java", getenv("JAVA_HOME"));
    for (size_t raw = 0; raw < 2; raw++) {
        const char *command[] = {getenv("SUREFOOT"),
                                 "record",
                                 "--interval=5ms",
                                 "--count=200",
                                 "-o",
                                 files[raw].path,
                                 raw ? "--raw" : "--count=200",
                                 "--",
                                 java,
                                 JAVA_ARGUMENTS};
        pid_t child;
        int status;
        assert_true(command[0] &&
                    posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ) ==
                        0 &&
                    waitpid(child, &status, 0) == child && status == 0);
    }
    assert_secrets_only_in_raw(files, false);
}

int main(void)
{
    setenv("TOKEN", "mango-in-the-environment", 1);
    setenv("BUFFER", "melon-in-a-native-buffer " SECRETS_CLASSES, 1);
    setenv("WORD", "Zq7&papy", 1);
    /* No metadata has this address: the JVM puts less than 15 MiB at a multiple of 16. */
    setenv("PIN", "51fb396a", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_is_scrubbed),
        cmocka_unit_test(the_record_command_adds_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
