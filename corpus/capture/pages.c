#include "corpus/capture/pages.h"

#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

#define NOT_WHOLE UINT64_MAX

void sf_pages_deinit(struct sf_pages *pages)
{
    sf_map_deinit(&pages->offsets);
    free(pages->bytes.items);
}

void sf_pages_invalidate(struct sf_pages *pages)
{
    sf_map_clear(&pages->offsets);
    pages->bytes.count = 0;
}

/* NULL unless the whole page can be read and stored. */
static const uint8_t *page_at(struct sf_pages *pages, uint64_t address)
{
    const uint64_t *known = sf_map_find(&pages->offsets, address);
    uint64_t offset = known ? *known : NOT_WHOLE;
    if (!known && sf_array_reserve(&pages->bytes, SF_PAGE_SIZE)) {
        if (sf_read(&pages->source, address, pages->bytes.items + pages->bytes.count,
                    SF_PAGE_SIZE)) {
            offset = pages->bytes.count;
            pages->bytes.count += SF_PAGE_SIZE;
        }
        sf_map_put(&pages->offsets, address, offset);
    }
    return offset == NOT_WHOLE ? NULL : pages->bytes.items + offset;
}

static bool read_pages(void *context, uint64_t address, void *out, size_t size)
{
    struct sf_pages *pages = context;
    if (size > SF_PAGE_SIZE)
        return sf_read(&pages->source, address, out, size);
    for (uint8_t *to = out; size > 0;) {
        size_t offset = address % SF_PAGE_SIZE;
        size_t part = size < SF_PAGE_SIZE - offset ? size : SF_PAGE_SIZE - offset;
        const uint8_t *page = page_at(pages, address - offset);
        if (page)
            memcpy(to, page + offset, part);
        else if (!sf_read(&pages->source, address, to, part))
            return false;
        to += part;
        address += part;
        size -= part;
    }
    return true;
}

struct sf_memory sf_pages_view(struct sf_pages *pages)
{
    return (struct sf_memory){read_pages, pages};
}
