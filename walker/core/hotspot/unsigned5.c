#include "walker/core/hotspot/unsigned5.h"

enum {
    MAX_LENGTH = 5,
    DIGIT_BITS = 6,
    /* The top 64 byte values say that more follows. */
    FIRST_CONTINUING_BYTE = 256 - (1 << DIGIT_BITS),
};

uint8_t sf_stream_byte(struct sf_stream *stream)
{
    uint8_t byte = 0;
    if (stream->failed || stream->position >= stream->end ||
        !sf_read_u8(stream->memory, stream->position, &byte)) {
        stream->failed = true;
        return 0;
    }
    stream->position++;
    return byte;
}

uint32_t sf_stream_unsigned(struct sf_stream *stream)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < MAX_LENGTH; i++) {
        uint8_t byte = sf_stream_byte(stream);
        if (byte < stream->excluded_bytes)
            stream->failed = true;
        if (stream->failed)
            return 0;
        sum += (uint32_t)(byte - stream->excluded_bytes) << (i * DIGIT_BITS);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return sum;
}

uint32_t sf_stream_signed(struct sf_stream *stream)
{
    uint32_t zigzag = sf_stream_unsigned(stream);
    return (zigzag >> 1) ^ (0U - (zigzag & 1U));
}
