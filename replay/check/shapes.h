/* Picks the snapshots that a corpus lacks. Two snapshots have the same shape if they agree in the
 * JVM's build, the verdict and its cause, the kind of code on top and the position in it, and the
 * kinds of frame that call each other. */
#ifndef SF_REPLAY_CHECK_SHAPES_H
#define SF_REPLAY_CHECK_SHAPES_H

#include "corpus/pack/reader.h"
#include "replay/check/scorer.h"
#include "walker/api/base.h"

struct sf_shaped_snapshot {
    size_t index;
    uint64_t shape;
    uint64_t top; /* the part of the shape that is about the top frame */
    enum sf_verdict verdict;
    uint64_t rank; /* lower is more wanted */
};

struct sf_shaped_pack {
    struct sf_pack *pack;
    SF_ARRAY(struct sf_shaped_snapshot) snapshots;
};

/* Opens a pack, and walks and judges its snapshots. Deinitialise it whatever the result. */
bool sf_shaped_pack_init(struct sf_shaped_pack *shaped, const char *path, struct sf_error *error);
void sf_shaped_pack_deinit(struct sf_shaped_pack *shaped);

/* Zero-initialise one to start. */
struct sf_shape_counts {
    struct sf_map counts; /* of shapes, and of their tops */
};

/* Counts the shapes of a pack that is in the corpus. False if memory ran out. */
bool sf_count_shapes(struct sf_shape_counts *seen, const struct sf_shaped_pack *shaped);

/* Keeps, in their order, at most `limit` snapshots whose shapes have not been counted. Failures are
 * preferred, then the rarest kinds of top frame. False if memory ran out. */
bool sf_choose_new_shapes(struct sf_shape_counts *seen, struct sf_shaped_pack *shaped,
                          size_t limit);

#endif
