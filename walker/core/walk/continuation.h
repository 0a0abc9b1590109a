/* A virtual thread's older frames may be frozen in the heap. Beyond them, the stack goes on at
 * the frame that entered the continuation. */
#ifndef SF_CORE_CONTINUATION_H
#define SF_CORE_CONTINUATION_H

#include "core/walk/cursor.h"

/* Adds the frozen frames, with a gap for any that cannot be told, and moves to the carrier. */
bool sf_cross_continuation(struct sf_cursor *cursor, bool is_thawing);

#endif
