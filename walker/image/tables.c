#include "image/tables.h"

#include <stdlib.h>

bool sf_wanted_includes(const struct sf_wanted *wanted, uint64_t start, uint64_t end)
{
    if (wanted->everything)
        return true;
    size_t low = 0;
    size_t high = wanted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wanted->addresses[middle] - wanted->base < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < wanted->count && wanted->addresses[low] - wanted->base <= end;
}

void sf_symbol_table_deinit(struct sf_symbol_table *table)
{
    for (size_t i = 0; i < table->made_names.count; i++)
        free(table->made_names.items[i]);
    free((void *)table->made_names.items);
    free(table->symbols.items);
    *table = (struct sf_symbol_table){0};
}

void sf_unwind_table_deinit(struct sf_unwind_table *table)
{
    free(table->rows.items);
    free(table->rules.items);
    *table = (struct sf_unwind_table){0};
}
