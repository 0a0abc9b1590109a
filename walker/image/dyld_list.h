/* The images of a macOS process, from the list that dyld keeps for debuggers. `infos` is the
 * address of its dyld_all_image_infos. */
#ifndef SF_IMAGE_DYLD_LIST_H
#define SF_IMAGE_DYLD_LIST_H

#include "walker/image/module_list.h"

/* A dyld_image_info. */
struct sf_dyld_image {
    uint64_t header, path, file_time;
};

/* Sorted by `header`, and with dyld itself. Zero-initialise one to start, and free `items`. */
struct sf_dyld_list {
    struct sf_dyld_image *items;
    size_t count;
};

/* 0 on failure. Only on macOS. */
uint64_t sf_dyld_list_of_task(unsigned task);

/* Changes whenever the list does. */
uint64_t sf_dyld_list_stamp(const struct sf_memory *memory, uint64_t infos);

/* Waits up to a second for dyld to finish a change. On failure, `list` stays as it was. */
bool sf_dyld_list_copy(struct sf_dyld_list *list, const struct sf_memory *memory, uint64_t infos);

/* Signal-safe. The image with the highest header at or below this address. It is all zeros if there
 * is none, and may be the wrong one while dyld changes the list. */
struct sf_dyld_image sf_dyld_image_below(const struct sf_memory *memory, uint64_t infos,
                                         uint64_t address);

enum sf_dyld_kind {
    SF_DYLD_OWN_FILE, /* it may be unloaded */
    SF_DYLD_SYSTEM,   /* dyld or a part of libSystem, whose symbols mark roots and signal frames */
    SF_DYLD_SHARED,   /* one of the hundreds of others in the shared cache */
};

/* Signal-safe. */
enum sf_dyld_kind sf_dyld_image_kind(const struct sf_memory *memory, struct sf_dyld_image image);

/* sf_module_list_update() from that list. Images of the kind SF_DYLD_SHARED get no symbols. */
bool sf_module_list_refresh_from_dyld(struct sf_module_list *list, const struct sf_memory *memory,
                                      uint64_t infos, struct sf_error *error);

#endif
