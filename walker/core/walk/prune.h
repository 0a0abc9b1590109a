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
};

struct sf_pruning sf_pruning_of(const struct sf_vm *vm, struct sf_frame_chain chain,
                                bool is_borrowed);

#endif
