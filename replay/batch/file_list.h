/* The files that a command line names, or that are in the folders it names. Zero-initialise one to
 * start. */
#ifndef SF_REPLAY_BATCH_FILE_LIST_H
#define SF_REPLAY_BATCH_FILE_LIST_H

#include "walker/api/base.h"

struct sf_file_list {
    SF_ARRAY(char *) paths;
};

void sf_file_list_deinit(struct sf_file_list *files);

/* Adds each regular file under a folder whose name ends in `ending`, in the order of their names.
 * Any other path is added as it is, and so is what cannot be read: opening it will say why. */
bool sf_file_list_add(struct sf_file_list *files, const char *path, const char *ending,
                      struct sf_error *error);

#endif
