/* What sf_prune_chains() does to one approximate chain. */
#ifndef SF_CORE_PRUNE_H
#define SF_CORE_PRUNE_H

#include "core/hotspot/vm.h"

#define SF_CACHED_PRUNINGS (1U << 12)

struct sf_pruning {
    uint64_t key;     /* in the cache */
    uint16_t dropped; /* frames, from the innermost */
    bool is_borrowed, lacks_bci;
};

/* The frames of one compiled method, innermost first. */
struct sf_frame_chain {
    const struct sf_frame *frames;
    size_t count;
};

struct sf_pruning sf_pruning_of(const struct sf_vm *vm, struct sf_frame_chain chain,
                                bool is_borrowed);

#endif
