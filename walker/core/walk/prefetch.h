#ifndef SF_CORE_PREFETCH_H
#define SF_CORE_PREFETCH_H

#include "core/walk/cursor.h"

/* Asks the processor for what a walk of the process's own memory is likely to read. It never
 * changes the result. */
void sf_prefetch_walk(const struct sf_cursor *cursor);

#endif
