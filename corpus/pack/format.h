/* The numbers of the pack format (docs/pack-format.md). Released packs depend on each of them. */
#ifndef SF_CORPUS_PACK_FORMAT_H
#define SF_CORPUS_PACK_FORMAT_H

#include <stdint.h>

#define SF_PACK_MAGIC "\x89SFPACK\n"

enum {
    SF_PACK_VERSION = 1,
    SF_PACK_MAGIC_SIZE = 8,
    /* The file and each block start with 12 bytes and their CRC-32. */
    SF_PACK_HEADER_SIZE = 16,
    /* Memory is stored in pieces, each within one aligned "line" of this size. */
    SF_PACK_LINE = 1024,
    SF_PACK_FLAG_RAW = 1,
};

enum sf_entry_tag {
    SF_ENTRY_START = 1,
    SF_ENTRY_DESCRIPTION = 2,
    SF_ENTRY_STRING = 3,
    SF_ENTRY_PIECE = 4,
    SF_ENTRY_MODULE = 5,
    SF_ENTRY_RULE = 6,
    SF_ENTRY_ROW = 7,
    SF_ENTRY_FUNCTION = 8,
    SF_ENTRY_SNAPSHOT = 9,
    SF_ENTRY_END = 10,
    /* A reader skips the tags from here on that it does not know. */
    SF_ENTRY_FIRST_OPTIONAL = 64,
};

/* Limits, which the writer keeps to as well. */
#define SF_PACK_MAX_PLAIN_SIZE (UINT64_C(4000) << 20)
enum {
    SF_PACK_MAX_DESCRIPTION = 1 << 20,
    SF_PACK_MAX_PIECES = 1 << 24,
    SF_PACK_MAX_MODULES = 1 << 14,
};

#endif
