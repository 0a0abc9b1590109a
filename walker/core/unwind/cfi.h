/* Runs the call frame instructions of one FDE (DWARF 5, 6.4.2). */
#ifndef SF_CORE_UNWIND_CFI_H
#define SF_CORE_UNWIND_CFI_H

#include "walker/core/unwind/fde.h"
#include "walker/core/unwind/row.h"

/* Narrows `row` around `pc`, and gives it a rule if the FDE has one there. */
void sf_cfi_row(enum sf_arch arch, const struct sf_memory *memory, const struct sf_fde *fde,
                uint64_t pc, struct sf_row *row);

#endif
