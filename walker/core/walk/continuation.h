/* A virtual thread's older frames may be frozen in the heap. Beyond them, the stack goes on at
 * the frame that entered the continuation. */
#ifndef SF_CORE_CONTINUATION_H
#define SF_CORE_CONTINUATION_H

#include "core/walk/cursor.h"

/* From a stub that thaws or preempts, adds the frozen frames, or a gap for them, and moves to the
 * next frame on the stack. */
SF_RARE bool sf_cross_continuation(struct sf_cursor *cursor, const struct sf_site *stub);

/* Adds the frames that are frozen above the entering frame at the cursor, and leaves the cursor
 * among them. */
bool sf_add_frames_above_entry(struct sf_cursor *cursor);

/* A freeze moves the thread's anchor to the entry, past frames that are still on the stack. */
bool sf_may_be_freezing(struct sf_cursor *cursor);

#endif
