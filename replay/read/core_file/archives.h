/* CDS archives, whose read-only pages a core may leave out. These and libraries are the only files
 * that a path in a core can make us read. */
#ifndef SF_REPLAY_READ_CORE_FILE_ARCHIVES_H
#define SF_REPLAY_READ_CORE_FILE_ARCHIVES_H

#include "replay/read/core_file/core_dump.h"
#include "replay/read/input/file_finder.h"

struct sf_archive {
    const char *path;
    int fd; /* -1 if it is unusable */
};

/* Zero-initialise one, and set the first three members. */
struct sf_archives {
    struct sf_core_dump *core;
    const struct sf_file_finder *finder;
    struct sf_input *input; /* gets a note for each archive that is wanted and unusable */
    SF_ARRAY(struct sf_archive) opened;
};

void sf_archives_deinit(struct sf_archives *archives);

/* Reads the page at `address` from the archive that was mapped there, if any. */
bool sf_archives_read_page(struct sf_archives *archives, uint64_t address, void *page);

#endif
