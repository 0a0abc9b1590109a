/* What sf_prune_chains() does to one approximate chain. */
#ifndef SF_CORE_PRUNE_H
#define SF_CORE_PRUNE_H

#include "walker/core/hotspot/vm.h"

struct sf_pruning {
    uint16_t dropped; /* frames, from the innermost */
    bool is_borrowed; /* see SF_FRAME_BORROWED */
    bool lacks_bci;
};

/* The frames of one compiled method, innermost first. */
struct sf_frame_chain {
    const struct sf_frame *frames;
    size_t count;
    const uint8_t *opcodes; /* at their bcis; or NULL, to have them read */
};

struct sf_pruning sf_pruning_of(const struct sf_vm *vm, struct sf_frame_chain chain,
                                bool is_borrowed);

typedef struct sf_pruning sf_pruning_rule(struct sf_walker *walker, struct sf_frame_chain chain);

/* sf_prune_chains() is the second, by the first. */
sf_pruning_rule sf_reference_pruning;
void sf_prune_chains_by(struct sf_walker *walker, struct sf_trace *trace, sf_pruning_rule *decide);

#endif
