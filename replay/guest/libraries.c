#include "replay/guest/libraries.h"

#include "replay/guest/eh_frame.h"

#include <stdlib.h>
#include <string.h>

/* With a module of up to as much, 32-bit offsets still reach. */
#define REACH (UINT64_C(1) << 30)
/* Many symbols can share one long name, so a small pack could ask for any amount. */
#define MAX_NAME_BYTES (256U << 20)

void sf_libraries_deinit(struct sf_libraries *libraries)
{
    free(libraries->all.items);
    sf_map_deinit(&libraries->by_identity);
    free(libraries->scratch.items);
}

/* A pack's tables stay where they are for as long as it is open. */
static uint64_t identity_of(const struct sf_module *module)
{
    const uint64_t parts[] = {module->start, (uint64_t)module->name, (uint64_t)module->rows,
                              (uint64_t)module->functions, (uint64_t)module->variables};
    uint64_t identity = 0;
    for (size_t i = 0; i < SF_COUNT_OF(parts); i++)
        identity = sf_hash_word(identity ^ parts[i]);
    return identity;
}

uint64_t sf_modules_identity(const struct sf_modules *modules)
{
    uint64_t identity = 0;
    for (size_t i = 0; i < modules->count; i++)
        identity = sf_hash_word(identity ^ identity_of(&modules->items[i]));
    return identity;
}

bool sf_libraries_add(struct sf_libraries *libraries, const struct sf_modules *modules,
                      struct sf_address_space *space)
{
    for (size_t i = 0; i < modules->count; i++) {
        const struct sf_module *module = &modules->items[i];
        if (sf_map_find(&libraries->by_identity, identity_of(module)))
            continue;
        sf_space_avoid(space, (struct sf_range){module->start, module->end});
        if (!sf_map_put(&libraries->by_identity, identity_of(module), libraries->all.count) ||
            !sf_array_push(&libraries->all, (struct sf_library){.module = *module}))
            return false;
    }
    return true;
}

static size_t symbol_count(const struct sf_module *module)
{
    return module->function_count + module->variable_count;
}

static const struct sf_symbol *symbol_at(const struct sf_module *module, size_t index)
{
    return index < module->function_count ? &module->functions[index]
                                          : &module->variables[index - module->function_count];
}

/* Fills the scratch buffer with symbols, names and unwind data. Returns where those begin. */
static size_t build_block(struct sf_buffer *out, const struct sf_arch_info *arch,
                          const struct sf_module *module, uint64_t address)
{
    out->count = 0;
    uint64_t name = address + symbol_count(module) * sizeof(struct sf_guest_symbol);
    for (size_t i = 0; i < symbol_count(module); i++) {
        const struct sf_symbol *from = symbol_at(module, i);
        struct sf_guest_symbol symbol = {(const char *)name,
                                         (const char *)(module->base + from->start), from->size};
        sf_put_bytes(out, &symbol, sizeof symbol);
        name += strlen(from->name) + 1;
    }
    for (size_t i = 0; i < symbol_count(module); i++)
        sf_put_bytes(out, symbol_at(module, i)->name, strlen(symbol_at(module, i)->name) + 1);
    sf_put_bytes(out, &(uint64_t){0}, SF_WORD_SIZE - out->count % SF_WORD_SIZE);
    size_t unwind_data = out->count;
    if (module->row_count)
        sf_put_eh_frame(out, address, arch, module);
    return unwind_data;
}

bool sf_libraries_place(struct sf_libraries *libraries, const struct sf_arch_info *arch,
                        struct sf_address_space *space, struct sf_error *error)
{
    size_t name_bytes = 0;
    for (size_t i = 0; i < libraries->all.count; i++) {
        struct sf_library *library = &libraries->all.items[i];
        const struct sf_module *module = &library->module;
        for (size_t at = 0; at < symbol_count(module) && name_bytes <= MAX_NAME_BYTES; at++)
            name_bytes += strlen(symbol_at(module, at)->name);
        if (name_bytes > MAX_NAME_BYTES)
            return sf_fail(error, "its symbols' names take over %u MiB", MAX_NAME_BYTES >> 20);
        if (!symbol_count(module) && !module->row_count)
            continue;
        build_block(&libraries->scratch, arch, module, 0);
        if (libraries->scratch.failed)
            return sf_fail_no_memory(error);
        size_t size = libraries->scratch.count;
        uint64_t start = sf_space_add_below(space, module->start, size, REACH);
        library->block = sf_range_of(start, start ? size : 0);
    }
    return true;
}

struct sf_range sf_library_write(struct sf_libraries *libraries, const struct sf_arch_info *arch,
                                 const struct sf_address_space *space,
                                 const struct sf_module *module, struct sf_guest_library *library)
{
    const struct sf_library *known =
        &libraries->all.items[*sf_map_find(&libraries->by_identity, identity_of(module))];
    struct sf_range block = known->block;
    *library = (struct sf_guest_library){.base = (const char *)module->base,
                                         .start = (const char *)module->start,
                                         .end = (const char *)module->end};
    if (!block.start)
        return block;
    size_t unwind_data = build_block(&libraries->scratch, arch, &known->module, block.start);
    memcpy(sf_space_at(space, block.start), libraries->scratch.items, block.end - block.start);
    library->symbols = (const struct sf_guest_symbol *)block.start;
    library->symbol_count = symbol_count(&known->module);
    if (known->module.row_count)
        library->eh_frame_hdr = (const char *)(block.start + unwind_data);
    return block;
}
