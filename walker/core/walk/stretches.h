/* An interrupted pc seldom recurs, but its analysis passes over the next instructions too. This
 * cache says which have the declared frame, and whose debug record they take. */
#ifndef SF_CORE_STRETCHES_H
#define SF_CORE_STRETCHES_H

#include <stddef.h>
#include <stdint.h>

#define SF_CACHED_STRETCHES (1U << 14)
#define SF_STRETCH_SIZE 32

/* Such instructions within one aligned piece of code. */
struct sf_stretch {
    uint32_t number;          /* its address over its size, cut short */
    uint32_t starts;          /* a bit for each byte */
    uint32_t record_distance; /* from its address */
    uint32_t stamp;           /* tells its code from any other at that address */
};

/* Zero-initialise it. */
struct sf_stretches {
    struct sf_stretch items[SF_CACHED_STRETCHES];
};

static inline size_t sf_stretch_index(uint64_t pc)
{
    return pc / SF_STRETCH_SIZE % SF_CACHED_STRETCHES;
}

/* Or NULL. It holds only if the code at its record still has its stamp. */
static inline const struct sf_stretch *sf_stretch_at(const struct sf_stretches *stretches,
                                                     uint64_t pc)
{
    const struct sf_stretch *stretch = &stretches->items[sf_stretch_index(pc)];
    return stretch->number == (uint32_t)(pc / SF_STRETCH_SIZE) &&
                   stretch->starts >> pc % SF_STRETCH_SIZE & 1
               ? stretch
               : NULL;
}

static inline uint64_t sf_stretch_record(const struct sf_stretch *stretch, uint64_t pc)
{
    return pc - pc % SF_STRETCH_SIZE + stretch->record_distance;
}

/* The two cache lines after the pc's own. */
static inline void sf_stretches_prefetch_after(const struct sf_stretches *stretches, uint64_t pc)
{
    __builtin_prefetch(&stretches->items[sf_stretch_index(pc + 4 * (uint64_t)SF_STRETCH_SIZE)]);
    __builtin_prefetch(&stretches->items[sf_stretch_index(pc + 8 * (uint64_t)SF_STRETCH_SIZE)]);
}

/* `starts` has a bit for each byte from the pc on. Those from the record on are left out. */
void sf_stretches_add(struct sf_stretches *stretches, uint64_t pc, uint64_t starts, uint64_t record,
                      uint32_t stamp);

#endif
