#include "replay/read/base/page_cache.h"

#include "walker/api/base.h"

#include <string.h>

static const unsigned char *fetch_page(struct sf_page_cache *cache, uint64_t address)
{
    size_t slot = sf_hash_word(address / SF_PAGE_SIZE) % SF_CACHED_PAGES;
    struct sf_page_tag *tag = &cache->tags[slot];
    if (!tag->used || tag->address != address || tag->generation != cache->generation) {
        bool readable = sf_read(&cache->source, address, cache->pages[slot], SF_PAGE_SIZE);
        *tag = (struct sf_page_tag){address, cache->generation, true, readable};
    }
    return tag->readable ? cache->pages[slot] : NULL;
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t within = (address + done) % SF_PAGE_SIZE;
        size_t piece = size - done < SF_PAGE_SIZE - within ? size - done : SF_PAGE_SIZE - within;
        const unsigned char *page = fetch_page(context, address + done - within);
        if (!page)
            return false;
        memcpy((char *)out + done, page + within, piece);
        done += piece;
    }
    return true;
}

struct sf_memory sf_page_cache_view(struct sf_page_cache *cache)
{
    return (struct sf_memory){read_memory, cache};
}
