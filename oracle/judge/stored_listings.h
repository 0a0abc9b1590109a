/* Holds a walk to the listings that were stored with its snapshot. */
#ifndef SF_ORACLE_JUDGE_STORED_LISTINGS_H
#define SF_ORACLE_JUDGE_STORED_LISTINGS_H

#include "oracle/judge/listing.h"

struct sf_misdescribed {
    const char *cause; /* NULL if every frame agrees */
    size_t frame;
    struct sf_listing code, method; /* of that frame */
};

/* NULL if the snapshot has none. */
const struct sf_answer *sf_stored_listings(const struct sf_snapshot *snapshot);

/* Finds the first frame that differs from them. False if memory ran out. */
bool sf_find_misdescribed(const struct sf_snapshot *snapshot, struct sf_walker *walker,
                          const struct sf_trace *trace, struct sf_misdescribed *found);

#endif
