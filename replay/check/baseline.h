/* The verdicts that a pack is expected to get. They stand beside NAME.pack in NAME.baseline, as
 * one letter to a snapshot: e(xact), u(njudged), i(ncomplete) or w(rong). */
#ifndef SF_REPLAY_CHECK_BASELINE_H
#define SF_REPLAY_CHECK_BASELINE_H

#include "oracle/judge/judge.h"

/* Fills `count` verdicts. A pack that has no baseline may get any. */
bool sf_baseline_read(const char *pack_path, enum sf_verdict *verdicts, size_t count,
                      struct sf_error *error);

bool sf_baseline_write(const char *pack_path, const enum sf_verdict *verdicts, size_t count,
                       struct sf_error *error);

#endif
