/* A pack that was cut off keeps its finished snapshots; any other damage is named. */
#include "corpus/pack/blocks.h"
#include "corpus/pack/format.h"
#include "corpus/tests/scratch.h"
#include "walker/api/base.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <zlib.h>

enum {
    COUNT = 5
};

static bool add_numbered(struct sf_pack_writer *writer, uint64_t number, struct sf_error *error)
{
    sf_pack_add_memory(writer, 0x1000, &number, sizeof number);
    return sf_pack_add_snapshot(writer, &(struct sf_snapshot){.tid = number}, error);
}

static void assert_cut_off_after(struct sf_pack *pack, size_t count)
{
    assert_non_null(pack);
    assert_true(sf_pack_is_cut_off(pack));
    assert_int_equal(sf_pack_count(pack), count);
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        assert_int_equal(sf_pack_switch(pack, i)->tid, i);
        assert_true(sf_read_word(&sf_pack_target(pack)->memory, 0x1000, &word));
        assert_int_equal(word, i);
    }
    sf_pack_close(pack);
}

static void assert_refused(const void *bytes, size_t size, const char *cause)
{
    struct sf_error error;
    assert_null(sf_pack_open_bytes(bytes, size, &error));
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" does not say \"%s\"", error.message, cause);
}

/* A finished pack. ends[n] is the size of the file after snapshot n. */
static uint8_t *sample_pack(size_t *size, size_t ends[COUNT])
{
    struct scratch scratch = scratch_file();
    struct sf_error error;
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(add_numbered(writer, i, &error));
        ends[i] = (size_t)lseek(scratch.file, 0, SEEK_END);
    }
    finish_writer(writer);
    return scratch_bytes(&scratch, size);
}

static void truncation_at_every_byte(void **state)
{
    (void)state;
    size_t size;
    size_t ends[COUNT];
    uint8_t *bytes = sample_pack(&size, ends);
    struct sf_error error;
    assert_refused(bytes, 0, "empty");
    for (size_t cut = 1, whole = 0; cut < size; cut++) {
        if (whole < COUNT && cut == ends[whole])
            whole++;
        if (whole == 0)
            assert_refused(bytes, cut, "truncated");
        else
            assert_cut_off_after(sf_pack_open_bytes(bytes, cut, &error), whole);
    }
    free(bytes);
}

static void every_flipped_bit_is_noticed(void **state)
{
    (void)state;
    size_t size;
    size_t ends[COUNT];
    uint8_t *bytes = sample_pack(&size, ends);
    for (size_t bit = 0; bit < size * 8; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_refused(bytes, size, bit / 8 < SF_PACK_MAGIC_SIZE ? "not a Surefoot" : "damaged");
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    bytes[size] = '\n';
    assert_refused(bytes, size + 1, "other bytes follow");
    free(bytes);
}

static void missing_foreign_and_newer_files_are_told_apart(void **state)
{
    (void)state;
    struct sf_error error;
    assert_null(sf_pack_open("no such.pack", &error));
    assert_string_equal(error.message, "No such file or directory");
    assert_null(sf_pack_open(".", &error));
    assert_string_equal(error.message, "Is a directory");
    assert_null(sf_pack_open("/dev/zero", &error));
    assert_string_equal(error.message, "not a Surefoot pack");

    size_t size;
    size_t ends[COUNT];
    uint8_t *bytes = sample_pack(&size, ends);
    bytes[SF_PACK_MAGIC_SIZE] = 2;
    uint32_t crc = (uint32_t)crc32(0, bytes, 12);
    memcpy(bytes + 12, &crc, sizeof crc);
    assert_refused(bytes, size, "newer format 2");
    free(bytes);
}

static void a_pack_that_would_unpack_past_the_limit_is_refused(void **state)
{
    (void)state;
    size_t size;
    size_t ends[COUNT];
    uint8_t *bytes = sample_pack(&size, ends);
    uint8_t *block = bytes + SF_PACK_HEADER_SIZE;
    memset(block + 4, 0xff, 4);
    uint32_t crc = (uint32_t)crc32(0, block, 12);
    memcpy(block + 12, &crc, sizeof crc);
    assert_refused(bytes, size, "the limit is 4000 MiB");
    free(bytes);
}

static struct sf_pack *open_with_entry(uint8_t tag, struct sf_error *error)
{
    const uint8_t entries[] = {SF_ENTRY_START, 2, 0, 0, tag, 1, 'x', SF_ENTRY_END, 0};
    struct scratch scratch = scratch_file();
    struct sf_block_writer writer;
    assert_true(sf_block_writer_init(&writer, dup(scratch.file), false, error));
    assert_true(sf_block_write(&writer, entries, sizeof entries, true, error));
    sf_block_writer_deinit(&writer);
    return sf_pack_open(scratch.path, error);
}

static void only_optional_entries_are_skipped(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_pack *pack = open_with_entry(SF_ENTRY_FIRST_OPTIONAL, &error);
    assert_non_null(pack);
    sf_pack_close(pack);
    assert_null(open_with_entry(SF_ENTRY_FIRST_OPTIONAL - 1, &error));
    assert_non_null(strstr(error.message, "newer"));
    assert_null(open_with_entry(SF_ENTRY_SNAPSHOT, &error));
    assert_string_equal(error.message, "the pack is damaged: entry 1 is malformed");
}

static void a_killed_writer_loses_nothing_finished(void **state)
{
    (void)state;
    struct scratch scratch = scratch_file();
    pid_t child = fork();
    if (child == 0) {
        struct sf_error error;
        struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
        for (size_t i = 0; i < COUNT; i++)
            add_numbered(writer, i, &error);
        sf_pack_add_memory(writer, 0x1000, "unfinished", 10);
        raise(SIGKILL);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_cut_off_after(scratch_open(&scratch), COUNT);
}

static void a_full_disk_loses_nothing_finished(void **state)
{
    (void)state;
    struct scratch scratch = scratch_file();
    struct sf_error error;
    struct sf_pack_writer *writer = scratch_writer(&scratch, (struct sf_pack_options){0});
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    size_t count = 0;
    while (count < 1000 && add_numbered(writer, count, &error))
        count++;
    setrlimit(RLIMIT_FSIZE, &before);

    assert_in_range(count, 1, 999);
    assert_string_equal(error.message, "cannot write the pack: File too large");
    /* There is room again, but a block is missing. */
    assert_false(add_numbered(writer, count, &error) || sf_pack_writer_finish(writer, &error));
    sf_pack_writer_destroy(writer);
    assert_cut_off_after(scratch_open(&scratch), count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncation_at_every_byte),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(missing_foreign_and_newer_files_are_told_apart),
        cmocka_unit_test(a_pack_that_would_unpack_past_the_limit_is_refused),
        cmocka_unit_test(only_optional_entries_are_skipped),
        cmocka_unit_test(a_killed_writer_loses_nothing_finished),
        cmocka_unit_test(a_full_disk_loses_nothing_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
