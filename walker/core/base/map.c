#include "walker/core/base/map.h"

#include <stdlib.h>
#include <string.h>

void sf_map_deinit(struct sf_map *map)
{
    free(map->entries);
    *map = (struct sf_map){0};
}

void sf_map_clear(struct sf_map *map)
{
    if (map->count > 0)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

static struct sf_map_entry *entry_for(const struct sf_map *map, uint64_t key)
{
    size_t index = sf_hash_word(key) & (map->capacity - 1);
    while (map->entries[index].used && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

bool sf_map_reserve(struct sf_map *map, size_t count)
{
    if (count <= map->capacity / 2)
        return true;
    if (count > SIZE_MAX / 4)
        return false;
    struct sf_map grown = {.capacity = 16, .count = map->count};
    while (grown.capacity / 2 < count)
        grown.capacity *= 2;
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            *entry_for(&grown, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

uint64_t *sf_map_find(const struct sf_map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct sf_map_entry *entry = entry_for(map, key);
    return entry->used ? &entry->value : NULL;
}

bool sf_map_put(struct sf_map *map, uint64_t key, uint64_t value)
{
    uint64_t *existing = sf_map_find(map, key);
    if (existing) {
        *existing = value;
        return true;
    }
    if (!sf_map_reserve(map, map->count + 1))
        return false;
    *entry_for(map, key) = (struct sf_map_entry){key, value, true};
    map->count++;
    return true;
}
