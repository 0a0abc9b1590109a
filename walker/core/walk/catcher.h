/* C1 and Graal call a stub to find an exception's handler. It notes the throwing pc in the thread,
 * and swaps its return address for the handler's. Until that runs, the frame is where it threw. */
#ifndef SF_CORE_CATCHER_H
#define SF_CORE_CATCHER_H

#include "core/walk/cursor.h"

/* Whether the stub at `stub_pc` has noted a pc in the compiled method of `caller`. */
bool sf_find_throwing_pc(const struct sf_cursor *cursor, uint64_t stub_pc,
                         const struct sf_site *caller, uint64_t *thrown_at);

#endif
