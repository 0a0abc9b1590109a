#ifndef SF_CORPUS_PACK_TRAIL_H
#define SF_CORPUS_PACK_TRAIL_H

#include <stdbool.h>
#include <stdint.h>

#define SF_TRAIL_LENGTH 15

/* The pieces that some reads came from. Any snapshot that sees them all has the same bytes. */
struct sf_trail {
    uint32_t pieces[SF_TRAIL_LENGTH];
    uint8_t count;
    bool is_whole; /* no read has failed, and none has been left out */
};

#endif
