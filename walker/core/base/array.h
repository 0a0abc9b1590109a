/* Growable arrays whose growth can fail. Zero-initialise one, and free(array.items) at the end. */
#ifndef SF_CORE_ARRAY_H
#define SF_CORE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define SF_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define SF_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for `extra` more items. False if memory ran out. */
#define sf_array_reserve(array, extra)                                                             \
    sf_array_grow(&(array)->items, &(array)->capacity, (array)->count, (extra),                    \
                  sizeof *(array)->items)

/* Appends one item. False if memory ran out. */
#define sf_array_push(array, ...)                                                                  \
    (sf_array_reserve((array), 1) && ((array)->items[(array)->count++] = __VA_ARGS__, true))

bool sf_array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                   size_t item_size);

#endif
