/* What every kind of unwind table yields. */
#ifndef SF_CORE_UNWIND_ROW_H
#define SF_CORE_UNWIND_ROW_H

#include "walker/core/base/modules.h"

/* A rule, which may be of kind SF_RULE_NONE, and the offsets from the module's base between which
 * it holds. A search starts with all offsets, and narrows them around the one that it is after. */
struct sf_row {
    uint64_t start, end;
    struct sf_rule rule;
};

/* Cuts the row at `edge`, and keeps the side that `offset` is on. */
static inline void sf_row_cut(struct sf_row *row, uint64_t offset, uint64_t edge)
{
    if (edge <= offset && edge > row->start)
        row->start = edge;
    if (edge > offset && edge < row->end)
        row->end = edge;
}

#endif
