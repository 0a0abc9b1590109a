/* One line for each distinct stack: "root;...;leaf count". */
#include "replay/profile/call_tree.h"

#include <inttypes.h>

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void print_path(const struct sf_call_tree *tree, size_t number, FILE *file)
{
    struct sf_byte_reader path = sf_call_tree_path(tree, number);
    for (const struct sf_call_frame *frame; (frame = sf_call_tree_next(tree, &path));) {
        for (const char *at = sf_call_tree_name(tree, frame->label); *at; at++)
            putc_unlocked(*at == ';' ? ':' : *at, file);
        putc_unlocked(path.left > 0 ? ';' : ' ', file);
    }
}

static bool finish(void *writer)
{
    struct sf_call_tree *tree = writer;
    if (!sf_call_tree_finish(tree))
        return false;
    const size_t *order = tree->order.items;
    uint64_t weight = 0;
    for (size_t i = 0; i < tree->order.count; i++) {
        weight += tree->weights.items[order[i]];
        if (i + 1 < tree->order.count && sf_call_tree_compare(tree, order[i], order[i + 1]) == 0)
            continue;
        print_path(tree, order[i], tree->settings.file);
        fprintf(tree->settings.file, "%" PRIu64 "\n", weight);
        weight = 0;
    }
    return true;
}

const struct sf_profile_format sf_collapsed_format = {
    ".collapsed", true, sf_call_tree_create, sf_call_tree_add, finish, sf_call_tree_destroy};
