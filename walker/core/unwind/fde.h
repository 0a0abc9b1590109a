/* The records of .eh_frame (LSB Core, "Exception Frames") and of .debug_frame (DWARF 5, 6.4.1). */
#ifndef SF_CORE_UNWIND_FDE_H
#define SF_CORE_UNWIND_FDE_H

#include "walker/core/base/modules.h"

/* An FDE, with what its CIE says. */
struct sf_fde {
    uint64_t address;
    struct sf_range code;
    struct sf_range initial_instructions, instructions;
    uint64_t code_factor, data_factor;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
};

/* False unless there is a sound FDE at `address`. A .debug_frame lies at 0 in its view. */
bool sf_fde_read(const struct sf_memory *memory, bool is_debug_frame, uint64_t address,
                 struct sf_fde *fde);

/* Where the record after this CIE or FDE begins, or 0 if this is the terminator or unreadable. */
uint64_t sf_cfi_next_record(const struct sf_memory *memory, uint64_t address);

/* Leaves `table` alone unless the .eh_frame_hdr at `address` has one that can be searched. */
void sf_fde_table_read(const struct sf_memory *memory, uint64_t address,
                       struct sf_fde_table *table);

/* The start of the function of this entry, and the address of its FDE. */
bool sf_fde_table_entry(const struct sf_memory *memory, const struct sf_fde_table *table,
                        uint64_t number, uint64_t *start, uint64_t *fde);

#endif
