#include "corpus/pack/pieces.h"

#include "corpus/pack/format.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

#define BYTES_PER_CACHE_SLOT 128
#define MAX_PREFETCHED_PIECES 64

void sf_pieces_deinit(struct sf_pieces *pieces)
{
    free(pieces->all.items);
    sf_map_deinit(&pieces->lines);
    free(pieces->by_line);
    free(pieces->visible.items);
}

static void xor_into(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
    size_t done = 0;
    /* A fixed count lets the compiler use vectors. */
    for (; done + 32 <= size; done += 32)
        for (size_t i = 0; i < 32; i++)
            to[done + i] ^= from[done + i];
    for (; done < size; done++)
        to[done] ^= from[done];
}

bool sf_pieces_decode(struct sf_pieces *pieces, struct sf_byte_reader *body)
{
    size_t distance = sf_get_at_most(body, pieces->all.count);
    uint64_t address;
    if (distance > 0) {
        const struct sf_piece *old = &pieces->all.items[pieces->all.count - distance];
        address = old->address;
        if (body->left != old->size)
            sf_byte_reader_fail(body);
        xor_into(body->at, old->bytes, body->left);
    } else {
        address = sf_get_delta(body, &pieces->end_of_last);
        pieces->end_of_last += body->left;
    }
    if (body->left == 0 || body->left > SF_PACK_LINE - address % SF_PACK_LINE ||
        pieces->all.count == SF_PACK_MAX_PIECES) {
        sf_byte_reader_fail(body);
        return true;
    }
    return sf_array_push(&pieces->all, (struct sf_piece){address, body->at, body->left});
}

bool sf_pieces_index(struct sf_pieces *pieces)
{
    const struct sf_piece *all = pieces->all.items;
    pieces->by_line = calloc(pieces->all.count + 1, sizeof *pieces->by_line);
    if (!pieces->by_line || !sf_id_set_reserve(&pieces->visible, pieces->all.count))
        return false;

    /* A counting sort, which keeps each line's pieces in the order of their numbers. */
    for (size_t id = 0; id < pieces->all.count; id++) {
        uint64_t *count = sf_map_find(&pieces->lines, all[id].address / SF_PACK_LINE);
        if (count)
            ++*count;
        else if (!sf_map_put(&pieces->lines, all[id].address / SF_PACK_LINE, 1))
            return false;
    }
    uint64_t start = 0;
    for (size_t i = 0; i < pieces->lines.capacity; i++) {
        struct sf_map_entry *line = &pieces->lines.entries[i];
        uint64_t count = line->used ? line->value : 0;
        line->value = start << 32 | start;
        start += count;
    }
    for (size_t id = 0; id < pieces->all.count; id++) {
        uint64_t *range = sf_map_find(&pieces->lines, all[id].address / SF_PACK_LINE);
        pieces->by_line[(uint32_t)(*range)++] = (struct sf_line_piece){
            (uint32_t)id, (uint16_t)(all[id].address % SF_PACK_LINE), (uint16_t)all[id].size};
    }
    return true;
}

static struct sf_recent_piece *recent_at(struct sf_pieces *pieces, uint64_t address)
{
    return &pieces->recent[sf_hash_word(address / BYTES_PER_CACHE_SLOT) % SF_RECENT_PIECES];
}

static struct sf_recent_piece as_recent(const struct sf_pieces *pieces,
                                        const struct sf_piece *piece)
{
    return (struct sf_recent_piece){piece->address, piece->bytes, (uint32_t)piece->size,
                                    (uint32_t)(piece - pieces->all.items)};
}

static void prefetch_piece(struct sf_pieces *pieces, const struct sf_piece *piece)
{
    for (size_t offset = 0; offset < piece->size; offset += SF_PACK_LINE) {
        *recent_at(pieces, piece->address + offset) = as_recent(pieces, piece);
        __builtin_prefetch(piece->bytes + offset);
    }
}

void sf_pieces_select(struct sf_pieces *pieces, struct sf_byte_reader *cursor, size_t limit)
{
    /* If this snapshot adds only a few pieces, they are its stack, which is sure to be read. */
    if (limit - pieces->visible_limit < MAX_PREFETCHED_PIECES)
        for (size_t id = pieces->visible_limit; id < limit; id++)
            prefetch_piece(pieces, &pieces->all.items[id]);
    sf_get_id_set(cursor, limit, &pieces->visible);
    pieces->visible_limit = limit;
}

/* The visible piece is nearly always the newest for its address when the snapshot was written, so
 * search back from there. */
static const struct sf_piece *find_piece(const struct sf_pieces *pieces, uint64_t address)
{
    const uint64_t *range = sf_map_find(&pieces->lines, address / SF_PACK_LINE);
    if (!range)
        return NULL;
    size_t first = *range >> 32;
    size_t low = first;
    for (size_t high = (uint32_t)*range; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pieces->by_line[middle].id < pieces->visible_limit)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > first) {
        struct sf_line_piece piece = pieces->by_line[low];
        if (address % SF_PACK_LINE - piece.offset < piece.size &&
            sf_id_set_has(&pieces->visible, piece.id))
            return &pieces->all.items[piece.id];
    }
    return NULL;
}

/* Most reads hit a piece that an earlier snapshot has read. */
static const struct sf_recent_piece *find_piece_cached(struct sf_pieces *pieces, uint64_t address)
{
    struct sf_recent_piece *piece = recent_at(pieces, address);
    if (address - piece->address < piece->size && sf_id_set_has(&pieces->visible, piece->id))
        return piece;
    const struct sf_piece *found = find_piece(pieces, address);
    if (!found)
        return NULL;
    *piece = as_recent(pieces, found);
    return piece;
}

/* memcpy() with a constant size is inlined. */
static void copy(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint16_t))
        memcpy(to, from, sizeof(uint16_t));
    else
        memcpy(to, from, size);
}

static void track_read(struct sf_read_set *reads, const struct sf_recent_piece *piece)
{
    for (size_t i = 0; piece && i < reads->count; i++)
        if (reads->pieces[i] == piece->id)
            return;
    if (piece && reads->count < SF_MAX_TRACKED_PIECES)
        reads->pieces[reads->count++] = piece->id;
    else
        reads->is_complete = false;
}

bool sf_pieces_read(void *context, uint64_t address, void *out, size_t size)
{
    struct sf_pieces *pieces = context;
    for (uint8_t *to = out; size > 0;) {
        const struct sf_recent_piece *piece = find_piece_cached(pieces, address);
        if (pieces->reads)
            track_read(pieces->reads, piece);
        if (!piece)
            return false;
        size_t offset = address - piece->address;
        size_t part = size < piece->size - offset ? size : piece->size - offset;
        copy(to, piece->bytes + offset, part);
        to += part;
        address += part;
        size -= part;
    }
    return true;
}
