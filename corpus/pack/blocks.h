/* The outer layer of a pack: checksummed blocks that together hold one zstd stream. */
#ifndef SF_CORPUS_PACK_BLOCKS_H
#define SF_CORPUS_PACK_BLOCKS_H

#include "corpus/pack/codec.h"
#include "surefoot.h"

struct sf_block_writer {
    int file;
    struct ZSTD_CCtx_s *zstd;
    struct sf_buffer block;
    uint64_t file_size;
    uint64_t plain_size;
};

/* Takes over `file` and writes the file's header. Call deinit even if this fails. */
bool sf_block_writer_init(struct sf_block_writer *writer, int file, bool compact,
                          struct sf_error *error);
void sf_block_writer_deinit(struct sf_block_writer *writer);

/* Writes one block. After the `last`, it closes the file. */
bool sf_block_write(struct sf_block_writer *writer, const uint8_t *plain, size_t size, bool last,
                    struct sf_error *error);

/* Checks the first bytes of a file: its magic, version and checksum. */
bool sf_blocks_check_start(const uint8_t *file, size_t size, struct sf_error *error);

/* Decompresses every whole block into `plain`, which the caller frees even on failure. */
bool sf_blocks_read(const uint8_t *file, size_t size, struct sf_buffer *plain, bool *partial_tail,
                    struct sf_error *error);

#endif
