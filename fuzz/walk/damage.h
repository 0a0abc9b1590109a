/* Damage to memory: how to choose it, and how to read through it. */
#ifndef SF_FUZZ_WALK_DAMAGE_H
#define SF_FUZZ_WALK_DAMAGE_H

#include "fuzz/walk/recipe.h"
#include "walker/api/base.h"

/* `touches` counts the reads that each edit has affected. */
bool sf_read_damaged(const struct sf_memory *memory, const struct sf_recipe *recipe,
                     unsigned touches[SF_MAX_EDITS], uint64_t address, void *out, size_t size);

/* A replacement for `old`, which lies at `address`: a value near it, an edge case, or a cycle. */
uint64_t sf_wrong_value(uint64_t *random, uint64_t address, uint64_t old);

/* Mostly the write as it is; at times a flicker, a hole, or a far larger range. */
struct sf_edit sf_vary_write(uint64_t *random, struct sf_edit edit);

#endif
