#include "walker/core/base/modules.h"

#include <stdlib.h>
#include <string.h>

static int compare_range(uint64_t key, uint64_t start, uint64_t end)
{
    return key < start ? -1 : key >= end;
}

static int compare_module(const void *address, const void *item)
{
    const struct sf_module *module = item;
    return compare_range(*(const uint64_t *)address, module->start, module->end);
}

static int compare_row(const void *offset, const void *item)
{
    const struct sf_unwind_row *row = item;
    return compare_range(*(const uint64_t *)offset, row->start, row->end);
}

static int compare_function(const void *offset, const void *item)
{
    const struct sf_symbol *symbol = item;
    return compare_range(*(const uint64_t *)offset, symbol->start,
                         (uint64_t)symbol->start + symbol->size);
}

/* bsearch() may not be given a null table, even an empty one. */
static const void *search(uint64_t key, const void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *))
{
    return count > 0 ? bsearch(&key, items, count, size, compare) : NULL;
}

const struct sf_module *sf_module_at(const struct sf_modules *modules, uint64_t address)
{
    return search(address, modules->items, modules->count, sizeof *modules->items, compare_module);
}

const struct sf_module *sf_module_of_jvm(const struct sf_modules *modules)
{
    for (size_t i = 0; i < modules->count; i++)
        if (sf_module_variable(&modules->items[i], "gHotSpotVMStructs"))
            return &modules->items[i];
    return NULL;
}

const struct sf_rule *sf_module_rule(const struct sf_module *module, uint64_t address)
{
    const struct sf_unwind_row *row =
        search(address - module->base, module->rows, module->row_count, sizeof *row, compare_row);
    return row && row->rule < module->rule_count ? &module->rules[row->rule] : NULL;
}

const struct sf_symbol *sf_module_function(const struct sf_module *module, uint64_t address)
{
    return search(address - module->base, module->functions, module->function_count,
                  sizeof *module->functions, compare_function);
}

bool sf_module_routine(const struct sf_module *module, uint64_t address, struct sf_range *bounds)
{
    const struct sf_symbol *function = sf_module_function(module, address);
    *bounds = (struct sf_range){module->code_start, module->code_end};
    if (function) {
        bounds->start = module->base + function->start;
        bounds->end = bounds->start + function->size;
    }
    return function != NULL;
}

uint64_t sf_module_variable(const struct sf_module *module, const char *name)
{
    for (size_t i = 0; i < module->variable_count; i++)
        if (strcmp(module->variables[i].name, name) == 0)
            return module->base + module->variables[i].start;
    return 0;
}
