/* flame_graph.html, with the profile put in as the text of hidden elements. */
#include "output/markup.h"
#include "profile/call_tree.h"

#include <inttypes.h>
#include <string.h>

static const char page[] = {
#include "flame_graph.html.inc"
    0};

static void print_profile(const struct sf_call_tree *tree, FILE *file)
{
    fprintf(file, "<pre hidden id=\"about\" data-interval-us=\"%" PRIu32 "\">",
            tree->settings.interval_us);
    sf_markup_print(file, tree->settings.title);
    fputs("</pre>\n<pre hidden id=\"labels\">", file);
    for (size_t i = 0; i < tree->labels.ends.count; i++) {
        sf_markup_print(file, sf_interned(&tree->labels, i, NULL));
        putc('\n', file);
    }
    fputs("</pre>\n<pre hidden id=\"nodes\">", file);
    size_t i = 0;
    do {
        const struct sf_call_node *node = &tree->nodes.items[i];
        fprintf(file, "%" PRIu32 " %zu %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", node->depth,
                node->label, node->total, node->inlined, node->interpreted);
    } while ((i = sf_call_tree_next(tree, i)));
    fputs("</pre>\n", file);
}

static bool finish(void *writer)
{
    struct sf_call_tree *tree = writer;
    if (!sf_call_tree_finish(tree))
        return false;
    const char *script = strstr(page, "<script>");
    fwrite(page, 1, (size_t)(script - page), tree->settings.file);
    print_profile(tree, tree->settings.file);
    fputs(script, tree->settings.file);
    return true;
}

const struct sf_profile_format sf_flame_graph_format = {
    ".html", true, sf_call_tree_create, sf_call_tree_add, finish, sf_call_tree_destroy};
