#include "replay/read/base/clean_text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

enum {
    LONGEST_PIECE = sizeof "\\u0000",
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATES_END = 0xe000,
};

/* Decodes one sequence and returns its length, or 0. Unlike a UTF-8 decoder it lets through what
 * Java writes: NUL in two bytes, and surrogates in three. */
static size_t decode(const unsigned char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool java_nul = length == 2 && *code == 0;
    return java_nul || (*code >= least[length] && *code <= 0x10ffff) ? length : 0;
}

static bool must_escape(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || /* C0 and C1 controls */
           (code >= 0x2028 && code <= 0x202e) ||           /* line breaks, direction overrides */
           (code >= 0x2066 && code <= 0x2069);             /* direction isolates */
}

static bool join_surrogates(uint32_t high, const unsigned char *rest, char *piece)
{
    uint32_t low = 0;
    if (high < HIGH_SURROGATE || high >= LOW_SURROGATE || decode(rest, &low) != 3 ||
        low < LOW_SURROGATE || low >= SURROGATES_END)
        return false;
    uint32_t code = 0x10000 + ((high - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
    piece[0] = (char)(0xf0 | code >> 18);
    for (unsigned i = 1; i < 4; i++)
        piece[i] = (char)(0x80 | (code >> (18 - 6 * i) & 0x3f));
    piece[4] = '\0';
    return true;
}

/* Writes the clean form of the first character to `piece`. Returns how many bytes it stood for. */
static size_t clean_one(const char *text, char piece[LONGEST_PIECE])
{
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t code = 0;
    size_t length = decode(bytes, &code);
    if (length > 0 && join_surrogates(code, bytes + length, piece))
        return 2 * length;
    if (length == 0 || (code >= HIGH_SURROGATE && code < SURROGATES_END)) {
        memcpy(piece, REPLACEMENT, sizeof REPLACEMENT);
        return length ? length : 1;
    }
    if (must_escape(code)) {
        snprintf(piece, LONGEST_PIECE, "\\u%04x", code & 0xffff);
    } else {
        memcpy(piece, text, length);
        piece[length] = '\0';
    }
    return length;
}

char *sf_text_clean(const char *text, char *out, size_t size)
{
    size_t used = 0;
    while (*text) {
        char piece[LONGEST_PIECE];
        text += clean_one(text, piece);
        size_t length = strlen(piece);
        if (length >= size - used)
            break;
        memcpy(out + used, piece, length);
        used += length;
    }
    out[used] = '\0';
    return out;
}

size_t sf_text_plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

void sf_text_print(FILE *stream, const char *text)
{
    for (;;) {
        size_t length = sf_text_plain_length(text);
        fwrite(text, 1, length, stream);
        if (text[length] == '\0')
            return;
        char piece[LONGEST_PIECE];
        text += length + clean_one(text + length, piece);
        fputs(piece, stream);
    }
}
