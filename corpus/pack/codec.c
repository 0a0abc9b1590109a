#include "corpus/pack/codec.h"

#include <string.h>

void sf_put_bytes(struct sf_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!sf_array_reserve(buffer, size)) {
        buffer->failed = true;
        return;
    }
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void sf_put_number(struct sf_buffer *buffer, uint64_t number)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    sf_put_bytes(buffer, bytes, size);
}

void sf_put_signed(struct sf_buffer *buffer, int64_t number)
{
    sf_put_number(buffer, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void sf_put_delta(struct sf_buffer *buffer, uint64_t *previous, uint64_t value)
{
    sf_put_signed(buffer, (int64_t)(value - *previous));
    *previous = value;
}

void sf_put_entry(struct sf_buffer *buffer, unsigned tag, struct sf_buffer *body)
{
    sf_put_number(buffer, tag);
    sf_put_number(buffer, body->count);
    sf_put_bytes(buffer, body->items, body->count);
    buffer->failed |= body->failed;
    body->count = 0;
}

uint64_t sf_get_entry(struct sf_byte_reader *cursor, struct sf_byte_reader *body)
{
    uint64_t tag = sf_get_number(cursor);
    uint64_t size = sf_get_number(cursor);
    if (size > cursor->left) {
        sf_byte_reader_fail(cursor);
        size = 0;
    }
    *body = (struct sf_byte_reader){cursor->at, size, cursor->failed};
    cursor->at += size;
    cursor->left -= size;
    return tag;
}
