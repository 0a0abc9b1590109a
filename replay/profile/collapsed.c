/* One line for each distinct stack: "root;...;leaf count". */
#include "profile/call_tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void append_name(struct sf_buffer *line, const char *name)
{
    size_t start = line->count;
    sf_put_bytes(line, name, strlen(name));
    for (size_t i = start; i < line->count; i++)
        if (line->items[i] == ';')
            line->items[i] = ':';
    sf_put_bytes(line, ";", 1);
}

static bool finish(void *writer)
{
    struct sf_call_tree *tree = writer;
    struct sf_buffer line = {.failed = !sf_call_tree_finish(tree)};
    size_t *ends = calloc(tree->nodes.count, sizeof *ends); /* of the line, by depth */
    for (size_t i = 0; ends && !line.failed && (i = sf_call_tree_next(tree, i));) {
        const struct sf_call_node *node = &tree->nodes.items[i];
        line.count = ends[node->depth - 1];
        append_name(&line, sf_call_tree_name(tree, i));
        ends[node->depth] = line.count;
        if (node->self > 0 && !line.failed) {
            fwrite(line.items, 1, line.count - 1, tree->settings.file);
            fprintf(tree->settings.file, " %" PRIu64 "\n", node->self);
        }
    }
    bool finished = ends && !line.failed;
    free(ends);
    free(line.items);
    return finished;
}

const struct sf_profile_format sf_collapsed_format = {
    ".collapsed", true, sf_call_tree_create, sf_call_tree_add, finish, sf_call_tree_destroy};
