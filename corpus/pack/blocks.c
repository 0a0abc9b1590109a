#include "corpus/pack/blocks.h"

#include "corpus/pack/format.h"
#include "corpus/pack/reader.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_d_stableOutBuffer */
#include <zstd.h>

enum {
    FAST_LEVEL = 3,
    FAST_WINDOW_LOG = 23,
    COMPACT_LEVEL = 19,
    COMPACT_WINDOW_LOG = 25,
    HUGE_PAGE_SIZE = 2 << 20,
};

struct file_header {
    char magic[SF_PACK_MAGIC_SIZE];
    uint32_t version;
    uint32_t crc;
};

struct block_header {
    uint32_t size;
    uint32_t plain_size;
    uint32_t payload_crc;
    uint32_t crc;
};

static uint32_t crc_of(const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

static uint32_t crc_of_header(const void *header)
{
    return crc_of(header, SF_PACK_HEADER_SIZE - sizeof(uint32_t));
}

static bool fail_to_write(struct sf_error *error)
{
    return sf_fail(error, "cannot write the pack: %s", strerror(errno));
}

static bool fail_too_large(struct sf_error *error)
{
    return sf_fail(error, "the pack is too large: the limit is %u MiB before compression",
                   (unsigned)(SF_PACK_MAX_PLAIN_SIZE >> 20));
}

static bool write_all(struct sf_block_writer *writer, const void *bytes, size_t size,
                      struct sf_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(writer->file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_to_write(error);
        if (written > 0)
            done += (size_t)written;
    }
    writer->file_size += size;
    return true;
}

bool sf_block_writer_init(struct sf_block_writer *writer, int file, bool compact,
                          struct sf_error *error)
{
    *writer = (struct sf_block_writer){.file = file, .zstd = ZSTD_createCCtx()};
    if (!writer->zstd)
        return sf_fail_no_memory(error);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
                           compact ? COMPACT_LEVEL : FAST_LEVEL);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog,
                           compact ? COMPACT_WINDOW_LOG : FAST_WINDOW_LOG);
    struct file_header header = {.version = SF_PACK_VERSION};
    memcpy(header.magic, SF_PACK_MAGIC, sizeof header.magic);
    header.crc = crc_of_header(&header);
    return write_all(writer, &header, sizeof header, error);
}

void sf_block_writer_deinit(struct sf_block_writer *writer)
{
    if (writer->file >= 0)
        close(writer->file);
    ZSTD_freeCCtx(writer->zstd);
    free(writer->block.items);
}

/* Compresses into writer->block, behind room for a header. */
static bool compress_block(struct sf_block_writer *writer, ZSTD_inBuffer in, bool last,
                           struct sf_error *error)
{
    struct sf_buffer *block = &writer->block;
    block->count = 0;
    if (!sf_array_reserve(block, SF_PACK_HEADER_SIZE))
        return sf_fail_no_memory(error);
    block->count = SF_PACK_HEADER_SIZE;
    size_t pending;
    do {
        if (!sf_array_reserve(block, ZSTD_CStreamOutSize()))
            return sf_fail_no_memory(error);
        ZSTD_outBuffer out = {block->items, block->capacity, block->count};
        pending = ZSTD_compressStream2(writer->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(pending))
            return sf_fail(error, "cannot compress the pack: %s", ZSTD_getErrorName(pending));
        block->count = out.pos;
    } while (pending > 0);
    return true;
}

bool sf_block_write(struct sf_block_writer *writer, const uint8_t *plain, size_t size, bool last,
                    struct sf_error *error)
{
    if (size > SF_PACK_MAX_PLAIN_SIZE - writer->plain_size)
        return fail_too_large(error);
    writer->plain_size += size;
    if (!compress_block(writer, (ZSTD_inBuffer){plain, size, 0}, last, error))
        return false;

    struct sf_buffer *block = &writer->block;
    struct block_header header = {.size = (uint32_t)(block->count - sizeof header),
                                  .plain_size = (uint32_t)size};
    header.payload_crc = crc_of(block->items + sizeof header, header.size);
    header.crc = crc_of_header(&header);
    memcpy(block->items, &header, sizeof header);
    if (!write_all(writer, block->items, block->count, error))
        return false;
    if (!last)
        return true;
    int file = writer->file;
    writer->file = -1;
    return close(file) == 0 || fail_to_write(error);
}

bool sf_pack_has_magic(const void *bytes, size_t size)
{
    return size >= SF_PACK_MAGIC_SIZE && memcmp(bytes, SF_PACK_MAGIC, SF_PACK_MAGIC_SIZE) == 0;
}

bool sf_blocks_check_start(const uint8_t *file, size_t size, struct sf_error *error)
{
    struct file_header header;
    if (size == 0)
        return sf_fail(error, "the file is empty");
    if (memcmp(file, SF_PACK_MAGIC, size < sizeof header.magic ? size : sizeof header.magic) != 0)
        return sf_fail(error, "not a Surefoot pack");
    if (size < sizeof header)
        return sf_fail(error, "the pack is truncated before its first snapshot");
    memcpy(&header, file, sizeof header);
    if (header.crc != crc_of_header(&header) || header.version == 0)
        return sf_fail(error, "the pack is damaged: its header fails the checksum");
    if (header.version > SF_PACK_VERSION)
        return sf_fail(error, "the pack has the newer format %u; this Surefoot reads up to %d",
                       header.version, SF_PACK_VERSION);
    return true;
}

/* Checks every whole block. Gives the offset behind the last, and their size decompressed. */
static bool check_blocks(const uint8_t *file, size_t size, size_t *end, size_t *plain_size,
                         struct sf_error *error)
{
    struct block_header header;
    *plain_size = 0;
    for (*end = SF_PACK_HEADER_SIZE; size - *end >= sizeof header;
         *end += sizeof header + header.size) {
        memcpy(&header, file + *end, sizeof header);
        bool intact = header.crc == crc_of_header(&header);
        if (intact && header.size > size - *end - sizeof header)
            break;
        if (!intact || header.payload_crc != crc_of(file + *end + sizeof header, header.size))
            return sf_fail(error, "the pack is damaged: the block at byte %zu fails its checksum",
                           *end);
        *plain_size += header.plain_size;
        if (*plain_size > SF_PACK_MAX_PLAIN_SIZE)
            return fail_too_large(error);
    }
    return true;
}

/* With small pages, touching the output for the first time takes as long as decompressing it. */
static void prefer_huge_pages(const struct sf_buffer *buffer)
{
    size_t skipped = (0 - (uintptr_t)buffer->items) % HUGE_PAGE_SIZE;
    if (buffer->capacity > skipped + HUGE_PAGE_SIZE)
        madvise(buffer->items + skipped, buffer->capacity - skipped, MADV_HUGEPAGE);
}

static bool decompress_blocks(ZSTD_DCtx *zstd, const uint8_t *file, size_t end,
                              struct sf_buffer *plain, struct sf_error *error)
{
    prefer_huge_pages(plain);
    /* The output doubles as zstd's window, which saves a copy of everything. */
    ZSTD_DCtx_setParameter(zstd, ZSTD_d_stableOutBuffer, 1);
    ZSTD_outBuffer out = {plain->items, plain->capacity, 0};
    struct block_header header;
    for (size_t at = SF_PACK_HEADER_SIZE; at < end; at += sizeof header + header.size) {
        memcpy(&header, file + at, sizeof header);
        ZSTD_inBuffer in = {file + at + sizeof header, header.size, 0};
        size_t result = ZSTD_decompressStream(zstd, &out, &in);
        plain->count += header.plain_size;
        if (ZSTD_isError(result) || in.pos != in.size || out.pos != plain->count)
            return sf_fail(error, "the pack is damaged: the block at byte %zu does not decompress",
                           at);
    }
    return true;
}

bool sf_blocks_read(const uint8_t *file, size_t size, struct sf_buffer *plain, bool *partial_tail,
                    struct sf_error *error)
{
    size_t end;
    size_t plain_size;
    *plain = (struct sf_buffer){0};
    if (!sf_blocks_check_start(file, size, error) ||
        !check_blocks(file, size, &end, &plain_size, error))
        return false;
    *partial_tail = end < size;
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    bool done = zstd && sf_array_reserve(plain, plain_size + 1)
                    ? decompress_blocks(zstd, file, end, plain, error)
                    : sf_fail_no_memory(error);
    ZSTD_freeDCtx(zstd);
    return done;
}
