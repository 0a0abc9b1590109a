#include "corpus/capture/capturer.h"

#include <string.h>

enum {
    MAX_STRING = 1024,
    MAX_SCRUBBED_WORDS = 32 << 20,
    REGION_STEP = 64 << 10,
};

bool sf_first_visit(struct sf_capturer *capturer, enum sf_visited visit, uint64_t address)
{
    const uint64_t bit = UINT64_C(1) << visit;
    uint64_t *visits = sf_map_find(&capturer->visited, address);
    if (!visits)
        return sf_capture_check(capturer, sf_map_put(&capturer->visited, address, bit));
    bool first = !(*visits & bit);
    *visits |= bit;
    return first;
}

size_t sf_capture_read(struct sf_capturer *capturer, struct sf_range range)
{
    uint64_t size = range.end - range.start;
    if (size > SF_MAX_BLOB_SIZE ||
        !sf_capture_check(capturer, sf_array_reserve(&capturer->scratch, size + 1)))
        return 0;
    return sf_read_some(&capturer->vm.memory, range.start, capturer->scratch.items, size);
}

void sf_keep(struct sf_capturer *capturer, struct sf_range range)
{
    size_t size = sf_capture_read(capturer, range);
    sf_pack_add_memory(capturer->writer, range.start, capturer->scratch.items, size);
}

void sf_keep_constant(struct sf_capturer *capturer, struct sf_range range)
{
    size_t size = sf_capture_read(capturer, range);
    sf_pack_add_constant_memory(capturer->writer, range.start, capturer->scratch.items, size);
}

size_t sf_keep_scrubbed(struct sf_capturer *capturer, struct sf_range range, bool has_int_fields)
{
    struct sf_scrubbed_region region = {range.start & ~(uint64_t)(SF_WORD_SIZE - 1),
                                        capturer->words.count, 0, has_int_fields};
    uint64_t wanted = range.end > region.address ? range.end - region.address : 0;
    size_t size = 0;
    while (size < wanted && capturer->words.count < MAX_SCRUBBED_WORDS) {
        size_t words = (wanted - size < REGION_STEP ? wanted - size + 7 : REGION_STEP) / 8;
        if (!sf_capture_check(capturer, sf_array_reserve(&capturer->words, words)))
            break;
        size_t got = sf_read_some(&capturer->vm.memory, region.address + size,
                                  capturer->words.items + capturer->words.count, words * 8) /
                     8;
        capturer->words.count += got;
        size += got * SF_WORD_SIZE;
        if (got < words)
            break;
    }
    region.word_count = size / SF_WORD_SIZE;
    if (size > 0)
        sf_capture_check(capturer, sf_array_push(&capturer->regions, region) &&
                                       sf_scrub_allow_range(&capturer->scrub,
                                                            sf_range_of(region.address, size)));
    return size;
}

struct sf_range sf_string_range(const struct sf_capturer *capturer, uint64_t address)
{
    char text[MAX_STRING];
    bool read = sf_read_string(&capturer->vm.memory, address, text, sizeof text);
    return sf_range_of(address, read ? strlen(text) + 1 : 0);
}

uint64_t sf_type_size(const struct sf_capturer *capturer, const char *name)
{
    const struct sf_vm_entry *type = sf_vm_table_find(&capturer->vm.tables.types, name);
    return type ? type->value : 0;
}

uint64_t sf_member_offset(const struct sf_capturer *capturer, const char *name)
{
    const struct sf_vm_entry *member = sf_vm_table_find(&capturer->vm.tables.fields, name);
    return member ? member->value : 0;
}
