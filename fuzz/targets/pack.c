/* Reads any bytes as a pack. The target adds valid checksums and compression, so that mutations
 * reach the entries. An input that starts with zstd's magic is the compressed stream instead. */
#include "corpus/pack/format.h"
#include "corpus/pack/select.h"
#include "fuzz/engine/target.h"
#include "fuzz/targets/show.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum {
    MAX_STREAM_OUTPUT = 1 << 20,
    COPIED_SNAPSHOTS = 3,
};

static void put_header(uint8_t *header, const void *fields)
{
    memcpy(header, fields, SF_PACK_HEADER_SIZE - sizeof(uint32_t));
    uint32_t crc = (uint32_t)crc32(0, header, SF_PACK_HEADER_SIZE - sizeof crc);
    memcpy(header + SF_PACK_HEADER_SIZE - sizeof crc, &crc, sizeof crc);
}

/* A pack of one block. */
static char *wrap(const uint8_t *data, size_t size)
{
    const size_t headers = 2 * (size_t)SF_PACK_HEADER_SIZE;
    uint8_t *file = calloc(1, headers + ZSTD_compressBound(size));
    sf_require(file, "the fuzzer has memory");
    uint8_t *payload = file + headers;
    size_t payload_size = size;
    const uint32_t magic = ZSTD_MAGICNUMBER;
    if (size >= sizeof magic && memcmp(data, &magic, sizeof magic) == 0) {
        memcpy(payload, data, size);
        size = ZSTD_getFrameContentSize(data, size) % MAX_STREAM_OUTPUT;
    } else {
        payload_size =
            ZSTD_compress(payload, ZSTD_compressBound(size), data, size, ZSTD_minCLevel());
    }
    put_header(file, SF_PACK_MAGIC "\1\0\0\0");
    put_header(file + SF_PACK_HEADER_SIZE,
               (uint32_t[]){(uint32_t)payload_size, (uint32_t)size,
                            (uint32_t)crc32_z(0, payload, payload_size)});
    char *path = sf_file_of(file, headers + payload_size);
    free(file);
    return path;
}

static void check_piece(void *context, uint64_t address, const uint8_t *bytes, size_t size)
{
    (void)context;
    sf_require(bytes && size > 0 && size <= SF_PACK_LINE - address % SF_PACK_LINE,
               "a snapshot's memory is pieces of the pack");
}

static void copy_snapshots(struct sf_pack *pack)
{
    struct sf_error error;
    struct sf_pack_options options = {.raw = true, .description = sf_pack_description(pack)};
    struct sf_pack_writer *writer = sf_pack_writer_create("/dev/null", &options, &error);
    for (size_t i = 0; writer && i < sf_pack_count(pack) && i < COPIED_SNAPSHOTS; i++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, i);
        sf_pack_visit_memory(pack, check_piece, NULL);
        sf_require(sf_pack_copy_snapshot(pack, snapshot, writer, &error), error.message);
    }
    sf_pack_writer_destroy(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *path = wrap(data, size);
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    if (pack) {
        copy_snapshots(pack);
        sf_pack_close(pack);
        sf_show_file(path);
    }
    return 0;
}
