/* Reads DWARF's numbers through a memory view, a piece at a time. */
#ifndef SF_CORE_UNWIND_CURSOR_H
#define SF_CORE_UNWIND_CURSOR_H

#include "walker/core/base/memory.h"

/* How .eh_frame writes a pointer: a format, plus what it counts from. The LSB calls them DW_EH_PE.
 */
enum sf_pointer_encoding {
    SF_PE_ABSPTR = 0x00,
    SF_PE_ULEB128 = 0x01,
    SF_PE_UDATA2 = 0x02,
    SF_PE_UDATA4 = 0x03,
    SF_PE_UDATA8 = 0x04,
    SF_PE_SIGNED = 0x08,
    SF_PE_FORMAT = 0x0f,
    SF_PE_PCREL = 0x10,
    SF_PE_DATAREL = 0x30,
    SF_PE_OMIT = 0xff,
};

/* After a failure, every number is 0. */
struct sf_dwarf_cursor {
    const struct sf_memory *memory;
    uint64_t at, end;
    bool failed;
    uint64_t buffer_start, buffer_size;
    uint8_t buffer[128];
};

void sf_dwarf_cursor_init(struct sf_dwarf_cursor *cursor, const struct sf_memory *memory,
                          struct sf_range range);

static inline bool sf_dwarf_has_more(const struct sf_dwarf_cursor *cursor)
{
    return !cursor->failed && cursor->at < cursor->end;
}

uint8_t sf_dwarf_byte(struct sf_dwarf_cursor *cursor);

/* A little-endian number of 1 to 8 bytes. */
uint64_t sf_dwarf_fixed(struct sf_dwarf_cursor *cursor, unsigned size, bool is_signed);

/* A signed number comes back as its two's complement. */
uint64_t sf_dwarf_uleb(struct sf_dwarf_cursor *cursor);
uint64_t sf_dwarf_sleb(struct sf_dwarf_cursor *cursor);

/* Passes over a length and that many bytes, and returns where those are. */
struct sf_range sf_dwarf_block(struct sf_dwarf_cursor *cursor);

/* `data` is what SF_PE_DATAREL counts from, or 0 where nothing does. */
uint64_t sf_dwarf_pointer(struct sf_dwarf_cursor *cursor, uint8_t encoding, uint64_t data);

/* 0 if the format has no fixed size. */
unsigned sf_pointer_size(uint8_t encoding);

#endif
