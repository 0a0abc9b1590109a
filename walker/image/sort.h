#ifndef SF_IMAGE_SORT_H
#define SF_IMAGE_SORT_H

#include <stdint.h>

/* For qsort(): orders words, or structs that begin with a uint64_t. */
static inline int sf_compare_first_words(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

#endif
