#include "walker/image/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

bool sf_symbol_table_add_copy(struct sf_symbol_table *table, uint64_t start, uint64_t size,
                              const char *name, const char *suffix)
{
    char *copy = NULL;
    if (!sf_array_reserve(&table->made_names, 1) || asprintf(&copy, "%.4096s%s", name, suffix) < 0)
        return false;
    table->made_names.items[table->made_names.count++] = copy;
    return sf_array_push(&table->symbols,
                         (struct sf_symbol){(uint32_t)start, (uint32_t)size, copy});
}

bool sf_is_jvm_variable(const char *name)
{
    static const char prefix[] = "gHotSpotVM";
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

void sf_unwind_table_deinit(struct sf_unwind_table *table)
{
    free(table->rows.items);
    free(table->rules.items);
    *table = (struct sf_unwind_table){0};
}
