/* Finds on this machine the files that a core or a log names. */
#ifndef SF_REPLAY_READ_INPUT_FILE_FINDER_H
#define SF_REPLAY_READ_INPUT_FILE_FINDER_H

#include "replay/read/input/input.h"
#include "walker/api/image.h"

#include <limits.h>

struct sf_file_finder {
    const struct sf_input_options *options;
    const char *old_home; /* the JDK's folder in the target, not terminated; or NULL */
    size_t old_home_length;
};

bool sf_is_libjvm(const char *path);

/* Both arguments must outlive the finder. */
void sf_file_finder_init(struct sf_file_finder *finder, const struct sf_input_options *options,
                         const struct sf_mappings *mappings);

/* Writes the place to look for `path` at attempt 0, 1, …: under --java-home, under --sysroot, then
 * where it was. False after the last. The caller must check that what it finds is the same file. */
bool sf_file_candidate(const struct sf_file_finder *finder, const char *path, unsigned attempt,
                       char out[PATH_MAX]);

/* Enables the debug information of an image that is in use, and takes it from any --library that
 * belongs to it. The context is the struct sf_input_options. */
void sf_prepare_image(const void *context, struct sf_image *image);

/* NULL if the file is no library, or only the debug file of one. */
struct sf_image *sf_open_with_code(const char *path);

/* The option with which a user can supply `path`. */
const char *sf_file_option(const struct sf_file_finder *finder, const char *path);

/* Formats of notes about a file. They take its path and, except for the last, what is lost without
 * it and the option that supplies it. */
#define SF_NOTE_MISSING "%s is missing: %s (see %s)"
#define SF_NOTE_DIFFERENT "%s is not the file that the JVM had, and is not used: %s (see %s)"
#define SF_NOTE_UNCHECKED "%s is used unchecked: the input holds nothing to compare it with"

#endif
