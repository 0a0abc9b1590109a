/* The instructions around a pc. */
#ifndef SF_REPLAY_READ_STACK_LISTING_H
#define SF_REPLAY_READ_STACK_LISTING_H

#include "walker/api/inspection.h"

#define SF_LISTING_BEFORE 6
#define SF_LISTING_AFTER 4

struct sf_listing {
    uint64_t addresses[SF_LISTING_BEFORE + 1 + SF_LISTING_AFTER]; /* in order; one is the pc */
    size_t count;
};

/* Instructions before the pc are listed only if decoding from the start of the function or blob
 * lands exactly on the pc. */
void sf_list_code(struct sf_walker *walker, uint64_t pc, struct sf_listing *listing);

#endif
