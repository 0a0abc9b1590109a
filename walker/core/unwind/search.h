/* Binary search in a table that may be unreadable, or out of order. */
#ifndef SF_CORE_UNWIND_SEARCH_H
#define SF_CORE_UNWIND_SEARCH_H

#include "walker/core/unwind/row.h"

/* An entry holds from its start to that of the next. */
struct sf_table_entry {
    uint64_t start;
    uint64_t value;
};

typedef bool sf_entry_reader(const void *table, uint64_t number, struct sf_table_entry *entry);

/* Finds the last entry that starts at or below `offset`, and narrows `row` to it. */
static inline bool sf_search_entries(sf_entry_reader *read, const void *table, uint64_t count,
                                     uint64_t offset, struct sf_row *row,
                                     struct sf_table_entry *found)
{
    uint64_t low = 0;
    *found = (struct sf_table_entry){0};
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct sf_table_entry entry;
        if (!read(table, middle, &entry))
            return false;
        sf_row_cut(row, offset, entry.start);
        if (entry.start <= offset) {
            *found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}

#endif
