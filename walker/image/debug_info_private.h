#ifndef SF_IMAGE_DEBUG_INFO_PRIVATE_H
#define SF_IMAGE_DEBUG_INFO_PRIVATE_H

#include "walker/image/debug_info.h"

#include <elfutils/libdw.h>

/* The DWARF of the image or of its debug file. NULL if there is none, or it is not enabled. */
Dwarf *sf_image_dwarf(const struct sf_image *image);

/* Whether that is there, and includes the file that dwz has moved its shared parts to. */
bool sf_image_dwarf_is_whole(const struct sf_image *image);

#endif
