#include "walker/core/base/modules.h"

#include "walker/core/base/map.h"

#include <stdlib.h>
#include <string.h>

/* Of a library's path, of its start, and of its unwind tables. */
#define FINGERPRINT_SIZE 2048

static int compare_range(uint64_t key, uint64_t start, uint64_t end)
{
    return key < start ? -1 : key >= end;
}

static int compare_module(const void *address, const void *item)
{
    const struct sf_module *module = item;
    return compare_range(*(const uint64_t *)address, module->start, module->end);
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

/* What lies past the first writable byte may change. Past the page of `last` may lie a gap between
 * segments, which only some readers can read, or only while the library is being loaded. */
static uint64_t add_to_hash(uint64_t hash, const struct sf_module *module,
                            const struct sf_memory *memory, uint64_t start, uint64_t last)
{
    uint64_t words[FINGERPRINT_SIZE / SF_WORD_SIZE];
    uint64_t end = module->data_end > start && module->data_end > module->data_start
                       ? module->data_start
                       : module->end;
    uint64_t page_end = (last | (SF_SMALLEST_PAGE - 1)) + 1;
    if (page_end < end)
        end = page_end;
    uint64_t left = end > start ? end - start : 0;
    size_t size = sf_read_some(memory, start, words, left < sizeof words ? left : sizeof words);
    for (size_t i = 0; i < size / SF_WORD_SIZE; i++)
        hash = sf_hash_word(hash + words[i] + 1);
    return hash;
}

static uint64_t hash_path(const struct sf_memory *memory, uint64_t address)
{
    char path[FINGERPRINT_SIZE];
    uint64_t hash = 0;
    if (address && sf_read_string(memory, address, path, sizeof path))
        for (const char *at = path; *at; at++)
            hash = hash * 33 + (uint8_t)*at;
    return hash;
}

/* A rebuilt library may have the old one's path, address and size. Its first bytes have its build
 * ID, if it has one, and the sizes of its parts. Those of a small one have its exported names too.
 */
uint64_t sf_module_fingerprint(const struct sf_module *module, const struct sf_memory *memory)
{
    const struct sf_unwind_tables *tables = &module->tables;
    const struct sf_fde_table *fdes = &tables->eh_frame_hdr;
    struct sf_range table = tables->unwind_info;
    if (fdes->header) /* an entry takes four bytes or more */
        table = (struct sf_range){fdes->header, fdes->entries + fdes->count * UINT64_C(4)};
    uint64_t hash = hash_path(memory, module->loaders_path);
    hash = add_to_hash(hash, module, memory, module->start, module->start);
    if (table.start)
        hash = add_to_hash(hash, module, memory, module->base + table.start,
                           module->base + table.end - 1);
    return hash | 1;
}

uint64_t sf_module_variable(const struct sf_module *module, const char *name)
{
    for (size_t i = 0; i < module->variable_count; i++)
        if (strcmp(module->variables[i].name, name) == 0)
            return module->base + module->variables[i].start;
    return 0;
}
