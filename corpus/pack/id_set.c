#include "corpus/pack/id_set.h"

#include "walker/api/inspection.h"

#include <string.h>

bool sf_id_set_reserve(struct sf_id_set *set, size_t limit)
{
    size_t words = (limit + 63) / 64;
    if (words <= set->count)
        return true;
    if (!sf_array_reserve(set, words - set->count))
        return false;
    memset(set->items + set->count, 0, (words - set->count) * sizeof *set->items);
    set->count = words;
    return true;
}

bool sf_id_set_add(struct sf_id_set *set, size_t id)
{
    if (!sf_id_set_reserve(set, id + 1))
        return false;
    set->items[id / 64] |= UINT64_C(1) << id % 64;
    return true;
}

bool sf_id_set_copy(struct sf_id_set *to, const struct sf_id_set *from)
{
    to->count = 0;
    if (!sf_id_set_reserve(to, from->count * 64))
        return false;
    if (from->count > 0)
        memcpy(to->items, from->items, from->count * sizeof *to->items);
    return true;
}

void sf_id_set_clear(struct sf_id_set *set)
{
    if (set->count > 0)
        memset(set->items, 0, set->count * sizeof *set->items);
}

/* The first number from `id` on whose bit, after XOR with `flip`, is set; or the end of the bits.
 */
static size_t find_bit(const struct sf_id_set *set, size_t id, uint64_t flip)
{
    for (; id / 64 < set->count; id = (id | 63U) + 1) {
        uint64_t bits = (set->items[id / 64] ^ flip) >> id % 64;
        if (bits)
            return id + (size_t)__builtin_ctzll(bits);
    }
    return id;
}

size_t sf_id_set_next(const struct sf_id_set *set, size_t id)
{
    id = find_bit(set, id, 0);
    return id / 64 < set->count ? id : SIZE_MAX;
}

void sf_put_id_set(struct sf_buffer *buffer, const struct sf_id_set *set)
{
    size_t end = 0;
    for (size_t start; (start = sf_id_set_next(set, end)) != SIZE_MAX;) {
        size_t gap = start - end;
        end = find_bit(set, start, UINT64_MAX);
        sf_put_number(buffer, end - start);
        sf_put_number(buffer, gap);
    }
    sf_put_number(buffer, 0);
}

static void add_run(uint64_t *words, size_t start, size_t end)
{
    uint64_t bits = UINT64_MAX << start % 64;
    for (size_t word = start / 64; word < (end - 1) / 64; word++, bits = UINT64_MAX)
        words[word] |= bits;
    words[(end - 1) / 64] |= bits & UINT64_MAX >> (0 - end) % 64;
}

SF_INLINE void get_runs(struct sf_byte_reader *cursor, size_t limit, uint64_t *words,
                        bool only_checks)
{
    /* A copy, which no store to the set can alias. */
    struct sf_byte_reader runs = *cursor;
    size_t end = 0;
    for (size_t length; (length = sf_get_at_most(&runs, limit - end)) > 0;) {
        size_t start = end + sf_get_at_most(&runs, limit - end - length);
        end = start + length;
        if (!only_checks)
            add_run(words, start, end);
    }
    *cursor = runs;
}

void sf_get_id_set(struct sf_byte_reader *cursor, size_t limit, struct sf_id_set *set)
{
    if (!set) {
        get_runs(cursor, limit, NULL, true);
        return;
    }
    sf_id_set_clear(set);
    get_runs(cursor, limit, set->items, false);
}
