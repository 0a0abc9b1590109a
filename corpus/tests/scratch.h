/* A pack file for one test, which vanishes with the process. */
#ifndef SF_CORPUS_TESTS_SCRATCH_H
#define SF_CORPUS_TESTS_SCRATCH_H

#include "corpus/pack/select.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

struct scratch {
    int file;
    char path[32];
};

static inline struct scratch scratch_file(void)
{
    struct scratch scratch = {.file = memfd_create("pack", 0)};
    assert_true(scratch.file >= 0);
    snprintf(scratch.path, sizeof scratch.path, "/proc/self/fd/%d", scratch.file);
    return scratch;
}

static inline struct sf_pack_writer *scratch_writer(const struct scratch *scratch,
                                                    struct sf_pack_options options)
{
    struct sf_error error;
    struct sf_pack_writer *writer = sf_pack_writer_create(scratch->path, &options, &error);
    if (!writer)
        fail_msg("%s", error.message);
    return writer;
}

static inline struct sf_pack *scratch_open(const struct scratch *scratch)
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(scratch->path, &error);
    if (!pack)
        fail_msg("%s", error.message);
    return pack;
}

static inline void finish_writer(struct sf_pack_writer *writer)
{
    struct sf_error error;
    assert_true(sf_pack_writer_finish(writer, &error));
    sf_pack_writer_destroy(writer);
}

/* The caller frees the result. */
static inline uint8_t *scratch_bytes(const struct scratch *scratch, size_t *size)
{
    *size = (size_t)lseek(scratch->file, 0, SEEK_END);
    uint8_t *bytes = malloc(*size + 1);
    assert_int_equal(pread(scratch->file, bytes, *size, 0), *size);
    return bytes;
}

#endif
