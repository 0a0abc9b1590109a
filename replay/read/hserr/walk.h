/* Walks the crashed thread as far as the log's bytes go, with the walker's rules. */
#ifndef SF_REPLAY_READ_HSERR_WALK_H
#define SF_REPLAY_READ_HSERR_WALK_H

#include "replay/read/hserr/binaries.h"
#include "walker/api/inspection.h"

struct sf_log_walker {
    const struct sf_log *log;
    const struct sf_log_binaries *binaries;
    const struct sf_stack *reported;
    const struct sf_arch_info *arch;
    struct sf_memory memory;
    struct sf_flow *flow;
};

/* sf_place_name() of the crash's pc, or NULL if the log's bytes do not show it. */
const char *sf_log_crash_place(const struct sf_log_walker *walker);

/* As sf_input_ops.walk. */
bool sf_log_walk(const struct sf_log_walker *walker, struct sf_stack *stack);

#endif
