#include "profile/call_tree.h"

#include "output/frame_text.h"
#include "output/text.h"

#include <stdlib.h>
#include <string.h>

static size_t label_of(struct sf_call_tree *tree, enum sf_category category, const char *text)
{
    char label[SF_FRAME_TEXT_SIZE];
    label[0] = (char)category;
    sf_text_clean(text, label + 1, sizeof label - 1);
    return sf_intern(&tree->labels, label, strlen(label) + 1);
}

void *sf_call_tree_create(const struct sf_profile_settings *settings)
{
    struct sf_call_tree *tree = calloc(1, sizeof *tree);
    if (!tree)
        return NULL;
    tree->settings = *settings;
    struct sf_call_node root = {.label = label_of(tree, SF_CATEGORY_THREAD, "all")};
    if (sf_array_push(&tree->nodes, root))
        return tree;
    sf_call_tree_destroy(tree);
    return NULL;
}

void sf_call_tree_destroy(void *writer)
{
    struct sf_call_tree *tree = writer;
    free(tree->nodes.items);
    sf_intern_clear(&tree->labels);
    sf_intern_clear(&tree->edges);
    sf_intern_clear(&tree->frames);
    free(tree->frame_labels.items);
    free(tree->key.items);
    free(tree);
}

static bool has_failed(const struct sf_call_tree *tree)
{
    return tree->labels.failed || tree->edges.failed || tree->frames.failed || tree->key.failed;
}

static size_t new_frame_label(struct sf_call_tree *tree, const struct surefoot_frame *frame)
{
    char text[SF_FRAME_TEXT_SIZE];
    enum sf_category category = sf_category_of(frame);
    if (category != SF_CATEGORY_JAVA || !frame->names.name[0])
        return label_of(tree, category, sf_routine_name(frame, text, sizeof text));
    snprintf(text, sizeof text, "%s.%s", frame->names.class_name, frame->names.name);
    return label_of(tree, category, text);
}

/* Demangling and cleaning cost far more than a look-up. */
static size_t frame_label(struct sf_call_tree *tree, const struct surefoot_frame *frame)
{
    const struct sf_description *names = &frame->names;
    uint8_t kind[] = {(uint8_t)sf_category_of(frame), frame->frame.cause};
    tree->key.count = 0;
    sf_put_bytes(&tree->key, kind, sizeof kind);
    sf_put_bytes(&tree->key, names->class_name, strlen(names->class_name) + 1);
    sf_put_bytes(&tree->key, names->name, strlen(names->name) + 1);
    sf_put_bytes(&tree->key, names->module, strlen(names->module));
    size_t number = sf_intern(&tree->frames, tree->key.items, tree->key.count);
    if (number == tree->frame_labels.count &&
        !sf_array_push(&tree->frame_labels, new_frame_label(tree, frame)))
        tree->frames.failed = true;
    return has_failed(tree) ? 0 : tree->frame_labels.items[number];
}

/* Counts the sample in a child of `parent`, and returns that child. */
static size_t descend(struct sf_call_tree *tree, size_t parent, size_t label,
                      const struct sf_profiled_thread *thread, uint32_t weight)
{
    uint64_t edge[] = {parent, label, (uint64_t)thread};
    size_t child = 1 + sf_intern(&tree->edges, edge, sizeof edge);
    struct sf_call_node node = {.label = label,
                                .parent = parent,
                                .depth = tree->nodes.items[parent].depth + 1,
                                .thread = thread};
    if (child == tree->nodes.count && !sf_array_push(&tree->nodes, node))
        tree->edges.failed = true;
    if (has_failed(tree))
        return 0;
    tree->nodes.items[child].total += weight;
    return child;
}

bool sf_call_tree_add(void *writer, const struct sf_sample *sample)
{
    struct sf_call_tree *tree = writer;
    const struct surefoot_trace *trace = sample->trace;
    uint32_t weight = sample->intervals;
    if (weight == 0)
        return true;
    size_t node = 0;
    tree->nodes.items[node].total += weight;
    if (tree->settings.by_thread)
        node = descend(tree, node, 0, sample->thread, weight);
    if (trace->end != SF_END_ROOT || trace->count == 0) {
        char text[64];
        snprintf(text, sizeof text, "[incomplete: %s]", sf_end_name(trace->end));
        node = descend(tree, node, label_of(tree, SF_CATEGORY_BROKEN, text), NULL, weight);
    }
    for (size_t i = trace->count; i-- > 0;) {
        enum sf_frame_kind kind = trace->frames[i].frame.kind;
        node = descend(tree, node, frame_label(tree, &trace->frames[i]), NULL, weight);
        tree->nodes.items[node].inlined += kind == SF_FRAME_INLINED ? weight : 0;
        tree->nodes.items[node].interpreted += kind == SF_FRAME_INTERPRETED ? weight : 0;
    }
    tree->nodes.items[node].self += weight;
    return !has_failed(tree);
}

const char *sf_call_tree_name(const struct sf_call_tree *tree, size_t node)
{
    return sf_interned(&tree->labels, tree->nodes.items[node].label, NULL) + 1;
}

static int compare_names(const void *left, const void *right, void *tree)
{
    return strcmp(sf_call_tree_name(tree, *(const size_t *)left),
                  sf_call_tree_name(tree, *(const size_t *)right));
}

bool sf_call_tree_finish(struct sf_call_tree *tree)
{
    struct sf_call_node *nodes = tree->nodes.items;
    size_t *order = calloc(tree->nodes.count, sizeof *order);
    for (size_t i = 0; order && i < tree->nodes.count; i++) {
        order[i] = i;
        if (nodes[i].thread) {
            char text[SF_FRAME_TEXT_SIZE];
            snprintf(text, sizeof text, "[%s tid=%d]", nodes[i].thread->name, nodes[i].thread->tid);
            nodes[i].label = label_of(tree, SF_CATEGORY_THREAD, text);
        }
    }
    bool can_sort = order && !has_failed(tree);
    if (can_sort) {
        qsort_r(order + 1, tree->nodes.count - 1, sizeof *order, compare_names, tree);
        for (size_t i = tree->nodes.count; i-- > 1;) {
            struct sf_call_node *parent = &nodes[nodes[order[i]].parent];
            nodes[order[i]].next_sibling = parent->first_child;
            parent->first_child = order[i];
        }
    }
    free(order);
    return can_sort;
}

size_t sf_call_tree_next(const struct sf_call_tree *tree, size_t node)
{
    const struct sf_call_node *nodes = tree->nodes.items;
    if (nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}
