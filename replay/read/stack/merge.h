#ifndef SF_REPLAY_READ_STACK_MERGE_H
#define SF_REPLAY_READ_STACK_MERGE_H

#include "replay/read/stack/stack.h"

/* Merges the frames that an hs_err log lists ("reported") into a walked stack. A frame that both
 * have is marked so. Reported frames fill gaps, and continue a walk that stopped early. Any other
 * that the walk did not find is noted as a disagreement. False if memory ran out. */
bool sf_stack_merge(struct sf_stack *walked, const struct sf_stack *reported);

#endif
