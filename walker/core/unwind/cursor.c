#include "walker/core/unwind/cursor.h"

void sf_dwarf_cursor_init(struct sf_dwarf_cursor *cursor, const struct sf_memory *memory,
                          struct sf_range range)
{
    cursor->memory = memory;
    cursor->at = range.start;
    cursor->end = range.end;
    cursor->failed = false;
    cursor->buffer_start = cursor->buffer_size = 0;
}

static uint8_t fail(struct sf_dwarf_cursor *cursor)
{
    cursor->failed = true;
    return 0;
}

uint8_t sf_dwarf_byte(struct sf_dwarf_cursor *cursor)
{
    if (!sf_dwarf_has_more(cursor))
        return fail(cursor);
    if (cursor->at - cursor->buffer_start >= cursor->buffer_size) {
        uint64_t left = cursor->end - cursor->at;
        cursor->buffer_start = cursor->at;
        cursor->buffer_size =
            sf_read_some(cursor->memory, cursor->at, cursor->buffer,
                         left < sizeof cursor->buffer ? left : sizeof cursor->buffer);
        if (cursor->buffer_size == 0)
            return fail(cursor);
    }
    return cursor->buffer[cursor->at++ - cursor->buffer_start];
}

static uint64_t extend_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = bits > 0 && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (value ^ sign) - sign;
}

uint64_t sf_dwarf_fixed(struct sf_dwarf_cursor *cursor, unsigned size, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)sf_dwarf_byte(cursor) << 8 * i;
    if (cursor->failed)
        return 0;
    return is_signed ? extend_sign(value, 8 * size) : value;
}

static uint64_t read_leb(struct sf_dwarf_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = sf_dwarf_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80) && !cursor->failed)
            return is_signed ? extend_sign(value, shift + 7) : value;
    }
    return fail(cursor);
}

uint64_t sf_dwarf_uleb(struct sf_dwarf_cursor *cursor)
{
    return read_leb(cursor, false);
}

uint64_t sf_dwarf_sleb(struct sf_dwarf_cursor *cursor)
{
    return read_leb(cursor, true);
}

struct sf_range sf_dwarf_block(struct sf_dwarf_cursor *cursor)
{
    uint64_t size = sf_dwarf_uleb(cursor);
    if (cursor->failed || size > cursor->end - cursor->at)
        size = fail(cursor);
    cursor->at += size;
    return (struct sf_range){cursor->at - size, cursor->at};
}

unsigned sf_pointer_size(uint8_t encoding)
{
    static const uint8_t sizes[SF_PE_SIGNED] = {
        [SF_PE_ABSPTR] = SF_WORD_SIZE, [SF_PE_UDATA2] = 2, [SF_PE_UDATA4] = 4, [SF_PE_UDATA8] = 8};
    return sizes[encoding % SF_PE_SIGNED];
}

uint64_t sf_dwarf_pointer(struct sf_dwarf_cursor *cursor, uint8_t encoding, uint64_t data)
{
    unsigned application = encoding & ~(unsigned)SF_PE_FORMAT;
    uint64_t origin = application == SF_PE_PCREL ? cursor->at : 0;
    if (application == SF_PE_DATAREL && data)
        origin = data;
    else if (application && application != SF_PE_PCREL)
        return fail(cursor);
    bool is_signed = encoding & SF_PE_SIGNED;
    if (encoding % SF_PE_SIGNED == SF_PE_ULEB128)
        return origin + read_leb(cursor, is_signed);
    unsigned size = sf_pointer_size(encoding);
    return size ? origin + sf_dwarf_fixed(cursor, size, is_signed) : fail(cursor);
}
