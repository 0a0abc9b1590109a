#include "corpus/capture/scrub.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALL_LIMIT = 1 << 16,
    GRANULE_SHIFT = 16,
};

void sf_scrub_deinit(struct sf_scrub *scrub)
{
    free(scrub->ranges.items);
    sf_map_deinit(&scrub->captured);
    sf_map_deinit(&scrub->values);
}

void sf_scrub_clear(struct sf_scrub *scrub)
{
    scrub->ranges.count = 0;
    sf_map_clear(&scrub->captured);
    sf_map_clear(&scrub->values);
}

bool sf_scrub_allow_range(struct sf_scrub *scrub, struct sf_range range)
{
    return sf_array_push(&scrub->ranges, (struct sf_range){range.start, range.end + 1});
}

bool sf_scrub_allow_near(struct sf_scrub *scrub, struct sf_range range)
{
    for (uint64_t at = range.start >> GRANULE_SHIFT; at <= range.end >> GRANULE_SHIFT; at++)
        if (!sf_map_put(&scrub->captured, at, 0))
            return false;
    return true;
}

bool sf_scrub_allow_value(struct sf_scrub *scrub, uint64_t value)
{
    return sf_map_put(&scrub->values, value, 0);
}

uint64_t sf_without_signature(const struct sf_vm *vm, uint64_t word)
{
    return word & vm->arch->address_mask;
}

static bool is_allowed_pointer(const struct sf_scrub *scrub, const struct sf_vm *vm,
                               uint64_t address)
{
    for (size_t i = 0; i < scrub->ranges.count; i++)
        if (sf_range_holds(scrub->ranges.items[i], address))
            return true;
    return sf_module_at(vm->modules, address) ||
           sf_map_find(&scrub->captured, address >> GRANULE_SHIFT);
}

static bool is_allowed_number(const struct sf_scrub *scrub, int64_t number)
{
    return (number > -SMALL_LIMIT && number < SMALL_LIMIT) ||
           sf_map_find(&scrub->values, (uint64_t)number);
}

uint64_t sf_scrub_word(const struct sf_scrub *scrub, const struct sf_vm *vm, uint64_t word,
                       bool has_int_fields)
{
    if (is_allowed_number(scrub, (int64_t)word) ||
        is_allowed_pointer(scrub, vm, sf_without_signature(vm, word)))
        return word;
    uint64_t kept = 0;
    for (unsigned shift = 0; has_int_fields && shift < 64; shift += 32)
        if (is_allowed_number(scrub, (int32_t)(word >> shift)))
            kept |= word & (uint64_t)UINT32_MAX << shift;
    return kept;
}

void sf_scrub_path(uint8_t *text, size_t size)
{
    /* Script engines name sources by path or by URL. */
    const uint8_t *last = memrchr(text, '/', size);
    if (last && (text[0] == '/' || memmem(text, size, ":/", 2)))
        memset(text, '_', (size_t)(last - text));
}
