#include "walker/core/base/memory.h"

#include <string.h>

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
