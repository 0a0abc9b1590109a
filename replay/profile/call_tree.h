/* Samples merged by the names of their frames. The tree is kept as its distinct paths, at a byte or
 * two a frame: where stacks differ, a node for each frame would take fifty times as much. */
#ifndef SF_REPLAY_PROFILE_CALL_TREE_H
#define SF_REPLAY_PROFILE_CALL_TREE_H

#include "replay/profile/intern.h"
#include "replay/profile/sample.h"

/* The bits are those of flame_graph.html. */
enum sf_call_trait {
    SF_CALL_INLINED = 1 << 0,
    SF_CALL_INTERPRETED = 1 << 1,
    SF_CALL_APPROXIMATE = 1 << 2,
    SF_CALL_NATIVE_METHOD = 1 << 3,
    SF_CALL_TRAIT_BITS = 4,
};

struct sf_call_frame {
    size_t label;
    unsigned traits;
    const struct sf_profiled_thread *thread; /* set for a thread's root frame */
};

struct sf_call_tree {
    struct sf_profile_settings settings;
    struct sf_intern labels;     /* an enum sf_category, clean text and a terminator; first "all" */
    struct sf_intern frame_keys; /* frames' raw names, before demangling and escaping */
    SF_ARRAY(struct sf_call_frame) frames;
    struct sf_intern paths; /* numbers of frames, from the root up */
    SF_ARRAY(uint64_t) weights;
    SF_ARRAY(size_t) order; /* of the paths, once it is finished */
    struct sf_buffer key, path;
};

/* For a struct sf_profile_format. */
void *sf_call_tree_create(const struct sf_profile_settings *settings);
bool sf_call_tree_add(void *writer, const struct sf_sample *sample);
void sf_call_tree_destroy(void *writer);

/* Names the threads, and orders the paths by their labels. Call it once. */
bool sf_call_tree_finish(struct sf_call_tree *tree);

struct sf_byte_reader sf_call_tree_path(const struct sf_call_tree *tree, size_t path);

/* Takes the next frame off a path. NULL after the last. */
const struct sf_call_frame *sf_call_tree_next(const struct sf_call_tree *tree,
                                              struct sf_byte_reader *path);

/* As strcmp(). Paths that differ only in their frames' traits are equal. */
int sf_call_tree_compare(const struct sf_call_tree *tree, size_t left, size_t right);

const char *sf_call_tree_name(const struct sf_call_tree *tree, size_t label);

#endif
