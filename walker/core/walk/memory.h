/* Typed reads through the one door. Targets and hosts are little-endian. */
#ifndef SF_CORE_MEMORY_H
#define SF_CORE_MEMORY_H

#include "core/support/hints.h"
#include "surefoot.h"

#ifndef __FRAMAC__
#include "core/walk/direct_load.h"
#endif

#define SF_WORD_SIZE 8
#define SF_CACHE_LINE 64

struct sf_range {
    uint64_t start, end;
};

static inline bool sf_range_holds(struct sf_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static inline bool sf_read_bytes(const struct sf_memory *memory, uint64_t address, void *out,
                                 size_t size)
{
    return address <= UINT64_MAX - size && memory->read(memory->context, address, out, size);
}

/* Up to a word, returned in registers. */
struct sf_loaded {
    uint64_t value;
    bool is_loaded;
};

struct sf_loaded sf_load(struct sf_memory memory, uint64_t address, size_t size);

#ifdef SF_DIRECT_LOADS
static inline bool sf_is_own_memory(const struct sf_memory *memory)
{
    return __builtin_expect(memory->context == SF_DIRECT_LOADS, true);
}
#endif

SF_INLINE bool sf_read(const struct sf_memory *memory, uint64_t address, void *out, size_t size)
{
#ifdef SF_DIRECT_LOADS
    if (__builtin_constant_p(size) && size <= SF_WORD_SIZE && __builtin_popcountl(size) == 1) {
        if (sf_is_own_memory(memory))
            return sf_direct_load(address, out, size);
        struct sf_loaded loaded = sf_load(*memory, address, size);
        memcpy(out, &loaded.value, size);
        return loaded.is_loaded;
    }
#endif
    return sf_read_bytes(memory, address, out, size);
}

SF_INLINE bool sf_read_word(const struct sf_memory *memory, uint64_t address, uint64_t *word)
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

SF_INLINE bool sf_read_u8(const struct sf_memory *memory, uint64_t address, uint8_t *value)
{
    return sf_read(memory, address, value, sizeof *value);
}

#ifdef SF_DIRECT_LOADS
/* A hint that helps if the target is this process. It reads nothing, so any address will do. */
static inline void sf_prefetch(uint64_t address)
{
    __builtin_prefetch((const void *)(uintptr_t)address);
}

static inline void sf_prefetch_lines(uint64_t start, uint64_t size, uint64_t most_lines)
{
    uint64_t lines = (start % SF_CACHE_LINE + size + SF_CACHE_LINE - 1) / SF_CACHE_LINE;
    for (uint64_t i = 0; i < lines && i < most_lines; i++)
        sf_prefetch(start + i * SF_CACHE_LINE);
}
#endif

/* Reads up to `size` bytes, stopping where the view does. Returns how many it read. */
size_t sf_read_some(const struct sf_memory *memory, uint64_t address, void *out, size_t size);

/* Reads a C string. Fails, leaving `out` empty, if it is unreadable or does not fit. */
bool sf_read_string(const struct sf_memory *memory, uint64_t address, char *out, size_t size);

/* An address moved by a signed offset, wrapping as the hardware does. */
static inline uint64_t sf_offset(uint64_t address, int64_t offset)
{
    return address + (uint64_t)offset;
}

#endif
