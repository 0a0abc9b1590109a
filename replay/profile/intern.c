#include "replay/profile/intern.h"

#include "oracle/judge/hash.h"

#include <stdlib.h>
#include <string.h>

void sf_intern_clear(struct sf_intern *table)
{
    free(table->bytes.items);
    free(table->ends.items);
    sf_map_deinit(&table->by_hash);
    *table = (struct sf_intern){0};
}

const char *sf_interned(const struct sf_intern *table, size_t number, size_t *size)
{
    size_t start = number > 0 ? table->ends.items[number - 1] : 0;
    if (size)
        *size = table->ends.items[number] - start;
    return (const char *)table->bytes.items + start;
}

size_t sf_intern(struct sf_intern *table, const void *bytes, size_t size)
{
    /* On a collision of hashes, the next free key is taken. */
    uint64_t key = sf_hash_text(0, bytes, size);
    for (const uint64_t *number; (number = sf_map_find(&table->by_hash, key)); key++) {
        size_t known_size;
        const char *known = sf_interned(table, *number, &known_size);
        if (known_size == size && memcmp(known, bytes, size) == 0)
            return *number;
    }
    sf_put_bytes(&table->bytes, bytes, size);
    table->failed = table->failed || table->bytes.failed ||
                    !sf_array_push(&table->ends, table->bytes.count) ||
                    !sf_map_put(&table->by_hash, key, table->ends.count - 1);
    return table->failed ? 0 : table->ends.count - 1;
}
