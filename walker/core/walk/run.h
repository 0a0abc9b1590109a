#ifndef SF_CORE_RUN_H
#define SF_CORE_RUN_H

#include "core/walk/cursor.h"

/* Goes on for as long as frames are compiled ones of the declared size or whole interpreted ones,
 * which is most of most stacks. Leaves anything else, failures included, to the general step.
 * Returns whether it wrote brief frames. */
bool sf_run_through_frames(struct sf_cursor *cursor);

#endif
