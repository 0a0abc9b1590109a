/* flame_graph.html, with the profile put in as the text of hidden elements. */
#include "replay/profile/call_tree.h"
#include "replay/show/markup.h"

#include <inttypes.h>
#include <string.h>

static const char page[] = {
#include "replay/profile/flame_graph.html.inc"
    0};

/* Its weight, how many frames it shares with the path before, and then the others. */
static void print_path(const struct sf_call_tree *tree, size_t index, FILE *file)
{
    const size_t *order = tree->order.items;
    struct sf_byte_reader path = sf_call_tree_path(tree, order[index]);
    struct sf_byte_reader before =
        index > 0 ? sf_call_tree_path(tree, order[index - 1]) : (struct sf_byte_reader){0};
    const struct sf_call_frame *frame;
    size_t shared = 0;
    while ((frame = sf_call_tree_next(tree, &path)) && frame == sf_call_tree_next(tree, &before))
        shared++;
    fprintf(file, "%" PRIu64 " %zu", tree->weights.items[order[index]], shared);
    for (; frame; frame = sf_call_tree_next(tree, &path))
        fprintf(file, " %zu", frame->label << SF_CALL_TRAIT_BITS | frame->traits);
    putc('\n', file);
}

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
    fputs("</pre>\n<pre hidden id=\"paths\">", file);
    for (size_t i = 0; i < tree->order.count; i++)
        print_path(tree, i, file);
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
