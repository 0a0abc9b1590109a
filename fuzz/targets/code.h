#ifndef SF_FUZZ_CODE_H
#define SF_FUZZ_CODE_H

#include <stdint.h>

/* An input of the code target is this, then machine code. */
struct sf_code_question {
    uint8_t arch;
    uint8_t traits;
    uint16_t pc, entry; /* from the code's start */
    uint16_t record;    /* the declared frame size holds at each pc that is a multiple of this */
    int32_t frame_size;
};

#endif
