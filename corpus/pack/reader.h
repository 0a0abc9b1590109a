/* Reads a pack (docs/pack-format.md). One walker serves all its snapshots:
 *
 *     struct sf_walker *walker = sf_walker_create(sf_pack_target(pack), &error);
 *     for (size_t i = 0; i < sf_pack_count(pack); i++)
 *         sf_walk(walker, &sf_pack_switch(pack, i)->thread, &trace);
 *
 * Only one thread may use a pack at a time. */
#ifndef SF_CORPUS_PACK_READER_H
#define SF_CORPUS_PACK_READER_H

#include "corpus/pack/read_set.h"
#include "corpus/snapshot.h"

struct sf_pack;

/* Whether a file that starts with these bytes is a pack, of any version. Give it 8 or more. */
bool sf_pack_has_magic(const void *bytes, size_t size);

/* Checks and loads the whole file, and switches to its first snapshot. A file that is missing,
 * foreign, damaged, newer, or cut off before its first snapshot gives NULL, and an error that names
 * the cause but not the path. A finished pack may have no snapshots. */
struct sf_pack *sf_pack_open(const char *path, struct sf_error *error);
struct sf_pack *sf_pack_open_bytes(const void *bytes, size_t size, struct sf_error *error);
void sf_pack_close(struct sf_pack *pack);

size_t sf_pack_count(const struct sf_pack *pack);
/* The file ends early: its writer was stopped, or a copy fell short. Its snapshots are whole. */
bool sf_pack_is_cut_off(const struct sf_pack *pack);
bool sf_pack_is_raw(const struct sf_pack *pack);
/* A JSON object, "{}" at least. */
const char *sf_pack_description(const struct sf_pack *pack);

/* The memory and modules of whichever snapshot is current. Lasts as long as the pack. */
const struct sf_target *sf_pack_target(struct sf_pack *pack);

/* Makes snapshot `index` (below the count) current. The result and its answers last until the next
 * switch; the strings in them last as long as the pack. */
const struct sf_snapshot *sf_pack_switch(struct sf_pack *pack, size_t index);

/* Empties `reads`, and tracks in it the reads of the target's memory, until a call with NULL. */
void sf_pack_track_reads(struct sf_pack *pack, struct sf_read_set *reads);
/* Whether the tracked reads would give the same bytes in the current snapshot. */
bool sf_pack_reads_are_unchanged(const struct sf_pack *pack, const struct sf_read_set *reads);

/* Calls `visit` for each piece of the current snapshot's memory. Pieces may overlap. */
typedef void sf_piece_visitor(void *context, uint64_t address, const uint8_t *bytes, size_t size);
void sf_pack_visit_memory(const struct sf_pack *pack, sf_piece_visitor *visit, void *context);
/* The same for the pieces of all snapshots, each once. */
void sf_pack_visit_all_memory(const struct sf_pack *pack, sf_piece_visitor *visit, void *context);

#endif
