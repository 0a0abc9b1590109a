/* Lists of address ranges. */
#ifndef SF_CORPUS_RANGES_H
#define SF_CORPUS_RANGES_H

#include "walker/api/base.h"

/* An SF_ARRAY. */
struct sf_ranges {
    struct sf_range *items;
    size_t count;
    size_t capacity;
};

static inline struct sf_range sf_range_of(uint64_t start, uint64_t size)
{
    return (struct sf_range){start, start + size};
}

/* Sorts the ranges, and joins those that touch. */
void sf_merge_ranges(struct sf_ranges *ranges);

#endif
