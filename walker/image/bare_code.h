#ifndef SF_IMAGE_BARE_CODE_H
#define SF_IMAGE_BARE_CODE_H

#include "walker/image/unwind_builder.h"

/* Adds rules for the code that toolchains leave without CFI. False if memory ran out. */
bool sf_add_bare_code(const struct sf_image *image, struct sf_unwind_builder *builder);

#endif
