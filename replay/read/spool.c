#include "replay/read/spool.h"

#include "replay/read/core_file/core_dump.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK_SIZE (1 << 17)
#define BLOCK_SIZE 4096

struct spool {
    int source;
    int copy;
    const char *folder;
    uint64_t size;
    uint64_t limit;
    size_t in_size;
    unsigned char in[CHUNK_SIZE];
    unsigned char out[CHUNK_SIZE];
    struct sf_error *error;
};

static bool refill(struct spool *spool)
{
    spool->in_size = 0;
    while (spool->in_size < CHUNK_SIZE) {
        ssize_t got = read(spool->source, spool->in + spool->in_size, CHUNK_SIZE - spool->in_size);
        if (got < 0)
            return sf_fail(spool->error, "%s", strerror(errno));
        if (got == 0)
            break;
        spool->in_size += (size_t)got;
    }
    return true;
}

static bool fail_to_write(const struct spool *spool)
{
    return sf_fail(spool->error, "cannot unpack it in %s: %s (TMPDIR names another folder)",
                   spool->folder, strerror(errno));
}

static bool emit(struct spool *spool, const unsigned char *bytes, size_t size)
{
    static const unsigned char zeros[BLOCK_SIZE];
    if (spool->size == 0)
        spool->limit =
            sf_core_dump_has_magic(bytes, size) ? SF_MAX_SPOOLED_CORE : SF_MAX_SPOOLED_OTHER;
    if (size > spool->limit - spool->size)
        return sf_fail(spool->error, "it unpacks to more than the limit of %u GiB",
                       (unsigned)(spool->limit >> 30));
    for (size_t done = 0; done < size;) {
        size_t piece = size - done < BLOCK_SIZE ? size - done : BLOCK_SIZE;
        ssize_t written = memcmp(bytes + done, zeros, piece) == 0
                              ? (ssize_t)piece
                              : pwrite(spool->copy, bytes + done, piece, (off_t)spool->size);
        if (written <= 0)
            return fail_to_write(spool);
        done += (size_t)written;
        spool->size += (size_t)written;
    }
    return true;
}

static bool copy_plain(struct spool *spool)
{
    while (spool->in_size > 0) {
        if (!emit(spool, spool->in, spool->in_size) || !refill(spool))
            return false;
    }
    return true;
}

static bool unpack_zstd_chunk(struct spool *spool, ZSTD_DCtx *context)
{
    ZSTD_inBuffer in = {spool->in, spool->in_size, 0};
    ZSTD_outBuffer out;
    do {
        out = (ZSTD_outBuffer){spool->out, CHUNK_SIZE, 0};
        size_t result = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(result))
            return sf_fail(spool->error, "cannot unpack its zstd data: %s",
                           ZSTD_getErrorName(result));
        if (!emit(spool, spool->out, out.pos))
            return false;
    } while (in.pos < in.size || out.pos == out.size);
    return true;
}

static bool unpack_zstd(struct spool *spool)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    bool unpacked = context || sf_fail_no_memory(spool->error);
    while (unpacked && spool->in_size > 0)
        unpacked = unpack_zstd_chunk(spool, context) && refill(spool);
    ZSTD_freeDCtx(context);
    return unpacked;
}

static bool unpack_gzip_chunk(struct spool *spool, z_stream *stream)
{
    stream->next_in = spool->in;
    stream->avail_in = (uInt)spool->in_size;
    do {
        stream->next_out = spool->out;
        stream->avail_out = CHUNK_SIZE;
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_STREAM_END) /* another member may follow */
            result = inflateReset(stream);
        if (result != Z_OK && result != Z_BUF_ERROR)
            return sf_fail(spool->error, "cannot unpack its gzip data: %s",
                           stream->msg ? stream->msg : zError(result));
        if (!emit(spool, spool->out, CHUNK_SIZE - stream->avail_out))
            return false;
    } while (stream->avail_in > 0 || stream->avail_out == 0);
    return true;
}

static bool unpack_gzip(struct spool *spool)
{
    enum {
        GZIP_HEADER = 16
    };
    z_stream stream = {0};
    bool unpacked =
        inflateInit2(&stream, GZIP_HEADER + MAX_WBITS) == Z_OK || sf_fail_no_memory(spool->error);
    while (unpacked && spool->in_size > 0)
        unpacked = unpack_gzip_chunk(spool, &stream) && refill(spool);
    inflateEnd(&stream);
    return unpacked;
}

struct format {
    const char *name;
    const char *magic;
    bool (*unpack)(struct spool *spool); /* or NULL */
};

static const struct format *find_format(const struct spool *spool)
{
    static const struct format formats[] = {
        {"zstd", "\x28\xb5\x2f\xfd", unpack_zstd},
        {"gzip", "\x1f\x8b", unpack_gzip},
        {"lz4", "\x04\x22\x4d\x18", NULL},
        {"xz", "\xfd\x37\x7a\x58\x5a", NULL},
        {"zip", "PK\x03\x04", NULL},
        {"plain", "", copy_plain},
    };
    const struct format *format = formats;
    while (strlen(format->magic) > spool->in_size ||
           memcmp(spool->in, format->magic, strlen(format->magic)) != 0)
        format++;
    return format;
}

/* /var/tmp, because /tmp is often held in memory. */
static bool create_copy(struct spool *spool)
{
    const char *folder = getenv("TMPDIR");
    spool->folder = folder && *folder ? folder : "/var/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/surefoot-XXXXXX", spool->folder);
    spool->copy = mkostemp(path, O_CLOEXEC);
    return (spool->copy >= 0 && unlink(path) == 0) || fail_to_write(spool);
}

static bool fill_copy(struct spool *spool)
{
    struct stat status;
    if (spool->source < 0 || fstat(spool->source, &status) != 0)
        return sf_fail(spool->error, "%s", strerror(errno));
    if (!refill(spool))
        return false;
    const struct format *format = find_format(spool);
    if (!format->unpack)
        return sf_fail(spool->error, "it is in %s format: unpack it first", format->name);
    if (format->unpack == copy_plain && S_ISREG(status.st_mode)) {
        spool->copy = spool->source;
        spool->source = -1;
        return true;
    }
    return create_copy(spool) && format->unpack(spool) &&
           (ftruncate(spool->copy, (off_t)spool->size) == 0 || fail_to_write(spool));
}

int sf_spool(const char *path, struct sf_error *error)
{
    struct spool *spool = calloc(1, sizeof *spool);
    if (!spool) {
        sf_fail_no_memory(error);
        return -1;
    }
    spool->error = error;
    spool->copy = -1;
    spool->source = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    bool filled = fill_copy(spool);
    int copy = spool->copy;
    if (spool->source >= 0)
        close(spool->source);
    if (!filled && copy >= 0)
        close(copy);
    free(spool);
    return filled ? copy : -1;
}
