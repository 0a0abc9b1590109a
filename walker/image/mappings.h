/* The memory map of a process. Zero-initialise one to start. */
#ifndef SF_IMAGE_MAPPINGS_H
#define SF_IMAGE_MAPPINGS_H

#include "surefoot.h"
#include "walker/core/base/array.h"

#include <sys/types.h>

struct sf_mapping {
    uint64_t start, end;
    uint64_t offset; /* in the file */
    uint64_t inode;  /* or 0 */
    bool readable, writable, executable;
    bool goes_unnamed; /* a list that follows its target reads no symbols of this module */
    char *path;        /* a file, a name such as "[vdso]", or "" */
};

/* Sorted by `start`. */
struct sf_mappings {
    struct sf_mapping *items;
    size_t count;
    size_t capacity;
};

void sf_mappings_deinit(struct sf_mappings *mappings);

/* Appends a copy of `mapping` and its path. False if memory ran out. */
bool sf_mappings_add(struct sf_mappings *mappings, const struct sf_mapping *mapping);

/* Parses a line of /proc/PID/maps with no line end. mapping->path points into `line`. */
bool sf_mapping_parse(char *line, struct sf_mapping *mapping);

/* Replaces the contents with /proc/PID/maps. */
bool sf_mappings_read(struct sf_mappings *mappings, pid_t pid, struct sf_error *error);

/* NULL if nothing is mapped there. */
const struct sf_mapping *sf_mapping_at(const struct sf_mappings *mappings, uint64_t address);

/* The length of a path without the " (deleted)" that the kernel may have appended. */
size_t sf_mapping_path_length(const char *path);

#endif
