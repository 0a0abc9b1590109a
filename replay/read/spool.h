/* Turns a compressed file or a pipe into a plain file that can be read at any offset. */
#ifndef SF_REPLAY_READ_SPOOL_H
#define SF_REPLAY_READ_SPOOL_H

#include "surefoot.h"

/* Limits on the unpacked size. The copy is sparse, so zeros take no disk space. */
#define SF_MAX_SPOOLED_CORE (UINT64_C(1) << 40)
#define SF_MAX_SPOOLED_OTHER (UINT64_C(1) << 30)

/* Returns a descriptor of the file itself if it is plain, and otherwise of a nameless temporary
 * copy; or -1. A stream that ends early yields what it holds. "-" is standard input. */
int sf_spool(const char *path, struct sf_error *error);

#endif
