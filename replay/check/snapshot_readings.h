/* Readings for a snapshot whose oracle has stored none: a sample, or a step in an older pack. They
 * come from the PcDescs in the snapshot, at the pcs of a walk that no oracle contradicts. So they
 * depend on the walker, but can change only the kind of another walker's fault, never a verdict. */
#ifndef SF_REPLAY_CHECK_SNAPSHOT_READINGS_H
#define SF_REPLAY_CHECK_SNAPSHOT_READINGS_H

#include "oracle/judge/readings.h"

bool sf_has_stored_readings(const struct sf_snapshot *snapshot);

void sf_snapshot_readings(struct sf_walker *walker, const struct sf_trace *trace,
                          sf_method_key_fn *key, void *key_context, struct sf_readings *readings);

#endif
