/* The unwind rule for a pc in native code. It searches the module's tables and runs one FDE, takes
 * no lock and allocates nothing. */
#ifndef SF_CORE_UNWIND_UNWIND_H
#define SF_CORE_UNWIND_UNWIND_H

#include "walker/core/unwind/row.h"

/* The row that holds `address`. `memory` is the target's, and may be NULL for a module of a pack or
 * one that has its file. */
struct sf_row sf_module_row(const struct sf_module *module, const struct sf_memory *memory,
                            uint64_t address);

static inline bool sf_module_has_rule(const struct sf_module *module,
                                      const struct sf_memory *memory, uint64_t address)
{
    return sf_module_row(module, memory, address).rule.kind != SF_RULE_NONE;
}

static inline bool sf_module_has_unwind_tables(const struct sf_module *module)
{
    return module->tables.eh_frame_hdr.count || module->tables.unwind_info.end ||
           module->tables.index_count;
}

/* A view in which 0 is `base` in `memory`. The struct must outlive it. */
struct sf_shifted_memory {
    const struct sf_memory *memory;
    uint64_t base;
};

struct sf_memory sf_shifted_view(struct sf_shifted_memory *shifted);

#endif
