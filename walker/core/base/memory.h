/* Typed reads of the target's memory. Targets and hosts are little-endian. */
#ifndef SF_CORE_MEMORY_H
#define SF_CORE_MEMORY_H

#include "surefoot.h"

#define SF_WORD_SIZE 8
/* Protection is the same throughout an aligned block of this size. */
#define SF_SMALLEST_PAGE 4096

struct sf_range {
    uint64_t start, end;
};

static inline bool sf_range_holds(struct sf_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static inline bool sf_read(const struct sf_memory *memory, uint64_t address, void *out, size_t size)
{
    return address <= UINT64_MAX - size && memory->read(memory->context, address, out, size);
}

static inline bool sf_read_word(const struct sf_memory *memory, uint64_t address, uint64_t *word)
{
    return sf_read(memory, address, word, sizeof *word);
}

static inline bool sf_read_i32(const struct sf_memory *memory, uint64_t address, int32_t *value)
{
    return sf_read(memory, address, value, sizeof *value);
}

static inline bool sf_read_u16(const struct sf_memory *memory, uint64_t address, uint16_t *value)
{
    return sf_read(memory, address, value, sizeof *value);
}

static inline bool sf_read_u8(const struct sf_memory *memory, uint64_t address, uint8_t *value)
{
    return sf_read(memory, address, value, sizeof *value);
}

/* Reads up to `size` bytes, stopping at the first unreadable one. Returns how many it read. */
size_t sf_read_some(const struct sf_memory *memory, uint64_t address, void *out, size_t size);

/* Reads a C string. Fails, leaving `out` empty, if it is unreadable or does not fit. */
bool sf_read_string(const struct sf_memory *memory, uint64_t address, char *out, size_t size);

/* An address moved by a signed offset, wrapping as the hardware does. */
static inline uint64_t sf_offset(uint64_t address, int64_t offset)
{
    return address + (uint64_t)offset;
}

#endif
