/* Copies chosen snapshots of a pack into a new, smaller one. */
#ifndef SF_CORPUS_PACK_SELECT_H
#define SF_CORPUS_PACK_SELECT_H

#include "corpus/pack/reader.h"
#include "corpus/pack/writer.h"

/* Writes a finished, compact pack with the same description. Ascending indices give the smallest
 * file. Changes the current snapshot. */
bool sf_pack_select(struct sf_pack *pack, const size_t *indices, size_t count, const char *path,
                    struct sf_error *error);

/* Adds `snapshot` with the memory and modules of the pack's current snapshot. Pass an edited copy
 * of the current snapshot to label it, or to add answers that came late. */
bool sf_pack_copy_snapshot(struct sf_pack *pack, const struct sf_snapshot *snapshot,
                           struct sf_pack_writer *writer, struct sf_error *error);

#endif
