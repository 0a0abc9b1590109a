/* The packs that a command line names, as files or folders. Zero-initialise one to start. */
#ifndef SF_REPLAY_CHECK_PACK_PATHS_H
#define SF_REPLAY_CHECK_PACK_PATHS_H

#include "surefoot.h"
#include "walker/api/base.h"

struct sf_pack_paths {
    SF_ARRAY(char *) paths;
};

void sf_pack_paths_deinit(struct sf_pack_paths *packs);

/* Adds each *.pack under a folder, in the order of their names; or any other path as it is. */
bool sf_pack_paths_add(struct sf_pack_paths *packs, const char *path, struct sf_error *error);

#endif
