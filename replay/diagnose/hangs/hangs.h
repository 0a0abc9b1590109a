/* Works out, from memory alone, why threads do not run (docs/hangs.md). */
#ifndef SF_REPLAY_DIAGNOSE_HANGS_HANGS_H
#define SF_REPLAY_DIAGNOSE_HANGS_HANGS_H

#include "replay/read/input/input.h"

/* Call it once, on an input that is fully opened. For a core or a process it sets the input's
 * findings and each thread's `waiting_for`, and makes sf_input_walk() read the contents of frames.
 * A pack has what was stored in it. False if memory ran out. */
bool sf_diagnose_hangs(struct sf_input *input, bool with_locals);

#endif
