#include "walker/image/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAME_LENGTH 4096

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

static void free_made_names(struct sf_symbol_table *table)
{
    for (size_t i = 0; i < table->made_names.count; i++)
        free(table->made_names.items[i]);
    table->made_names.count = 0;
}

void sf_symbol_table_deinit(struct sf_symbol_table *table)
{
    free_made_names(table);
    free((void *)table->made_names.items);
    free(table->symbols.items);
    *table = (struct sf_symbol_table){0};
}

bool sf_symbol_table_add_copy(struct sf_symbol_table *table, uint64_t start, uint64_t size,
                              const char *name, const char *suffix)
{
    char *copy = NULL;
    if (!sf_array_reserve(&table->made_names, 1) ||
        asprintf(&copy, "%.*s%s", MAX_NAME_LENGTH, name, suffix) < 0)
        return false;
    table->made_names.items[table->made_names.count++] = copy;
    return sf_array_push(&table->symbols,
                         (struct sf_symbol){(uint32_t)start, (uint32_t)size, copy});
}

bool sf_symbol_table_own_names(struct sf_symbol_table *table)
{
    struct sf_symbol *symbols = table->symbols.items;
    size_t size = 0;
    for (size_t i = 0; i < table->symbols.count; i++)
        size += strnlen(symbols[i].name, MAX_NAME_LENGTH) + 1;
    if (size == 0)
        return true;
    char *names = sf_array_reserve(&table->made_names, 1) ? calloc(1, size) : NULL;
    if (!names)
        return false;
    for (size_t i = 0, used = 0; i < table->symbols.count && used < size; i++) {
        size_t room = size - used - 1;
        size_t length = strnlen(symbols[i].name, room < MAX_NAME_LENGTH ? room : MAX_NAME_LENGTH);
        symbols[i].name = memcpy(names + used, symbols[i].name, length);
        used += length + 1;
    }
    free_made_names(table);
    table->made_names.items[table->made_names.count++] = names;
    return true;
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

bool sf_unwind_add(struct sf_unwind_table *table, uint64_t start, uint64_t end,
                   const struct sf_rule *rule)
{
    if (rule->kind == SF_RULE_NONE || start >= end || end > UINT32_MAX)
        return true;
    if (!sf_array_reserve(&table->rows, 1))
        return false;
    struct sf_unwind_row *rows = table->rows.items;
    size_t place = table->rows.count;
    while (place > 0 && rows[place - 1].start >= end)
        place--;
    if (place > 0 && rows[place - 1].end > start)
        return true;

    uint32_t number = 0;
    while (number < table->rules.count &&
           memcmp(&table->rules.items[number], rule, sizeof *rule) != 0)
        number++;
    if (number == table->rules.count && !sf_array_push(&table->rules, *rule))
        return false;
    memmove(rows + place + 1, rows + place, (table->rows.count++ - place) * sizeof *rows);
    rows[place] = (struct sf_unwind_row){(uint32_t)start, (uint32_t)end, number};
    return true;
}
