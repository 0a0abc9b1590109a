/* While a compiled frame is being replaced by interpreted ones, the stack holds neither. The
 * thread's vframeArray then says what the frame was, and who called it. */
#ifndef SF_CORE_DEOPTIMIZATION_H
#define SF_CORE_DEOPTIMIZATION_H

#include "core/walk/cursor.h"

/* The thread's vframeArray, or 0 if no frame is being replaced. */
SF_RARE uint64_t sf_deoptimization_under_way(const struct sf_cursor *cursor);

/* Adds the frame that is being replaced, and moves to its caller. */
SF_RARE bool sf_cross_deoptimization(struct sf_cursor *cursor, uint64_t array);

#endif
