/* One loaded image as a module, with the tables that the module points to. */
#ifndef SF_IMAGE_LIBRARY_H
#define SF_IMAGE_LIBRARY_H

#include "walker/image/fde_index.h"

struct sf_library_tables;

struct sf_library {
    struct sf_module module;
    struct sf_image *image; /* NULL once it is detached */
    char *path;
    bool is_whole; /* it has all its functions */
    struct sf_symbol_table variables;
    struct sf_fde_indexes indexes;
    bool is_indexed;
    struct sf_library_tables *tables;
};

/* Takes over `image`, whose header is loaded at `header`. The module has its ranges, variables and
 * unwind tables at once. False if memory ran out; the library must be deinitialised either way. */
bool sf_library_init(struct sf_library *library, struct sf_image *image, const char *path,
                     size_t path_length, uint64_t header);
void sf_library_deinit(struct sf_library *library);

/* Adds the wanted functions in place of earlier ones, and rules for code that the unwind tables
 * leave out. Copies of the earlier module stay valid. False if memory ran out. */
bool sf_library_cover(struct sf_library *library, const struct sf_wanted *wanted);

/* Has walks read the unwind tables from the target's memory. Unless `keeps_image`, it also copies
 * the names and closes the image, since a file may be rewritten once it is unloaded. Call it last,
 * before the module is in use. False if memory ran out. */
bool sf_library_detach(struct sf_library *library, bool keeps_image);

/* Signal-safe. Describes the image that is loaded at `header` from its headers alone: enough to
 * walk through it, but with no name and no symbols. */
bool sf_module_read(const struct sf_memory *memory, uint64_t header, struct sf_module *module);

/* The kernel maps the dynamic loader, and leaves the space between its code and its data free. That
 * is 2 MB in older builds for x86-64, and other libraries come to lie there. So if this is such a
 * loader, the module ends with its code. */
void sf_module_leave_out_hole(struct sf_module *module, const char *path);

/* The readable segments of that image. Returns how many. */
size_t sf_loaded_segments(const struct sf_memory *memory, uint64_t header,
                          struct sf_range *segments, size_t capacity);

#endif
