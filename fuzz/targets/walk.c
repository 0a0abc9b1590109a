/* Walks a damaged snapshot of the corpus, and holds the walker to its promises. */
#include "capture/capture.h"
#include "core/hotspot/threads.h"
#include "core/walk/inspect.h"
#include "engine/target.h"
#include "walk/exercise.h"
#include "walk/subject.h"

/* docs/fuzzing.md states this. */
#define READS_PER_FRAME 200000

/* The sanitizers call this for every allocation. */
static bool is_walking;
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size);
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size)
{
    (void)pointer;
    (void)size;
    bool was_walking = is_walking;
    is_walking = false;
    sf_require(!was_walking, "a walk allocates nothing");
}

static bool same_frame(const struct sf_frame *a, const struct sf_frame *b)
{
    return a->pc == b->pc && a->sp == b->sp && a->method == b->method &&
           a->stub_name == b->stub_name && a->bci == b->bci && a->kind == b->kind &&
           a->found_by == b->found_by && a->compiler == b->compiler && a->tier == b->tier &&
           a->place == b->place && a->flags == b->flags && a->cause == b->cause;
}

static bool same_first_frames(const struct sf_trace *a, const struct sf_trace *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (i >= a->count || i >= b->count || !same_frame(&a->frames[i], &b->frames[i]))
            return false;
    return true;
}

static bool same_trace(const struct sf_trace *a, const struct sf_trace *b)
{
    return a->count == b->count && a->end == b->end && a->end_address == b->end_address &&
           same_first_frames(a, b, a->count);
}

static void walk(struct sf_subject *subject, struct sf_walker *walker, struct sf_walked *walked)
{
    uint64_t reads_before = subject->read_count;
    is_walking = true;
    sf_subject_walk(subject, walker, walked);
    is_walking = false;

    const struct sf_trace *trace = &walked->trace;
    sf_require(trace->count <= trace->capacity, "the frames fit their trace");
    sf_require(subject->read_count - reads_before <= READS_PER_FRAME * (trace->count + 1),
               "a walk keeps to its budget of reads");
    size_t gaps = 0;
    for (size_t i = 0; i < trace->count; i++)
        gaps += trace->frames[i].kind == SF_FRAME_GAP;
    sf_require(gaps == trace->gaps, "every gap is counted");
    sf_require(trace->end != SF_END_ROOT || trace->count > gaps, "a root is a frame");
}

/* The bounds of the damage that the walk met. False if some of it was not to memory. */
static bool damage_met(const struct sf_subject *subject, struct sf_range *met, bool *only_holes)
{
    *met = (struct sf_range){UINT64_MAX, 0};
    *only_holes = true;
    for (size_t i = 0; i < subject->recipe.count; i++) {
        const struct sf_edit *edit = &subject->recipe.edits[i];
        if (edit->kind > SF_EDIT_HOLE || edit->size > UINT64_MAX - edit->address)
            return false;
        if (subject->touches[i] == 0)
            continue;
        *only_holes &= edit->kind == SF_EDIT_HOLE;
        met->start = edit->address < met->start ? edit->address : met->start;
        met->end = edit->address + edit->size > met->end ? edit->address + edit->size : met->end;
    }
    return true;
}

/* How many of the first frames lie wholly above an address. A frame reaches to the next one's sp,
 * and an interpreted one may keep its return address a little beyond. */
static size_t frames_above(const struct sf_trace *trace, uint64_t address)
{
    size_t count = 0;
    for (size_t i = 1; i < trace->count; i++) {
        const struct sf_frame *frame = &trace->frames[i];
        if (frame->sp < frame[-1].sp || frame->sp > address || frame->kind == SF_FRAME_GAP)
            break;
        if (frame->sp > frame[-1].sp)
            count = i;
    }
    return count;
}

/* Whether the Java frames from the anchor down are all there, as the last ones. */
static bool has_frames_below(const struct sf_trace *trace, const struct sf_trace *clean,
                             uint64_t anchor_sp)
{
    size_t found = trace->count;
    for (size_t i = clean->count; i-- > 0 && clean->frames[i].sp >= anchor_sp;) {
        const struct sf_frame *wanted = &clean->frames[i];
        if (found-- == 0 || trace->frames[found].method != wanted->method ||
            trace->frames[found].bci != wanted->bci)
            return false;
    }
    return trace->end == SF_END_ROOT;
}

static bool has_deoptimization(const struct sf_trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].found_by == SF_FOUND_BY_DEOPTIMIZATION)
            return true;
    return false;
}

static void compare_with_clean(const struct sf_subject *subject, const struct sf_trace *trace,
                               const struct sf_trace *clean)
{
    struct sf_range met;
    bool only_holes;
    if (!damage_met(subject, &met, &only_holes))
        return;
    if (met.start > met.end) {
        sf_require(same_trace(trace, clean), "damage that is not read changes nothing");
        return;
    }
    /* While a frame is being replaced, the frames' sps say nothing about who owns which word. */
    struct sf_range stack = sf_subject_stack(subject);
    if (met.start < stack.start || met.end > stack.end || has_deoptimization(clean))
        return;
    sf_require(same_first_frames(trace, clean, frames_above(clean, met.start)),
               "damage to a frame leaves the frames above it as they were");

    const struct sf_vm *vm = sf_walker_vm(subject->walker);
    struct sf_anchor anchor;
    if (only_holes && clean->end == SF_END_ROOT && clean->gaps == 0 &&
        subject->thread.java_thread &&
        sf_anchor_read(vm, subject->thread.java_thread + sf_vm_offset(vm, SF_THREAD_ANCHOR),
                       &anchor) &&
        anchor.sp >= met.end + SF_WORD_SIZE)
        sf_require(has_frames_below(trace, clean, anchor.sp),
                   "the frames below an anchor come back after damage above it");
}

static void capture(const struct sf_subject *subject)
{
    struct sf_error error;
    struct sf_pack_options options = {.arch = subject->target.arch};
    struct sf_pack_writer *writer = sf_pack_writer_create("/dev/null", &options, &error);
    sf_require(writer, error.message);
    struct sf_capturer *capturer = sf_capturer_create(&subject->target, writer, &error);
    struct sf_snapshot snapshot = {.thread = subject->thread};
    sf_require(!capturer || sf_capture(capturer, &snapshot, &error), error.message);
    sf_capturer_destroy(capturer);
    sf_pack_writer_destroy(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct sf_walked cold;
    static struct sf_walked warm;
    struct sf_recipe recipe;
    sf_recipe_parse(data, size, &recipe);
    struct sf_subject *subject = sf_subject_prepare(&recipe);
    if (!subject)
        return -1;
    const struct sf_trace *clean = sf_subject_clean_walk(subject);

    struct sf_error error = {""};
    struct sf_walker *walker = sf_recipe_has(&recipe, SF_EDIT_CREATE)
                                   ? sf_walker_create(&subject->target, &error)
                                   : subject->walker;
    if (!walker) {
        sf_require(error.message[0], "a refusal names its cause");
        return 0;
    }
    walk(subject, walker, &cold);
    compare_with_clean(subject, &cold.trace, clean);
    walk(subject, walker, &warm);
    sf_require(sf_recipe_has(&recipe, SF_EDIT_FLICKER) || same_trace(&cold.trace, &warm.trace),
               "a walk is the same with a cold and a warm cache");
    sf_exercise(walker, &warm.trace);
    if (sf_recipe_has(&recipe, SF_EDIT_CAPTURE))
        capture(subject);
    if (walker != subject->walker)
        sf_walker_destroy(walker);
    return 0;
}
