/* Removes application data from stacks and registers: keeps small integers and the pointers that a
 * walk can use, and zeroes the rest. */
#ifndef SF_CORPUS_CAPTURE_SCRUB_H
#define SF_CORPUS_CAPTURE_SCRUB_H

#include "walker/api/hotspot.h"

/* What a pointer that is kept may point at, besides the modules. Zero-initialise one. The set
 * should be small: an int stored over half of a stale pointer survives if the result points into
 * it. */
struct sf_scrub {
    SF_ARRAY(struct sf_range) ranges;
    struct sf_map captured; /* the 64 KiB granules that hold captured code or metadata */
    struct sf_map values;
};

void sf_scrub_deinit(struct sf_scrub *scrub);
void sf_scrub_clear(struct sf_scrub *scrub);

/* Each returns false if memory ran out. A pointer just past a range counts as pointing into it. */
bool sf_scrub_allow_range(struct sf_scrub *scrub, struct sf_range range);
bool sf_scrub_allow_near(struct sf_scrub *scrub, struct sf_range range);
bool sf_scrub_allow_value(struct sf_scrub *scrub, uint64_t value);

/* With `has_int_fields`, each 32-bit half of the word is judged by itself. Not for stacks, where
 * that would let UTF-32 text through. */
uint64_t sf_scrub_word(const struct sf_scrub *scrub, const struct sf_vm *vm, uint64_t word,
                       bool has_int_fields);

/* The address in a word, without the signature that AArch64 may put above it. */
uint64_t sf_without_signature(const struct sf_vm *vm, uint64_t word);

/* Overwrites the directories of an absolute path, and leaves any other text alone. */
void sf_scrub_path(uint8_t *text, size_t size);

#endif
