/* Collects the rows of an unwind table, sharing equal rules. */
#ifndef SF_IMAGE_UNWIND_BUILDER_H
#define SF_IMAGE_UNWIND_BUILDER_H

#include "walker/core/base/map.h"
#include "walker/image/tables.h"

/* Zero-initialise one, and set `table`. */
struct sf_unwind_builder {
    struct sf_unwind_table *table;
    struct sf_map rule_by_hash;
};

void sf_unwind_builder_deinit(struct sf_unwind_builder *builder);

/* Adds a row, unless it overlaps one that is there or has no rule. Quick for rows in order.
 * False if memory ran out. */
bool sf_unwind_add(struct sf_unwind_builder *builder, uint64_t start, uint64_t end,
                   const struct sf_rule *rule);

/* A frame whose registers are all still the caller's, `depth` bytes below where it began. */
struct sf_rule sf_rule_of_leaf(enum sf_arch arch, int32_t depth);

#endif
