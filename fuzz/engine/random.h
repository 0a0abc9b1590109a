/* Seeded random numbers. Any seed will do. */
#ifndef SF_FUZZ_ENGINE_RANDOM_H
#define SF_FUZZ_ENGINE_RANDOM_H

#include "walker/api/base.h"

static inline uint64_t sf_random(uint64_t *state)
{
    *state += UINT64_C(0x632be59bd9b4e019);
    return sf_hash_word(sf_hash_word(*state));
}

/* Returns 0 if the limit is 0. */
static inline uint64_t sf_random_below(uint64_t *state, uint64_t limit)
{
    return limit > 0 ? sf_random(state) % limit : 0;
}

static inline bool sf_one_in(uint64_t *state, uint64_t odds)
{
    return sf_random_below(state, odds) == 0;
}

#endif
