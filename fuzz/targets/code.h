#ifndef SF_FUZZ_TARGETS_CODE_H
#define SF_FUZZ_TARGETS_CODE_H

#include <stdint.h>

/* The header of an input to the `code` target. Machine code follows it. */
struct sf_code_query {
    uint8_t arch;
    uint8_t traits;
    uint16_t pc, entry; /* from the code's start */
    uint16_t record;    /* each pc that is a multiple of this has a PcDesc */
    int32_t frame_size;
};

#endif
