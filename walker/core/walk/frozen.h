/* The frames inside stack chunks. */
#ifndef SF_CORE_FROZEN_H
#define SF_CORE_FROZEN_H

#include "core/walk/cursor.h"

/* Adds every frozen frame of a continuation. While a thaw is under way, `thaw_room` is the number
 * of bytes that it has reserved on the stack, and the frames that it is moving count as frozen. */
bool sf_add_frozen_frames(struct sf_cursor *cursor, uint64_t continuation, uint64_t thaw_room);

#endif
