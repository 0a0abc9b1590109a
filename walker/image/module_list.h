/* Builds and owns the module tables that a walk reads.
 *
 * A new module has its ranges, variables and unwind tables at once. Its functions, and the rules
 * for code that those tables leave out, come with sf_module_list_cover_all() or, faster for a few
 * stacks, sf_module_list_cover().
 * One thread at a time may change a list. */
#ifndef SF_IMAGE_MODULE_LIST_H
#define SF_IMAGE_MODULE_LIST_H

#include "walker/core/base/modules.h"
#include "walker/image/image.h"
#include "walker/image/mappings.h"

struct sf_module_list;

/* NULL if memory ran out. */
struct sf_module_list *sf_module_list_create(void);
void sf_module_list_destroy(struct sf_module_list *list);

/* Call it before modules are added. */
void sf_module_list_set_address_bits(struct sf_module_list *list, unsigned bits);

/* For sf_target.modules. The pointer stays the same, and its contents follow every change. */
const struct sf_modules *sf_module_list_modules(const struct sf_module_list *list);

/* For walks that run while another thread changes the list: the latest state, which never changes
 * and lasts as long as the list. Async-signal-safe. Copy it to your walker's own struct sf_modules
 * before a walk. */
const struct sf_modules *sf_module_list_published(const struct sf_module_list *list);

/* Returns the image whose header is loaded at mapping->start, or NULL to leave it out. */
typedef struct sf_image *sf_image_finder(void *context, const struct sf_mapping *mapping);

/* Adds the modules that are new in `mappings`, and drops those that are gone. */
bool sf_module_list_update(struct sf_module_list *list, const struct sf_mappings *mappings,
                           sf_image_finder *find, void *context, struct sf_error *error);

/* For a target that runs on, and may unload a library and rewrite its file. Each module that is
 * added from now on is covered whole, keeps no image, and reads its unwind tables from `memory`.
 * Walkers take each read of that to be a system call. */
void sf_module_list_follow(struct sf_module_list *list, struct sf_memory memory);

bool sf_module_list_cover_all(struct sf_module_list *list, struct sf_error *error);

/* Lists only the functions that contain or end at one of `addresses`, which may be any words.
 * They replace those of an earlier call. Sorts `addresses`. */
bool sf_module_list_cover(struct sf_module_list *list, uint64_t *addresses, size_t count,
                          struct sf_error *error);

/* The image behind the module at `address`, or NULL. */
const struct sf_image *sf_module_list_image(const struct sf_module_list *list, uint64_t address);

#endif
