/* The Zero VM runs Java in a C++ interpreter, and keeps Java frames on a stack of their own. */
#ifndef SF_CORE_ZERO_H
#define SF_CORE_ZERO_H

#include "core/walk/cursor.h"

/* Puts the thread's Java frames among the native frames that the trace holds. */
SF_RARE void sf_interleave_zero_frames(struct sf_cursor *cursor);

#endif
