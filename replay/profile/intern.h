/* Gives each distinct run of bytes a number, counting from 0. Zero-initialise one to start. */
#ifndef SF_REPLAY_PROFILE_INTERN_H
#define SF_REPLAY_PROFILE_INTERN_H

#include "corpus/pack/codec.h"
#include "walker/api/base.h"

struct sf_intern {
    struct sf_buffer bytes;
    SF_ARRAY(size_t) ends;
    struct sf_map by_hash;
    bool failed; /* memory ran out, and the numbers since then mean nothing */
};

/* Leaves it empty, and ready for use again. */
void sf_intern_clear(struct sf_intern *table);

size_t sf_intern(struct sf_intern *table, const void *bytes, size_t size);

/* Lasts until the next sf_intern(). `size` may be NULL. */
const char *sf_interned(const struct sf_intern *table, size_t number, size_t *size);

#endif
