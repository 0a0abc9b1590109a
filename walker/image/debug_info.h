/* What a debugger reads beyond the symbols and unwind tables that a program loads: DWARF's lines,
 * inlined functions and .debug_frame, and the symbols in .gnu_debugdata. Each is read when it is
 * first needed. This is a library of its own, which the agent does not link. */
#ifndef SF_IMAGE_DEBUG_INFO_H
#define SF_IMAGE_DEBUG_INFO_H

#include "walker/image/image.h"

/* Call it before looking for the image's debug file, which is then wanted even if the image has
 * all symbols. `root` is where the target's / is, and must outlive the image. If memory runs out,
 * the image stays as it is. */
void sf_image_enable_debug_info(struct sf_image *image, const char *root);

/* Does now the slow part of the first sf_image_sources(), which is to decompress. */
void sf_image_load_debug_info(const struct sf_image *image);

/* Strings are NULL where unknown, and last as long as the image. */
struct sf_source {
    const char *function; /* mangled, if it has such a name */
    const char *file;     /* without its folder */
    int32_t line;         /* or 0 */
};

#define SF_MAX_SOURCES 64

/* The functions that are inlined at this file address, innermost first, and last the one that holds
 * them. Returns how many, which is 0 if the image does not say. */
size_t sf_image_sources(const struct sf_image *image, uint64_t address,
                        struct sf_source sources[SF_MAX_SOURCES]);

#endif
