#include "walker/core/base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool sf_array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                   size_t item_size)
{
    if (extra <= *capacity - count)
        return true;
    if (extra > SIZE_MAX / 2 - count)
        return false;
    size_t wanted = count + (extra > count ? extra : count);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = wanted <= SIZE_MAX / item_size ? realloc(items, wanted * item_size) : NULL;
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}
