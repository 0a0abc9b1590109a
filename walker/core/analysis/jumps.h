/* Where a jump goes, as far as the instructions just before it say. */
#ifndef SF_CORE_JUMPS_H
#define SF_CORE_JUMPS_H

#include "walker/core/analysis/flow.h"

struct sf_jump {
    struct sf_range code; /* the jump, with the instructions that load its target */
    uint64_t target;      /* 0 if that is no constant */
};

/* The jump that the code at `pc` runs straight to, within a few instructions. */
bool sf_flow_next_jump(struct sf_flow *flow, uint64_t pc, struct sf_jump *jump);

/* The instruction that ends at `pc` and writes `reg`. Of several it is the longest, since the end
 * of a constant may read as an instruction. */
bool sf_flow_write_before(struct sf_flow *flow, uint64_t pc, uint8_t reg,
                          struct sf_instruction *instruction);

#endif
