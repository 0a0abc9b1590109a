#include "replay/audit/copy.h"

#include "replay/read/base/page_cache.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t *add_page(struct sf_copy *copy, uint64_t address)
{
    uint8_t *page = malloc(SF_PAGE_SIZE);
    if (!page || !sf_array_reserve(&copy->pages, 1) ||
        !sf_map_put(&copy->indices, address, copy->pages.count)) {
        copy->out_of_memory = true;
        free(page);
        return NULL;
    }
    if (!sf_read(copy->source, address, page, SF_PAGE_SIZE)) {
        free(page);
        page = NULL;
    }
    copy->pages.items[copy->pages.count++] = page;
    return page;
}

static const uint8_t *page_around(struct sf_copy *copy, uint64_t address)
{
    address -= address % SF_PAGE_SIZE;
    const uint64_t *index = sf_map_find(&copy->indices, address);
    if (index)
        return copy->pages.items[*index];
    return copy->source ? add_page(copy, address) : NULL;
}

static bool read_copy(void *context, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        const uint8_t *page = page_around(context, address + done);
        if (!page)
            return false;
        size_t within = (address + done) % SF_PAGE_SIZE;
        piece = size - done < SF_PAGE_SIZE - within ? size - done : SF_PAGE_SIZE - within;
        memcpy((uint8_t *)out + done, page + within, piece);
    }
    return true;
}

struct sf_memory sf_copy_view(struct sf_copy *copy)
{
    return (struct sf_memory){read_copy, copy};
}

void sf_copy_deinit(struct sf_copy *copy)
{
    for (size_t i = 0; i < copy->pages.count; i++)
        free(copy->pages.items[i]);
    free((void *)copy->pages.items);
    sf_map_deinit(&copy->indices);
}

uint64_t sf_copy_range(struct sf_copy *copy, struct sf_range range)
{
    uint64_t size = range.end > range.start ? range.end - range.start : 0;
    uint64_t done = 0;
    while (done < size && page_around(copy, range.start + done))
        done += SF_PAGE_SIZE - (range.start + done) % SF_PAGE_SIZE;
    return done < size ? done : size;
}
