/* For a view in which each read is a system call, as another process's is. During a walk, each page
 * is copied once. No copy outlasts its walk, and other reads go straight to the source. */
#ifndef SF_CORE_FAST_PAGE_COPIES_H
#define SF_CORE_FAST_PAGE_COPIES_H

#include "walker/core/base/memory.h"

#define SF_COPIED_PAGES 256

/* Zero-initialise one, and set `source`. */
struct sf_page_copies {
    struct sf_memory source;
    uint64_t walk; /* odd while one is under way */
    struct sf_copy_tag {
        uint64_t address, walk;
    } tags[SF_COPIED_PAGES];
    char pages[SF_COPIED_PAGES][SF_SMALLEST_PAGE];
};

struct sf_memory sf_page_copies_view(struct sf_page_copies *copies);

/* Call it at the start of each walk, and at its end. */
static inline void sf_page_copies_toggle(struct sf_page_copies *copies)
{
    copies->walk++;
}

#endif
