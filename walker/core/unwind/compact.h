/* Searches a Mach-O image's __unwind_info. */
#ifndef SF_CORE_UNWIND_COMPACT_H
#define SF_CORE_UNWIND_COMPACT_H

#include "walker/core/unwind/row.h"

/* Narrows `row` around `offset`, and gives it a rule if the section has one there. */
void sf_compact_row(const struct sf_unwind_tables *tables, const struct sf_memory *memory,
                    uint64_t offset, struct sf_row *row);

#endif
