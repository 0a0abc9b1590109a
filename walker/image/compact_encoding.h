/* Apple's compact unwind encodings: 32 bits for a function, which hold only at its calls. */
#ifndef SF_IMAGE_MACHO_COMPACT_ENCODING_H
#define SF_IMAGE_MACHO_COMPACT_ENCODING_H

#include "walker/image/macho.h"

/* Whether the encoding only refers to the function's DWARF. */
bool sf_compact_is_dwarf(enum sf_arch arch, uint32_t encoding);

/* `function` is where the encoding starts to apply. */
struct sf_rule sf_compact_rule(const struct sf_image *image, uint64_t function, uint32_t encoding);

#endif
