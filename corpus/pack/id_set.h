/* Sets of small numbers: the pieces and modules that belong to a snapshot. A pack stores them as
 * runs of consecutive numbers. */
#ifndef SF_CORPUS_PACK_ID_SET_H
#define SF_CORPUS_PACK_ID_SET_H

#include "corpus/pack/codec.h"

/* One bit for each number. Zero-initialise one, and free(set.items) at the end. */
struct sf_id_set {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

/* Makes room for the numbers below `limit`. False if memory ran out. */
bool sf_id_set_reserve(struct sf_id_set *set, size_t limit);
bool sf_id_set_add(struct sf_id_set *set, size_t id);
bool sf_id_set_copy(struct sf_id_set *to, const struct sf_id_set *from);
void sf_id_set_clear(struct sf_id_set *set);

static inline bool sf_id_set_has(const struct sf_id_set *set, size_t id)
{
    return id / 64 < set->count && (set->items[id / 64] >> id % 64 & 1U);
}

/* The first member from `id` on, or SIZE_MAX. */
size_t sf_id_set_next(const struct sf_id_set *set, size_t id);

void sf_put_id_set(struct sf_buffer *buffer, const struct sf_id_set *set);
/* Members must be below `limit`, for which `set` has room. With a NULL set, it only checks. */
void sf_get_id_set(struct sf_byte_reader *cursor, size_t limit, struct sf_id_set *set);

#endif
