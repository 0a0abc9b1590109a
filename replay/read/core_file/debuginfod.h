/* Fetches files by build ID from the servers in $DEBUGINFOD_URLS. libdebuginfod is loaded only when
 * it is wanted, since it brings a whole HTTP and TLS stack with it. */
#ifndef SF_REPLAY_READ_CORE_FILE_DEBUGINFOD_H
#define SF_REPLAY_READ_CORE_FILE_DEBUGINFOD_H

#include "walker/api/image.h"

/* Zero-initialised, it fetches nothing. */
struct sf_debuginfod {
    void *library;
    void *client;
};

bool sf_debuginfod_init(struct sf_debuginfod *debuginfod, struct sf_error *error);
void sf_debuginfod_deinit(struct sf_debuginfod *debuginfod);

/* The file with the same build ID as `image`, or NULL. */
struct sf_image *sf_debuginfod_fetch_file(const struct sf_debuginfod *debuginfod,
                                          const struct sf_image *image);

/* Gives a stripped image its debug file, if a server has it. */
void sf_debuginfod_fetch_symbols(const struct sf_debuginfod *debuginfod, struct sf_image *image);

#endif
