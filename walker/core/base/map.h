/* A hash map from words to words. Zero-initialise one to start. */
#ifndef SF_CORE_MAP_H
#define SF_CORE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sf_map_entry {
    uint64_t key;
    uint64_t value;
    bool used;
};

struct sf_map {
    struct sf_map_entry *entries;
    size_t capacity;
    size_t count;
};

void sf_map_deinit(struct sf_map *map);
void sf_map_clear(struct sf_map *map);

/* Makes room for `count` keys in all; up to there, sf_map_put() does not allocate. */
bool sf_map_reserve(struct sf_map *map, size_t count);

/* The key's value, or NULL. The pointer lasts until the next sf_map_put(). */
uint64_t *sf_map_find(const struct sf_map *map, uint64_t key);

/* Adds or replaces. False if memory ran out. */
bool sf_map_put(struct sf_map *map, uint64_t key, uint64_t value);

/* Spreads the bits of a word over the whole result. */
static inline uint64_t sf_hash_word(uint64_t word)
{
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 32;
}

#endif
