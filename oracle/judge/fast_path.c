#include "oracle/judge/fast_path.h"

#include "walker/api/inspection.h"

#include <stdlib.h>

struct sf_fast_path {
    struct sf_walker *fast, *reference;
    struct sf_frame *fast_frames, *reference_frames;
    struct sf_java_frame *fast_java, *reference_java;
    char difference[64];
};

struct sf_fast_path *sf_fast_path_create(struct sf_walker *fast, size_t capacity,
                                         struct sf_error *error)
{
    const struct sf_vm *vm = sf_walker_vm(fast);
    struct sf_fast_path *comparer = calloc(1, sizeof *comparer);
    if (!comparer) {
        sf_fail_no_memory(error);
        return NULL;
    }
    comparer->fast = fast;
    comparer->fast_frames = calloc(2 * capacity, sizeof(struct sf_frame));
    comparer->fast_java = calloc(2 * capacity, sizeof(struct sf_java_frame));
    if (comparer->fast_frames && comparer->fast_java) {
        comparer->reference_frames = comparer->fast_frames + capacity;
        comparer->reference_java = comparer->fast_java + capacity;
        comparer->reference = sf_reference_create(
            &(struct sf_target){vm->arch->id, vm->memory, vm->modules}, vm, error);
    } else {
        sf_fail_no_memory(error);
    }
    if (comparer->reference)
        return comparer;
    sf_fast_path_destroy(comparer);
    return NULL;
}

void sf_fast_path_destroy(struct sf_fast_path *comparer)
{
    if (!comparer)
        return;
    sf_walker_destroy(comparer->reference);
    free(comparer->fast_frames);
    free(comparer->fast_java);
    free(comparer);
}

void sf_fast_path_forget(struct sf_fast_path *comparer)
{
    sf_walker_forget(comparer->fast);
    sf_walker_forget(comparer->reference);
}

#define COMPARE(field)                                                                             \
    if (a->field != b->field)                                                                      \
    return #field

static const char *compare_frames(const struct sf_frame *a, const struct sf_frame *b)
{
    COMPARE(pc);
    COMPARE(sp);
    COMPARE(kind);
    COMPARE(method);
    COMPARE(method_id);
    COMPARE(stub_name);
    COMPARE(bci);
    COMPARE(found_by);
    COMPARE(compiler);
    COMPARE(tier);
    COMPARE(place);
    COMPARE(flags);
    COMPARE(cause);
    return NULL;
}

static const char *compare_traces(const struct sf_trace *a, const struct sf_trace *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        const char *field = compare_frames(&a->frames[i], &b->frames[i]);
        if (field)
            return field;
    }
    COMPARE(count);
    COMPARE(gaps);
    COMPARE(end);
    COMPARE(end_address);
    return NULL;
}

static const char *compare_java_frames(const struct sf_java_frames *a,
                                       const struct sf_java_frames *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        COMPARE(frames[i].method_id);
        COMPARE(frames[i].bci);
    }
    COMPARE(count);
    COMPARE(is_whole);
    return NULL;
}

/* The drop-in's route needs less room than sf_walk_java(), so it may get further than that. */
static const char *compare_drop_in(struct sf_fast_path *comparer, const struct sf_thread *thread,
                                   const struct sf_trace *reference, size_t depth)
{
    struct sf_trace scratch = {.frames = comparer->fast_frames, .capacity = reference->capacity};
    struct sf_java_frames fast = {.frames = comparer->fast_java, .capacity = depth};
    struct sf_java_frames expected = {.frames = comparer->reference_java, .capacity = depth};
    sf_walk_java_frames(comparer->fast, thread, &scratch, &fast);
    sf_java_frames_finish(&expected, reference);
    if (reference->end == SF_END_TOO_DEEP && !expected.is_whole) {
        fast.count = fast.count < expected.count ? fast.count : expected.count;
        fast.is_whole = false;
    }
    return compare_java_frames(&fast, &expected);
}

static const char *describe(struct sf_fast_path *comparer, const char *route, const char *field)
{
    stpcpy(stpcpy(stpcpy(comparer->difference, route), " differs in "), field);
    return comparer->difference;
}

const char *sf_fast_path_compare(struct sf_fast_path *comparer, const struct sf_thread *thread,
                                 const struct sf_trace *walked)
{
    struct sf_trace reference = {.frames = comparer->reference_frames,
                                 .capacity = walked->capacity};
    struct sf_trace fast = {.frames = comparer->fast_frames, .capacity = walked->capacity};
    sf_walk(comparer->reference, thread, &reference);
    const char *field = compare_traces(walked, &reference);
    if (field)
        return describe(comparer, "sf_walk", field);
    sf_walk_java(comparer->reference, thread, &reference);
    sf_walk_java(comparer->fast, thread, &fast);
    if ((field = compare_traces(&fast, &reference)))
        return describe(comparer, "sf_walk_java", field);
    /* The second depth ends anywhere, even inside an inline chain. */
    size_t some = reference.count ? 1 + sf_hash_word(thread->registers.pc) % reference.count : 0;
    if ((field = compare_drop_in(comparer, thread, &reference, walked->capacity)) ||
        (some && (field = compare_drop_in(comparer, thread, &reference, some))))
        return describe(comparer, "the drop-in", field);
    return NULL;
}
