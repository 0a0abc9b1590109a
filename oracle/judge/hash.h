#ifndef SF_ORACLE_JUDGE_HASH_H
#define SF_ORACLE_JUDGE_HASH_H

#include "walker/api/base.h"

#include <string.h>

/* Folds `size` bytes into `hash`. The result is never 0, which keys reserve for "unknown". */
static inline uint64_t sf_hash_text(uint64_t hash, const char *text, size_t size)
{
    uint64_t word = 0;
    for (; size >= sizeof word; text += sizeof word, size -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = sf_hash_word(hash ^ word);
    }
    for (word = size; size > 0; size--)
        word = word << 8 | (uint8_t)text[size - 1];
    hash = sf_hash_word(hash ^ word);
    return hash ? hash : 1;
}

#endif
