#include "replay/read/hserr/bytes.h"

#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define DUMP_LINE_BYTES 16

/* A cell has four bytes in its low half, and above them a bit for each that is known. */
#define CELL_BYTES 4
#define KNOWN_SHIFT 32

void sf_log_bytes_deinit(struct sf_log_bytes *bytes)
{
    sf_map_deinit(&bytes->cells);
}

static bool put_byte(struct sf_log_bytes *bytes, uint64_t address, const char *digits)
{
    const char pair[] = {digits[0], digits[1], '\0'};
    const uint64_t *old = sf_map_find(&bytes->cells, address / CELL_BYTES);
    unsigned place = address % CELL_BYTES;
    uint64_t cell = old ? *old & ~(UINT64_C(0xff) << 8 * place) : 0;
    cell |= strtoull(pair, NULL, 16) << 8 * place | UINT64_C(1) << (KNOWN_SHIFT + place);
    return sf_map_put(&bytes->cells, address / CELL_BYTES, cell);
}

bool sf_log_bytes_add_dump(struct sf_log_bytes *bytes, uint64_t address, const char *text)
{
    for (size_t done = 0; done < DUMP_LINE_BYTES; done += bytes->unit / 2) {
        text += strspn(text, " ");
        /* Question marks stand for memory that the JVM could not read. */
        size_t digits = strspn(text, *text == '?' ? "?" : HEX_DIGITS);
        if (!bytes->unit && (digits == 2 || digits == 8 || digits == 16))
            bytes->unit = digits;
        if (digits == 0 || digits != bytes->unit)
            break;
        for (size_t i = 0; i < digits / 2 && *text != '?'; i++) {
            if (!put_byte(bytes, address + done + i, text + digits - 2 * (i + 1)))
                return false;
        }
        text += digits;
    }
    return true;
}

bool sf_log_bytes_add_code(struct sf_log_bytes *bytes, uint64_t address, const char *text)
{
    for (;;) {
        text += strspn(text, " |");
        size_t digits = strspn(text, HEX_DIGITS);
        if (digits == 0 || digits % 2 != 0)
            return true;
        for (const char *end = text + digits; text < end; text += 2) {
            if (!put_byte(bytes, address++, text))
                return false;
        }
    }
}

static bool read_bytes(void *context, uint64_t address, void *out, size_t size)
{
    const struct sf_log_bytes *bytes = context;
    for (size_t i = 0; i < size; i++) {
        const uint64_t *cell = sf_map_find(&bytes->cells, (address + i) / CELL_BYTES);
        unsigned place = (address + i) % CELL_BYTES;
        if (!cell || !(*cell >> (KNOWN_SHIFT + place) & 1))
            return false;
        ((unsigned char *)out)[i] = (unsigned char)(*cell >> 8 * place);
    }
    return true;
}

struct sf_memory sf_log_bytes_memory(struct sf_log_bytes *bytes)
{
    return (struct sf_memory){read_bytes, bytes};
}
