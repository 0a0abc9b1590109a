#include "core/walk/memory.h"

#include <string.h>

SF_USUAL struct sf_loaded sf_load(struct sf_memory memory, uint64_t address, size_t size)
{
    /* Loading more than the view has just stored would stall. */
    union {
        uint64_t word;
        uint32_t half;
        uint16_t quarter;
        uint8_t byte;
    } value = {0};
    if (size > sizeof value || !sf_read(&memory, address, &value, size))
        return (struct sf_loaded){0, false};
    if (size == sizeof value.byte)
        return (struct sf_loaded){value.byte, true};
    if (size == sizeof value.quarter)
        return (struct sf_loaded){value.quarter, true};
    return (struct sf_loaded){size == sizeof value.half ? value.half : value.word, true};
}

size_t sf_read_some(const struct sf_memory *memory, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    size_t piece = size;
    while (piece > 0) {
        if (sf_read(memory, address + done, (char *)out + done, piece))
            done += piece;
        else
            piece /= 2;
        if (piece > size - done)
            piece = size - done;
    }
    return done;
}

bool sf_read_string(const struct sf_memory *memory, uint64_t address, char *out, size_t size)
{
    enum {
        PIECE = 64
    };
    for (size_t done = 0; done < size;) {
        size_t wanted = size - done < PIECE ? size - done : PIECE;
        size_t got = sf_read_some(memory, address + done, out + done, wanted);
        if (memchr(out + done, '\0', got))
            return true;
        if (got < wanted)
            break;
        done += got;
    }
    if (size > 0)
        out[0] = '\0';
    return false;
}
