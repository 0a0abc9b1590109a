#include "oracle/judge/fast_path.h"

#include "walker/api/inspection.h"

#include <stdlib.h>
#include <string.h>

struct sf_fast_path {
    struct sf_walker *fast, *drop_in, *reference;
    struct sf_frame *fast_frames, *reference_frames;
    struct sf_java_frame *fast_java, *reference_java;
    void *instructions; /* that the reference has decoded */
    char difference[64];
};

struct sf_fast_path *sf_fast_path_create(struct sf_walker *fast, struct sf_in_process *in_process,
                                         size_t capacity, struct sf_error *error)
{
    const struct sf_vm *vm = sf_walker_vm(fast);
    const struct sf_target target = {vm->arch->id, vm->memory, vm->modules};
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
        comparer->reference = sf_reference_create(&target, vm, error);
    } else {
        sf_fail_no_memory(error);
    }
    if (comparer->reference)
        comparer->drop_in = sf_fast_create(&target, vm, in_process, NULL, error);
    if (comparer->drop_in)
        return comparer;
    sf_fast_path_destroy(comparer);
    return NULL;
}

void sf_fast_path_expect_use(struct sf_fast_path *comparer)
{
    comparer->instructions = sf_decode_once(comparer->reference);
}

void sf_fast_path_destroy(struct sf_fast_path *comparer)
{
    if (!comparer)
        return;
    sf_walker_destroy(comparer->drop_in);
    sf_walker_destroy(comparer->reference);
    free(comparer->instructions);
    free(comparer->fast_frames);
    free(comparer->fast_java);
    free(comparer);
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
    sf_walk_java_frames(comparer->drop_in, thread, &scratch, &fast);
    sf_java_frames_finish(&expected, reference);
    if (reference->end == SF_END_TOO_DEEP && !expected.is_whole) {
        fast.count = fast.count < expected.count ? fast.count : expected.count;
        fast.is_whole = false;
    }
    return compare_java_frames(&fast, &expected);
}

static const char *describe(struct sf_fast_path *comparer, const char *route, const char *field)
{
    if (!field)
        return NULL;
    stpcpy(stpcpy(stpcpy(comparer->difference, route), " differs in "), field);
    return comparer->difference;
}

static const char *compare_java_routes(struct sf_fast_path *comparer,
                                       const struct sf_thread *thread,
                                       const struct sf_trace *reference)
{
    struct sf_trace fast = {.frames = comparer->fast_frames, .capacity = reference->capacity};
    sf_walk_java(comparer->fast, thread, &fast);
    const char *field = compare_traces(&fast, reference);
    if (field)
        return describe(comparer, "sf_walk_java", field);
    field = compare_drop_in(comparer, thread, reference, reference->capacity);
    /* The second depth ends anywhere, even inside an inline chain. */
    if (!field && reference->count)
        field = compare_drop_in(comparer, thread, reference,
                                1 + sf_hash_word(thread->registers.pc) % reference->count);
    return describe(comparer, "the drop-in", field);
}

static const char *compare_pruning(struct sf_fast_path *comparer, const struct sf_trace *walked,
                                   struct sf_trace *reference)
{
    struct sf_trace fast = *walked;
    fast.frames =
        memcpy(comparer->fast_frames, walked->frames, walked->count * sizeof *fast.frames);
    sf_fast_prune_chains(comparer->fast, &fast);
    sf_prune_chains(comparer->reference, reference);
    return describe(comparer, "pruning", compare_traces(&fast, reference));
}

/* Other threads may deoptimise a frame or make a jmethodID between two walks. So a difference
 * counts if the reference gives the same answer before and after it. */
struct sf_comparison sf_fast_path_walk(struct sf_fast_path *comparer,
                                       const struct sf_thread *thread, struct sf_trace *trace)
{
    struct sf_trace before = {.frames = comparer->reference_frames, .capacity = trace->capacity};
    struct sf_trace after = {.frames = comparer->fast_frames, .capacity = trace->capacity};
    sf_walk(comparer->reference, thread, &before);
    sf_walk(comparer->fast, thread, trace);
    const char *difference = describe(comparer, "sf_walk", compare_traces(trace, &before));
    if (difference) {
        sf_walk(comparer->reference, thread, &after);
    } else if ((difference = compare_pruning(comparer, trace, &before))) {
        sf_walk(comparer->reference, thread, &after);
        sf_prune_chains(comparer->reference, &after);
    } else {
        sf_walk_java(comparer->reference, thread, &before);
        difference = compare_java_routes(comparer, thread, &before);
        if (difference)
            sf_walk_java(comparer->reference, thread, &after);
    }
    bool has_changed = difference && compare_traces(&before, &after);
    return (struct sf_comparison){!has_changed, has_changed ? NULL : difference};
}
