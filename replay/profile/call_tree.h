/* Samples merged by the names of their frames, from the root up. */
#ifndef SF_PROFILE_CALL_TREE_H
#define SF_PROFILE_CALL_TREE_H

#include "profile/intern.h"
#include "profile/sample.h"

struct sf_call_node {
    size_t label;
    size_t parent, first_child, next_sibling; /* 0 for none: the root is nobody's child */
    uint32_t depth;
    uint64_t total, self;
    uint64_t inlined, interpreted;           /* parts of `total` */
    const struct sf_profiled_thread *thread; /* if it stands for one */
};

struct sf_call_tree {
    struct sf_profile_settings settings;
    SF_ARRAY(struct sf_call_node) nodes; /* the first is the root */
    struct sf_intern labels;             /* an enum sf_category, clean text and a terminator */
    struct sf_intern edges;              /* by node, less one */
    struct sf_intern frames;             /* their names as they came */
    SF_ARRAY(size_t) frame_labels;
    struct sf_buffer key;
};

/* For a struct sf_profile_format. */
void *sf_call_tree_create(const struct sf_profile_settings *settings);
bool sf_call_tree_add(void *writer, const struct sf_sample *sample);
void sf_call_tree_destroy(void *writer);

/* Names the threads, and links each node's children in the order of their names. Call it once. */
bool sf_call_tree_finish(struct sf_call_tree *tree);

/* The node after this one, parents first, or 0 after the last. */
size_t sf_call_tree_next(const struct sf_call_tree *tree, size_t node);

const char *sf_call_tree_name(const struct sf_call_tree *tree, size_t node);

#endif
