#ifndef SF_IMAGE_CFI_H
#define SF_IMAGE_CFI_H

#include "walker/image/unwind_builder.h"

#include <elfutils/libdw.h>

/* Converts from `pc` until the function's CFI ends, and at most to `limit`.
 * False if memory ran out. */
bool sf_convert_cfi(Dwarf_CFI *cfi, enum sf_arch arch, uint64_t pc, uint64_t limit,
                    struct sf_unwind_builder *builder);

#endif
