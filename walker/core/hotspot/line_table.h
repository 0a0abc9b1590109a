/* A method's line table follows its bytecodes: deltas of bci and line, in no particular order. */
#ifndef SF_CORE_LINE_TABLE_H
#define SF_CORE_LINE_TABLE_H

#include "walker/core/hotspot/unsigned5.h"

enum {
    /* An entry is a byte with both deltas, or this byte and two numbers. */
    SF_LONG_LINE_ENTRY = 0xff,
    SF_LINE_DELTA_BITS = 3,
    SF_MAX_LINE_ENTRIES = 1 << 16,
};

/* 0 if there is no line. `next_byte` does what sf_stream_byte() does, and is inlined with this. */
static inline __attribute__((always_inline)) int32_t
sf_search_line_table(struct sf_stream *table, uint32_t wanted,
                     uint8_t (*next_byte)(struct sf_stream *))
{
    uint32_t bci = 0;
    uint32_t line = 0;
    uint32_t best_bci = 0;
    uint32_t best_line = 0;
    for (unsigned i = 0; i < SF_MAX_LINE_ENTRIES; i++) {
        uint8_t step = next_byte(table);
        if (step == 0)
            break;
        if (step == SF_LONG_LINE_ENTRY) {
            bci += sf_stream_signed(table);
            line += sf_stream_signed(table);
        } else {
            bci += (uint32_t)step >> SF_LINE_DELTA_BITS;
            line += step & ((1U << SF_LINE_DELTA_BITS) - 1);
        }
        if (bci <= wanted && bci >= best_bci) {
            best_bci = bci;
            best_line = line;
        }
        if (bci == wanted)
            break;
    }
    return table->failed || best_line > UINT16_MAX ? 0 : (int32_t)best_line;
}

#endif
