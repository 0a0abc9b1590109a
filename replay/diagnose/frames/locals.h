/* The values of a frame's arguments and locals. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_LOCALS_H
#define SF_REPLAY_DIAGNOSE_FRAMES_LOCALS_H

#include "replay/diagnose/frames/activation.h"
#include "replay/diagnose/frames/variables.h"

struct sf_locals_reader {
    struct sf_inspector *inspector;
    struct sf_variable_cache variables;
    bool may_have_deoptimized;
};

void sf_locals_reader_init(struct sf_locals_reader *reader, struct sf_inspector *inspector);
void sf_locals_reader_deinit(struct sf_locals_reader *reader);

/* Sets the locals of `contents`, in memory from `pool`. */
void sf_read_locals(struct sf_locals_reader *reader, const struct sf_activation *activation,
                    struct sf_pool *pool, struct sf_frame_contents *contents);

#endif
