/* ZGC's coloured references. After a collection most of them still hold an object's old address,
 * until someone loads them; the collector's forwarding tables give the new one. */
#ifndef SF_CORE_ZGC_H
#define SF_CORE_ZGC_H

#include "surefoot.h"

struct sf_vm;

enum sf_zgc_kind {
    SF_ZGC_NONE,
    SF_ZGC_SINGLE,       /* colours in the high bits, which select a view of the same memory */
    SF_ZGC_GENERATIONAL, /* colours in the low bits */
};

/* The constant part of a ZGeneration: two pointers that identify it, and its forwarding table. */
#define SF_ZGC_GENERATION_SIZE 32

struct sf_zgc {
    enum sf_zgc_kind kind;
    uint64_t old, young; /* the addresses of those parts, or 0 */
    uint64_t table;      /* of a single generation, or 0 */

    /* Offsets and addresses from VMStructs, whose names differ with the kind and the release. */
    uint64_t globals, stale_mask, offset_mask;
    uint64_t granules, page_start, alignment_shift, entry_count, entries;
};

/* Fills vm->zgc. What cannot be found makes later lookups fail. */
void sf_zgc_locate(struct sf_vm *vm, bool generational);

/* Turns a reference from the heap or from a handle into its object's address, or 0 for null. */
bool sf_zgc_resolve(const struct sf_vm *vm, uint64_t *reference);

#endif
