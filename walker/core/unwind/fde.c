#include "walker/core/unwind/fde.h"

#include "walker/core/unwind/cursor.h"

/* Bounds the work for one pc. */
#define MAX_RECORD_SIZE (256U << 10)
#define MAX_AUGMENTATION 8

/* Reads a record's length, and ends the cursor there. Returns whether it has the 64-bit format. */
static bool enter_record(struct sf_dwarf_cursor *cursor, const struct sf_memory *memory,
                         uint64_t address)
{
    sf_dwarf_cursor_init(cursor, memory, (struct sf_range){address, UINT64_MAX});
    uint64_t length = sf_dwarf_fixed(cursor, 4, false);
    bool is_wide = length == UINT32_MAX;
    if (is_wide)
        length = sf_dwarf_fixed(cursor, 8, false);
    cursor->failed |= length == 0 || __builtin_add_overflow(cursor->at, length, &cursor->end);
    return is_wide;
}

uint64_t sf_cfi_next_record(const struct sf_memory *memory, uint64_t address)
{
    struct sf_dwarf_cursor cursor;
    enter_record(&cursor, memory, address);
    return cursor.failed ? 0 : cursor.end;
}

/* Enters a record and reads its id. Returns false for a CIE, and otherwise where its CIE is. */
static bool find_cie(struct sf_dwarf_cursor *cursor, const struct sf_memory *memory,
                     bool is_debug_frame, uint64_t address, uint64_t *cie)
{
    bool is_wide = enter_record(cursor, memory, address);
    uint64_t field = cursor->at;
    cursor->failed |= cursor->end - field > MAX_RECORD_SIZE;
    uint64_t id = sf_dwarf_fixed(cursor, is_wide && is_debug_frame ? 8 : 4, false);
    *cie = is_debug_frame ? id : field - id;
    if (!is_debug_frame)
        return id != 0;
    return id != (is_wide ? UINT64_MAX : UINT32_MAX);
}

/* Each letter after a 'z' may have data. An unknown one could change what the rest means. */
static bool read_augmentation(struct sf_dwarf_cursor *cursor, const char *letters,
                              struct sf_fde *fde)
{
    struct sf_range data = {cursor->at, cursor->at};
    if (*letters == 'z') {
        data = sf_dwarf_block(cursor);
        cursor->at = data.start;
        letters++;
    }
    for (; *letters; letters++) {
        if (*letters == 'R')
            fde->pointer_encoding = sf_dwarf_byte(cursor);
        else if (*letters == 'P')
            sf_dwarf_pointer(cursor, sf_dwarf_byte(cursor) & SF_PE_FORMAT, 0);
        else if (*letters == 'L')
            sf_dwarf_byte(cursor);
        else if (*letters == 'S')
            fde->is_signal_frame = true;
        else if (*letters != 'B' && *letters != 'G') /* AArch64's second key, and tagged stacks */
            return false;
    }
    fde->initial_instructions = (struct sf_range){data.end, cursor->end};
    return !cursor->failed && cursor->at <= data.end;
}

static bool read_cie(const struct sf_memory *memory, bool is_debug_frame, uint64_t address,
                     struct sf_fde *fde, bool *has_data)
{
    struct sf_dwarf_cursor cursor;
    uint64_t unused;
    if (find_cie(&cursor, memory, is_debug_frame, address, &unused))
        return false;
    uint8_t version = sf_dwarf_byte(&cursor);
    char letters[MAX_AUGMENTATION];
    for (size_t i = 0; (letters[i] = (char)sf_dwarf_byte(&cursor));)
        if (++i == sizeof letters)
            return false;
    if (version != 1 && version != 3 && version != 4)
        return false;
    /* The sizes of an address and of a segment selector. */
    if (version == 4 && sf_dwarf_fixed(&cursor, 2, false) != SF_WORD_SIZE)
        return false;
    fde->code_factor = sf_dwarf_uleb(&cursor);
    fde->data_factor = sf_dwarf_sleb(&cursor);
    fde->return_column = version == 1 ? sf_dwarf_byte(&cursor) : sf_dwarf_uleb(&cursor);
    *has_data = letters[0] == 'z';
    return read_augmentation(&cursor, letters, fde);
}

bool sf_fde_read(const struct sf_memory *memory, bool is_debug_frame, uint64_t address,
                 struct sf_fde *fde)
{
    struct sf_dwarf_cursor cursor;
    uint64_t cie;
    bool has_data;
    *fde = (struct sf_fde){.address = address, .pointer_encoding = SF_PE_ABSPTR};
    if (!find_cie(&cursor, memory, is_debug_frame, address, &cie) || cursor.failed ||
        !read_cie(memory, is_debug_frame, cie, fde, &has_data))
        return false;
    fde->code.start = sf_dwarf_pointer(&cursor, fde->pointer_encoding, 0);
    fde->code.end =
        fde->code.start + sf_dwarf_pointer(&cursor, fde->pointer_encoding & SF_PE_FORMAT, 0);
    if (has_data)
        sf_dwarf_block(&cursor);
    fde->instructions = (struct sf_range){cursor.at, cursor.end};
    return !cursor.failed && fde->code.end >= fde->code.start;
}

void sf_fde_table_read(const struct sf_memory *memory, uint64_t address, struct sf_fde_table *table)
{
    struct sf_dwarf_cursor cursor;
    sf_dwarf_cursor_init(&cursor, memory, (struct sf_range){address, UINT64_MAX});
    uint8_t version = sf_dwarf_byte(&cursor);
    uint8_t frame_encoding = sf_dwarf_byte(&cursor);
    uint8_t count_encoding = sf_dwarf_byte(&cursor);
    uint8_t entry_encoding = sf_dwarf_byte(&cursor);
    sf_dwarf_pointer(&cursor, frame_encoding, address);
    uint64_t count = sf_dwarf_pointer(&cursor, count_encoding, address);
    if (!cursor.failed && version == 1 && count <= UINT32_MAX && sf_pointer_size(entry_encoding))
        *table = (struct sf_fde_table){address, cursor.at, (uint32_t)count, entry_encoding};
}

bool sf_fde_table_entry(const struct sf_memory *memory, const struct sf_fde_table *table,
                        uint64_t number, uint64_t *start, uint64_t *fde)
{
    struct sf_dwarf_cursor cursor;
    uint64_t size = 2 * (uint64_t)sf_pointer_size(table->encoding);
    uint64_t entry = table->entries + number * size;
    sf_dwarf_cursor_init(&cursor, memory, (struct sf_range){entry, entry + size});
    *start = sf_dwarf_pointer(&cursor, table->encoding, table->header);
    *fde = sf_dwarf_pointer(&cursor, table->encoding, table->header);
    return !cursor.failed;
}
