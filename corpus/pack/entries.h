/* Opens a pack from its entries, bypassing checksums and compression. */
#ifndef SF_CORPUS_PACK_ENTRIES_H
#define SF_CORPUS_PACK_ENTRIES_H

#include "corpus/pack/codec.h"
#include "corpus/pack/reader.h"

/* Like sf_pack_open(), for the decompressed entries. Takes over their memory, even on failure. */
struct sf_pack *sf_pack_open_entries(struct sf_buffer entries, struct sf_error *error);

#endif
