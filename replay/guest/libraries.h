/* A pack's modules as an in-process walker is given them. The symbols and unwind data of each stand
 * in a block near it, since .eh_frame reaches only 2 GiB. */
#ifndef SF_REPLAY_GUEST_LIBRARIES_H
#define SF_REPLAY_GUEST_LIBRARIES_H

#include "corpus/pack/codec.h"
#include "replay/guest/address_space.h"

struct sf_library {
    struct sf_module module;
    struct sf_range block; /* empty if there was no room */
};

/* Zero-initialise one. */
struct sf_libraries {
    SF_ARRAY(struct sf_library) all;
    struct sf_map by_identity;
    struct sf_buffer scratch;
};

void sf_libraries_deinit(struct sf_libraries *libraries);

/* Takes in one snapshot's modules. False if memory ran out. */
bool sf_libraries_add(struct sf_libraries *libraries, const struct sf_modules *modules,
                      struct sf_address_space *space);
/* Call once all else is in the space. */
bool sf_libraries_place(struct sf_libraries *libraries, const struct sf_arch_info *arch,
                        struct sf_address_space *space, struct sf_error *error);

/* Differs between snapshots that have different modules. */
uint64_t sf_modules_identity(const struct sf_modules *modules);

/* Writes the module's block, and fills in all of `library` but its name. Returns the block, which
 * is empty if the module has none. */
struct sf_range sf_library_write(struct sf_libraries *libraries, const struct sf_arch_info *arch,
                                 const struct sf_address_space *space,
                                 const struct sf_module *module, struct sf_guest_library *library);

#endif
