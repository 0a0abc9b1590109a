#include "corpus/ranges.h"

#include <stdlib.h>

static int compare_ranges(const void *left, const void *right)
{
    uint64_t a = ((const struct sf_range *)left)->start;
    uint64_t b = ((const struct sf_range *)right)->start;
    return (a > b) - (a < b);
}

void sf_merge_ranges(struct sf_ranges *ranges)
{
    if (ranges->count == 0)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    struct sf_range *last = ranges->items;
    for (size_t i = 1; i < ranges->count; i++) {
        if (ranges->items[i].start > last->end)
            *++last = ranges->items[i];
        else if (ranges->items[i].end > last->end)
            last->end = ranges->items[i].end;
    }
    ranges->count = (size_t)(last - ranges->items) + 1;
}
