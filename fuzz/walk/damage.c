#include "fuzz/walk/damage.h"

#include "fuzz/engine/random.h"

#include <string.h>

static bool is_in_memory(const struct sf_edit *edit)
{
    return edit->kind == SF_EDIT_WRITE || edit->kind == SF_EDIT_FLICKER ||
           edit->kind == SF_EDIT_HOLE;
}

static void overwrite(const struct sf_edit *edit, uint64_t address, uint8_t *out, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t offset = address + i - edit->address;
        if (offset < edit->size)
            out[i] = (uint8_t)(edit->value >> offset % 8 * 8);
    }
}

bool sf_read_damaged(const struct sf_memory *memory, const struct sf_recipe *recipe,
                     unsigned touches[SF_MAX_EDITS], uint64_t address, void *out, size_t size)
{
    bool read = sf_read(memory, address, out, size);
    for (size_t i = 0; i < recipe->count; i++) {
        const struct sf_edit *edit = &recipe->edits[i];
        uint64_t offset = address - edit->address;
        if (!is_in_memory(edit) || (offset >= edit->size && edit->address - address >= size))
            continue;
        if (touches[i]++ % 2 == 0 && edit->kind == SF_EDIT_FLICKER)
            continue;
        bool covers = offset < edit->size && size <= edit->size - offset;
        read = edit->kind != SF_EDIT_HOLE && (read || covers);
        if (read)
            overwrite(edit, address, out, size);
    }
    /* A failed read may leave anything in the buffer, so this one leaves garbage. */
    if (!read)
        memset(out, 0xa5, size);
    return read;
}

static uint64_t edge_value(uint64_t *random)
{
    static const unsigned bits[] = {0, 3, 7, 8, 15, 16, 20, 26, 28, 31, 32, 47, 63};
    uint64_t power = UINT64_C(1) << bits[sf_random_below(random, SF_COUNT_OF(bits))];
    uint64_t value = power + sf_random_below(random, 3) - 1;
    return sf_one_in(random, 4) ? 0 - value : value;
}

uint64_t sf_wrong_value(uint64_t *random, uint64_t address, uint64_t old)
{
    switch (sf_random_below(random, 7)) {
    case 0:
        return old ^ UINT64_C(1) << sf_random_below(random, 64);
    case 1:
        return old ^ UINT64_C(1) << sf_random_below(random, 8);
    case 2:
        return old + (sf_random_below(random, 33) - 16) * (sf_one_in(random, 2) ? 1 : 8);
    case 3:
    case 4:
        return edge_value(random);
    case 5:
        return sf_random(random);
    default: /* a cycle */
        return address - sf_random_below(random, 4) * SF_WORD_SIZE;
    }
}

struct sf_edit sf_vary_write(uint64_t *random, struct sf_edit edit)
{
    uint64_t odd = sf_random_below(random, 32);
    if (odd < 3)
        edit.kind = SF_EDIT_FLICKER;
    else if (odd < 6)
        edit.kind = SF_EDIT_HOLE;
    else if (odd == 6) /* bytes that may not be read at all */
        edit.address += sf_random_below(random, 512) - 256;
    if (odd == 5 || odd == 7 || odd == 8) { /* a missing page, or a table with no end */
        edit.size = UINT64_C(8) << sf_random_below(random, 18);
        edit.address -= sf_one_in(random, 2) ? edit.size - SF_WORD_SIZE : 0;
        if (sf_one_in(random, 2))
            edit.value = (edit.value & UINT8_MAX) * UINT64_C(0x0101010101010101);
    }
    return edit;
}
