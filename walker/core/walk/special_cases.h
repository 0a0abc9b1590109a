/* The situations in which the stack alone does not lead to the next frame. Each has a file. */
#ifndef SF_CORE_SPECIAL_CASES_H
#define SF_CORE_SPECIAL_CASES_H

#include "walker/core/walk/cursor.h"

/* Whether the stub at `stub_pc` has noted a throwing pc in the compiled method of `caller`. */
bool sf_find_throwing_pc(const struct sf_cursor *cursor, uint64_t stub_pc,
                         const struct sf_site *caller, uint64_t *thrown_at);

/* The thread's vframeArray, or 0 if no frame is being deoptimised. */
uint64_t sf_deoptimization_under_way(const struct sf_cursor *cursor);

/* Adds the frame that is being deoptimised, and moves to its caller. */
bool sf_cross_deoptimization(struct sf_cursor *cursor, uint64_t array);

/* From a stub that thaws or preempts, adds the frozen frames, or a gap for them, and moves to the
 * next frame on the stack. */
bool sf_cross_continuation(struct sf_cursor *cursor, const struct sf_site *stub);

/* Adds the frames that are frozen above the enterSpecial frame at the cursor, and leaves the cursor
 * among them. */
bool sf_add_frames_above_entry(struct sf_cursor *cursor);

/* The thread's innermost ContinuationEntry, or 0. */
uint64_t sf_continuation_entry(struct sf_walker *walker, uint64_t thread);

/* A freeze moves the thread's anchor to the ContinuationEntry, past frames still on the stack. */
bool sf_may_be_freezing(struct sf_cursor *cursor);

/* Makes a site for a pc outside any code, if the registers show that a call has just gone there. */
bool sf_site_of_wild_call(const struct sf_cursor *cursor, struct sf_site *site);

/* Puts the Zero VM's Java frames among the native frames that the trace holds. */
void sf_interleave_zero_frames(struct sf_cursor *cursor);

#endif
