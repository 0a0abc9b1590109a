/* Caches another memory view by the page, for sources where each read is a system call. */
#ifndef SF_REPLAY_READ_BASE_PAGE_CACHE_H
#define SF_REPLAY_READ_BASE_PAGE_CACHE_H

#include "surefoot.h"

#define SF_PAGE_SIZE 4096
#define SF_CACHED_PAGES 1024

/* Zero-initialise one, and set `source`. */
struct sf_page_cache {
    struct sf_memory source;
    uint64_t generation; /* pages of any other generation are stale */
    struct sf_page_tag {
        uint64_t address;
        uint64_t generation;
        bool used;
        bool readable;
    } tags[SF_CACHED_PAGES];
    unsigned char pages[SF_CACHED_PAGES][SF_PAGE_SIZE];
};

struct sf_memory sf_page_cache_view(struct sf_page_cache *cache);

static inline void sf_page_cache_invalidate(struct sf_page_cache *cache)
{
    cache->generation++;
}

#endif
