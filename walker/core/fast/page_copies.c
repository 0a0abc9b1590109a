#include "walker/core/fast/page_copies.h"

#include "walker/core/base/map.h"

#include <string.h>

static bool read_through_copies(void *context, uint64_t address, void *out, size_t size)
{
    struct sf_page_copies *copies = context;
    size_t within = address % SF_SMALLEST_PAGE;
    if (copies->walk % 2 == 0 || size == 0 || size > SF_SMALLEST_PAGE - within)
        return sf_read(&copies->source, address, out, size);
    size_t slot = sf_hash_word(address / SF_SMALLEST_PAGE) % SF_COPIED_PAGES;
    struct sf_copy_tag *tag = &copies->tags[slot];
    if (tag->address != address - within || tag->walk != copies->walk) {
        bool is_copied =
            sf_read(&copies->source, address - within, copies->pages[slot], SF_SMALLEST_PAGE);
        *tag = (struct sf_copy_tag){address - within, is_copied ? copies->walk : 0};
        if (!is_copied)
            return sf_read(&copies->source, address, out, size);
    }
    memcpy(out, copies->pages[slot] + within, size);
    return true;
}

struct sf_memory sf_page_copies_view(struct sf_page_copies *copies)
{
    return (struct sf_memory){read_through_copies, copies};
}
