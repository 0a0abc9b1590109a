#include "replay/read/base/pool.h"

#include <stdlib.h>
#include <string.h>

void sf_pool_deinit(struct sf_pool *pool)
{
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    free((void *)pool->blocks.items);
    *pool = (struct sf_pool){0};
}

void *sf_pool_allocate(struct sf_pool *pool, size_t count, size_t size)
{
    if (count == 0)
        return NULL;
    void *block = calloc(count, size);
    if (block && sf_array_push(&pool->blocks, block))
        return block;
    free(block);
    pool->failed = true;
    return NULL;
}

void *sf_pool_copy(struct sf_pool *pool, const void *items, size_t count, size_t size)
{
    void *block = sf_pool_allocate(pool, count, size);
    return block ? memcpy(block, items, count * size) : NULL;
}

const char *sf_pool_copy_text(struct sf_pool *pool, const char *text)
{
    return text ? sf_pool_copy(pool, text, strlen(text) + 1, 1) : NULL;
}
