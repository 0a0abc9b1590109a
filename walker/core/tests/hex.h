#ifndef SF_TESTS_HEX_H
#define SF_TESTS_HEX_H

#include <stdint.h>
#include <stdlib.h>

/* Returns how many bytes it wrote. */
static inline size_t sf_bytes_from_hex(const char *hex, uint8_t *bytes)
{
    size_t size = 0;
    for (; *hex; hex += 2)
        bytes[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return size;
}

#endif
