#include "replay/profile/call_tree.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/stack/frame_text.h"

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
    (void)label_of(tree, SF_CATEGORY_THREAD, "all");
    if (!tree->labels.failed)
        return tree;
    sf_call_tree_destroy(tree);
    return NULL;
}

void sf_call_tree_destroy(void *writer)
{
    struct sf_call_tree *tree = writer;
    sf_intern_clear(&tree->labels);
    sf_intern_clear(&tree->frame_keys);
    sf_intern_clear(&tree->paths);
    free(tree->frames.items);
    free(tree->weights.items);
    free(tree->order.items);
    free(tree->key.items);
    free(tree->path.items);
    free(tree);
}

static bool has_failed(const struct sf_call_tree *tree)
{
    return tree->labels.failed || tree->frame_keys.failed || tree->paths.failed ||
           tree->key.failed || tree->path.failed;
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

/* Appends the frame that tree->key describes to the path, and empties the key. Returns the frame if
 * it is new, for the caller to label: demangling and escaping cost far more than this look-up. */
static struct sf_call_frame *extend_path(struct sf_call_tree *tree)
{
    size_t number = sf_intern(&tree->frame_keys, tree->key.items, tree->key.count);
    tree->key.count = 0;
    sf_put_number(&tree->path, number);
    if (has_failed(tree) || number < tree->frames.count)
        return NULL;
    tree->frame_keys.failed = !sf_array_push(&tree->frames, (struct sf_call_frame){0});
    return tree->frame_keys.failed ? NULL : &tree->frames.items[number];
}

static void add_thread(struct sf_call_tree *tree, const struct sf_profiled_thread *thread)
{
    sf_put_number(&tree->key, SF_CATEGORY_THREAD);
    sf_put_number(&tree->key, (uintptr_t)thread);
    struct sf_call_frame *added = extend_path(tree);
    if (added)
        added->thread = thread;
}

/* A marker such as "[approximate]", shown as a frame. */
static void add_mark(struct sf_call_tree *tree, enum sf_category category, const char *text)
{
    sf_put_number(&tree->key, 0);
    sf_put_bytes(&tree->key, text, strlen(text));
    struct sf_call_frame *added = extend_path(tree);
    if (added)
        added->label = label_of(tree, category, text);
}

static void add_frame(struct sf_call_tree *tree, const struct surefoot_frame *frame)
{
    const struct sf_description *names = &frame->names;
    uint8_t traits = (frame->frame.kind == SF_FRAME_INLINED ? SF_CALL_INLINED : 0) |
                     (frame->frame.kind == SF_FRAME_INTERPRETED ? SF_CALL_INTERPRETED : 0) |
                     (frame->frame.kind == SF_FRAME_JNI ? SF_CALL_NATIVE_METHOD : 0) |
                     (frame->frame.flags & SF_FRAME_APPROXIMATE ? SF_CALL_APPROXIMATE : 0);
    uint8_t kind[] = {(uint8_t)sf_category_of(frame), frame->frame.cause, traits};
    sf_put_bytes(&tree->key, kind, sizeof kind);
    sf_put_bytes(&tree->key, names->class_name, strlen(names->class_name) + 1);
    sf_put_bytes(&tree->key, names->name, strlen(names->name) + 1);
    sf_put_bytes(&tree->key, names->module, strlen(names->module));
    struct sf_call_frame *added = extend_path(tree);
    if (added)
        *added = (struct sf_call_frame){.label = new_frame_label(tree, frame), .traits = traits};
}

bool sf_call_tree_add(void *writer, const struct sf_sample *sample)
{
    struct sf_call_tree *tree = writer;
    const struct surefoot_trace *trace = sample->trace;
    if (sample->intervals == 0)
        return true;
    tree->path.count = 0;
    if (tree->settings.by_thread)
        add_thread(tree, sample->thread);
    if (trace->end != SF_END_ROOT || trace->count == 0) {
        char text[64];
        snprintf(text, sizeof text, "[incomplete: %s]", sf_end_name(trace->end));
        add_mark(tree, SF_CATEGORY_BROKEN, text);
    }
    for (size_t i = trace->count; i-- > 0;) {
        add_frame(tree, &trace->frames[i]);
        if (sf_has_borrowed_callees(trace, i))
            add_mark(tree, SF_CATEGORY_APPROXIMATE, SF_APPROXIMATE_MARK);
    }
    size_t number = sf_intern(&tree->paths, tree->path.items, tree->path.count);
    if (number == tree->weights.count && !sf_array_push(&tree->weights, 0))
        tree->paths.failed = true;
    if (has_failed(tree))
        return false;
    tree->weights.items[number] += sample->intervals;
    return true;
}

const char *sf_call_tree_name(const struct sf_call_tree *tree, size_t label)
{
    return sf_interned(&tree->labels, label, NULL) + 1;
}

struct sf_byte_reader sf_call_tree_path(const struct sf_call_tree *tree, size_t path)
{
    struct sf_byte_reader cursor = {0};
    cursor.at = (uint8_t *)sf_interned(&tree->paths, path, &cursor.left);
    return cursor;
}

const struct sf_call_frame *sf_call_tree_next(const struct sf_call_tree *tree,
                                              struct sf_byte_reader *path)
{
    return path->left > 0 ? &tree->frames.items[sf_get_number(path)] : NULL;
}

int sf_call_tree_compare(const struct sf_call_tree *tree, size_t left, size_t right)
{
    struct sf_byte_reader paths[] = {sf_call_tree_path(tree, left), sf_call_tree_path(tree, right)};
    for (;;) {
        const struct sf_call_frame *a = sf_call_tree_next(tree, &paths[0]);
        const struct sf_call_frame *b = sf_call_tree_next(tree, &paths[1]);
        if (!a || !b)
            return !b - !a;
        if (a->label == b->label)
            continue;
        int order = strcmp(sf_call_tree_name(tree, a->label), sf_call_tree_name(tree, b->label));
        return order ? order : (a->label > b->label) - (a->label < b->label);
    }
}

static int compare_paths(const void *left, const void *right, void *tree)
{
    return sf_call_tree_compare(tree, *(const size_t *)left, *(const size_t *)right);
}

bool sf_call_tree_finish(struct sf_call_tree *tree)
{
    for (size_t i = 0; i < tree->frames.count; i++) {
        const struct sf_profiled_thread *thread = tree->frames.items[i].thread;
        if (thread) {
            char text[SF_FRAME_TEXT_SIZE];
            snprintf(text, sizeof text, "[%s tid=%d]", thread->name, thread->tid);
            tree->frames.items[i].label = label_of(tree, SF_CATEGORY_THREAD, text);
        }
    }
    if (has_failed(tree))
        return false;
    for (size_t i = 0; i < tree->weights.count; i++)
        if (!sf_array_push(&tree->order, i))
            return false;
    if (tree->order.count > 0)
        qsort_r(tree->order.items, tree->order.count, sizeof(size_t), compare_paths, tree);
    return true;
}
