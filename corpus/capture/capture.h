/* Takes snapshots: copies from a JVM everything that any walker might read for one thread. Unless
 * the pack is raw, application data is zeroed ("scrubbed"). It never runs the walker, so a walker's
 * fault cannot bias what is kept. */
#ifndef SF_CORPUS_CAPTURE_CAPTURE_H
#define SF_CORPUS_CAPTURE_CAPTURE_H

#include "corpus/pack/writer.h"

struct sf_capturer;

/* One capturer serves one JVM and one writer; both must outlive it. The JVM must have started
 * (JVMTI's VMInit). Returns NULL and fills `error` on failure. */
struct sf_capturer *sf_capturer_create(const struct sf_target *target,
                                       struct sf_pack_writer *writer, struct sf_error *error);
void sf_capturer_destroy(struct sf_capturer *capturer);

/* Adds one snapshot to the pack. The thread must stand still meanwhile; others may run. The
 * target's memory is read in whole pages where it can be, each once per call, so it needs no cache
 * of its own. What cannot be read is left out: only the writer, or lack of memory, makes this fail.
 * The snapshot's strings and answers are stored as they are. */
bool sf_capture(struct sf_capturer *capturer, const struct sf_snapshot *snapshot,
                struct sf_error *error);

#endif
