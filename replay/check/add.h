/* `surefoot add`: copies into a corpus the snapshots of a pack that it lacks. */
#ifndef SF_REPLAY_CHECK_ADD_H
#define SF_REPLAY_CHECK_ADD_H

#include "walker/api/base.h"

#include <stddef.h>

/* Writes at most `limit` of them as a new pack in `folder`, with its baseline, and says so. */
bool sf_add_to_corpus(const char *source, const char *folder, size_t limit, struct sf_error *error);

#endif
