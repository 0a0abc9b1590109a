/* The memory of a pack that is being read. It is stored in pieces of up to 1 KiB, which snapshots
 * share. Those of the current snapshot are "visible". */
#ifndef SF_CORPUS_PACK_PIECES_H
#define SF_CORPUS_PACK_PIECES_H

#include "corpus/pack/id_set.h"
#include "corpus/pack/read_set.h"
#include "walker/api/base.h"

struct sf_piece {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* An entry in the index of the pieces by line (SF_PACK_LINE). */
struct sf_line_piece {
    uint32_t id;
    uint16_t offset;
    uint16_t size;
};

#define SF_RECENT_PIECES (1U << 14)

struct sf_recent_piece {
    uint64_t address;
    const uint8_t *bytes;
    uint32_t size, id;
};

/* Zero-initialise one. */
struct sf_pieces {
    SF_ARRAY(struct sf_piece) all;
    uint64_t end_of_last;
    struct sf_map lines; /* from a line to its range in `by_line`: start << 32 | end */
    struct sf_line_piece *by_line;
    struct sf_id_set visible;
    size_t visible_limit;
    struct sf_read_set *reads;                       /* where reads are tracked, or NULL */
    struct sf_recent_piece recent[SF_RECENT_PIECES]; /* a cache, by a hash of the address */
};

void sf_pieces_deinit(struct sf_pieces *pieces);

/* Adds the piece of an entry, whose bytes stay where they are. False if memory ran out. */
bool sf_pieces_decode(struct sf_pieces *pieces, struct sf_byte_reader *body);
/* Call once, after the last piece. False if memory ran out. */
bool sf_pieces_index(struct sf_pieces *pieces);

/* Makes visible the set at the cursor, whose members are below `limit`. */
void sf_pieces_select(struct sf_pieces *pieces, struct sf_byte_reader *cursor, size_t limit);
/* The `read` of a struct sf_memory whose context is a struct sf_pieces. */
bool sf_pieces_read(void *context, uint64_t address, void *out, size_t size);

#endif
