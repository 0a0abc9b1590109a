/* Blocks of memory that are freed together. Zero-initialise one to start. */
#ifndef SF_REPLAY_READ_BASE_POOL_H
#define SF_REPLAY_READ_BASE_POOL_H

#include "walker/api/base.h"

struct sf_pool {
    SF_ARRAY(void *) blocks;
    bool failed; /* memory ran out, and a function below gave NULL for that reason */
};

void sf_pool_deinit(struct sf_pool *pool);

/* Zeroed. NULL if `count` is 0. */
void *sf_pool_allocate(struct sf_pool *pool, size_t count, size_t size);

void *sf_pool_copy(struct sf_pool *pool, const void *items, size_t count, size_t size);

/* NULL for NULL. */
const char *sf_pool_copy_text(struct sf_pool *pool, const char *text);

#endif
