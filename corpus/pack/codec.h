/* Writes and reads variable-length integers, and entries (a tag, a size and a body). Failure is
 * sticky, so callers check once, at the end. */
#ifndef SF_CORPUS_PACK_CODEC_H
#define SF_CORPUS_PACK_CODEC_H

#include "walker/api/base.h"

#include <stdint.h>

/* Zero-initialise one, and free(buffer.items) at the end. */
struct sf_buffer {
    uint8_t *items;
    size_t count;
    size_t capacity;
    bool failed; /* memory ran out */
};

void sf_put_bytes(struct sf_buffer *buffer, const void *bytes, size_t size);
void sf_put_number(struct sf_buffer *buffer, uint64_t number);
void sf_put_signed(struct sf_buffer *buffer, int64_t number);
/* Writes how far `value` lies from `*previous`, which then becomes `value`. */
void sf_put_delta(struct sf_buffer *buffer, uint64_t *previous, uint64_t value);
/* Appends `body` as one entry, and empties it. */
void sf_put_entry(struct sf_buffer *buffer, unsigned tag, struct sf_buffer *body);

struct sf_byte_reader {
    uint8_t *at;
    size_t left;
    bool failed; /* it ran out, or a value was out of range; every later value is 0 */
};

static inline void sf_byte_reader_fail(struct sf_byte_reader *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

static inline uint64_t sf_get_number(struct sf_byte_reader *cursor)
{
    /* Nearly all have one byte or two. */
    if (__builtin_expect(cursor->left >= 2 && (cursor->at[0] & cursor->at[1]) < 0x80, true)) {
        const uint8_t *at = cursor->at;
        if (at[0] < 0x80) {
            cursor->at++;
            cursor->left--;
            return at[0];
        }
        cursor->at += 2;
        cursor->left -= 2;
        return (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
    }
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left > 0; shift += 7) {
        uint8_t byte = *cursor->at++;
        cursor->left--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    sf_byte_reader_fail(cursor);
    return 0;
}

static inline uint64_t sf_get_at_most(struct sf_byte_reader *cursor, uint64_t limit)
{
    uint64_t number = sf_get_number(cursor);
    if (number <= limit)
        return number;
    sf_byte_reader_fail(cursor);
    return 0;
}

static inline uint32_t sf_get_u32(struct sf_byte_reader *cursor)
{
    return (uint32_t)sf_get_at_most(cursor, UINT32_MAX);
}

static inline uint64_t sf_unzigzag(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

static inline int32_t sf_get_i32(struct sf_byte_reader *cursor)
{
    return (int32_t)sf_unzigzag(sf_get_u32(cursor));
}

static inline uint64_t sf_get_delta(struct sf_byte_reader *cursor, uint64_t *previous)
{
    return *previous += sf_unzigzag(sf_get_number(cursor));
}

/* The strings of a pack, in the order of their entries. */
struct sf_strings {
    const char **items;
    size_t count;
    size_t capacity;
};

/* NULL where the entry names no string. */
static inline const char *sf_get_string(struct sf_byte_reader *cursor,
                                        const struct sf_strings *strings)
{
    size_t reference = sf_get_at_most(cursor, strings->count);
    return reference > 0 ? strings->items[reference - 1] : NULL;
}

/* Takes one entry off the cursor, and returns its tag. */
uint64_t sf_get_entry(struct sf_byte_reader *cursor, struct sf_byte_reader *body);

#endif
