#ifndef SF_CORPUS_PACK_READ_SET_H
#define SF_CORPUS_PACK_READ_SET_H

#include <stdbool.h>
#include <stdint.h>

#define SF_MAX_TRACKED_PIECES 15

/* The pieces of a pack's memory that some reads came from. In any snapshot that has them all, those
 * reads give the same bytes. */
struct sf_read_set {
    uint32_t pieces[SF_MAX_TRACKED_PIECES];
    uint8_t count;
    bool is_complete; /* no read has failed, and all the pieces fit */
};

#endif
