/* The frames that a thaw has put on the stack, while the thread is still in the thaw. */
#ifndef SF_CORE_THAWED_H
#define SF_CORE_THAWED_H

#include "core/walk/cursor.h"

struct sf_thaw {
    struct sf_range room; /* reserved on the stack for the whole chunk; it ends at the entry */
    bool is_for_return;   /* a frame has returned to the barrier */
};

struct sf_thawed {
    struct sf_anchor top;
    bool has_frozen_caller;
    bool is_new; /* this thaw has written the return address of the oldest */
};

/* Looks for the frames of a slow thaw that has emptied its chunk: they fill the room. */
bool sf_find_thawed_frames(struct sf_cursor *cursor, const struct sf_thaw *thaw,
                           struct sf_thawed *thawed);

/* Adds the top one, and moves to its caller. */
bool sf_enter_thawed_frames(struct sf_cursor *cursor, const struct sf_thawed *thawed);

#endif
