/* A view that reads each page of another view once, since a read from a process is slow. */
#ifndef SF_CORPUS_CAPTURE_PAGES_H
#define SF_CORPUS_CAPTURE_PAGES_H

#include "surefoot.h"
#include "walker/api/base.h"

#define SF_PAGE_SIZE 4096

/* Zero-initialise one, and set `source`. */
struct sf_pages {
    struct sf_memory source;
    struct sf_map offsets; /* from a page's address to its place in `bytes`, or to UINT64_MAX */
    SF_ARRAY(uint8_t) bytes;
};

void sf_pages_deinit(struct sf_pages *pages);
void sf_pages_invalidate(struct sf_pages *pages);
struct sf_memory sf_pages_view(struct sf_pages *pages);

#endif
