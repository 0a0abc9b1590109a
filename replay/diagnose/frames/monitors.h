/* The monitors that a frame lists. Every locking mode keeps that list, so no mark word is read. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_MONITORS_H
#define SF_REPLAY_DIAGNOSE_FRAMES_MONITORS_H

#include "replay/diagnose/frames/activation.h"

/* Sets the locks of `contents`, in memory from `pool`. `wait` is the thread's, or NULL. */
void sf_read_monitors(struct sf_inspector *inspector, const struct sf_activation *activation,
                      const struct sf_wait *wait, struct sf_pool *pool,
                      struct sf_frame_contents *contents);

#endif
