/* Finds the packs and cores that recipes name. */
#ifndef SF_FUZZ_WALK_FILES_H
#define SF_FUZZ_WALK_FILES_H

#include <glob.h>

/* Looks in the folder that an environment variable names, then in the folder `name` beside the
 * program, then in the source tree. Returns the length of the paths' folder, with its slash. */
size_t sf_find_files(const char *name, const char *variable, const char *in_source, glob_t *paths);

#endif
