#ifndef SF_IMAGE_BARE_CODE_H
#define SF_IMAGE_BARE_CODE_H

#include "walker/image/tables.h"

/* Adds rules for the code that toolchains leave out of their unwind tables. `module` is the
 * image's, with its functions. False if memory ran out. */
bool sf_add_bare_code(const struct sf_image *image, const struct sf_module *module,
                      struct sf_unwind_table *table);

#endif
