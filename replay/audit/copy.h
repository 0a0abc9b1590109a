/* Pages copied from a target, so that it can run on, and many threads can read them. */
#ifndef SF_REPLAY_AUDIT_COPY_H
#define SF_REPLAY_AUDIT_COPY_H

#include "walker/api/hotspot.h"

/* Zero-initialise one, and set `source`. While that is set, a read copies the pages that it lacks.
 */
struct sf_copy {
    const struct sf_memory *source;
    struct sf_map indices;     /* by a page's address */
    SF_ARRAY(uint8_t *) pages; /* NULL for one that could not be read */
    bool out_of_memory;
};

struct sf_memory sf_copy_view(struct sf_copy *copy);
void sf_copy_deinit(struct sf_copy *copy);

/* Copies as much as can be read from the range's start. Returns how many bytes that is. */
uint64_t sf_copy_range(struct sf_copy *copy, struct sf_range range);

#endif
