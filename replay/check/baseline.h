/* The ranks that a walker is expected to get in a pack. A file has one letter to a snapshot:
 * e(xact), u(njudged), i(ncomplete), or if wrong p(osition), m(issing frame) or w (a false frame).
 */
#ifndef SF_REPLAY_CHECK_BASELINE_H
#define SF_REPLAY_CHECK_BASELINE_H

#include "oracle/judge/judge.h"

/* Where a baseline is. For NAME.pack, Surefoot's is NAME.baseline beside it, and a guest's is
 * NAME.SYMBOL.baseline. In a folder of its own that is NAME.HASH.SYMBOL.baseline, with a hash of
 * the pack's bytes, so that the corpus may move and may have one name in two folders. */
struct sf_baseline_place {
    const char *pack_path;
    const char *symbol; /* NULL for Surefoot */
    const char *folder; /* NULL: beside the pack */
};

/* Leaves `ranks` as they are if there is no such file. */
bool sf_baseline_read(struct sf_baseline_place place, enum sf_rank *ranks, size_t count,
                      bool *exists, struct sf_error *error);

bool sf_baseline_write(struct sf_baseline_place place, const enum sf_rank *ranks, size_t count,
                       struct sf_error *error);

#endif
