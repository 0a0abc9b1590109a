/* Walks a damaged snapshot of the corpus, and checks the properties that docs/fuzzing.md lists. */
#include "corpus/capture/capture.h"
#include "fuzz/engine/random.h"
#include "fuzz/engine/target.h"
#include "fuzz/walk/exercise.h"
#include "fuzz/walk/subject.h"
#include "oracle/judge/fast_path.h"
#include "walker/api/inspection.h"

#include <inttypes.h>

/* docs/fuzzing.md states this. */
#define READS_PER_FRAME 200000
#define MAX_STORM_WALKS 4096
/* The reference walker has no cache. */
#define STORM_WALKS_PER_COMPARISON 16

static bool is_traced;
static unsigned long long damaged_walks;
static unsigned long long compared_walks;
static unsigned long long most_reads_per_frame;

/* The sanitizers call this for every allocation. */
static _Thread_local volatile bool has_allocated;
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size);
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size)
{
    (void)pointer;
    (void)size;
    has_allocated = true;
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

/* Zero's Java frames are on another stack. Their places among the native ones are counted from the
 * root, and so can change with damage below. */
static bool same_first_native_frames(const struct sf_trace *trace, const struct sf_trace *clean,
                                     size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < trace->count && found < count; i++)
        if (!trace->frames[i].method && !same_frame(&trace->frames[i], &clean->frames[found++]))
            return false;
    return found == count;
}

static bool same_trace(const struct sf_trace *a, const struct sf_trace *b)
{
    return a->count == b->count && a->end == b->end && a->end_address == b->end_address &&
           same_first_frames(a, b, a->count);
}

static void print_trace(const struct sf_trace *trace)
{
    for (const struct sf_frame *frame = trace->frames; frame < trace->frames + trace->count;
         frame++)
        fprintf(stderr, "  pc %" PRIx64 " sp %" PRIx64 " method %" PRIx64 " %s, by %s\n", frame->pc,
                frame->sp, frame->method, sf_frame_kind_name(frame->kind),
                sf_found_by_name(frame->found_by));
    fprintf(stderr, "  %s %" PRIx64 "\n", sf_end_name(trace->end), trace->end_address);
}

/* With SUREFOOT_FUZZ_TRACE set, each walk prints its recipe and then its frames. */
static void walk(struct sf_subject *subject, struct sf_walker *walker, struct sf_walked *walked)
{
    uint64_t reads_before = subject->read_count;
    uint8_t recipe[2048];
    if (is_traced)
        fwrite(recipe, 1, sf_recipe_print(&subject->recipe, recipe, sizeof recipe), stderr);
    has_allocated = false;
    sf_subject_walk(subject, walker, walked);
    sf_require(!has_allocated, "a walk allocates nothing");
    if (is_traced)
        print_trace(&walked->trace);

    const struct sf_trace *trace = &walked->trace;
    sf_require(trace->count <= trace->capacity, "the frames fit their trace");
    uint64_t reads = (subject->read_count - reads_before) / (trace->count + 1);
    most_reads_per_frame = reads > most_reads_per_frame ? reads : most_reads_per_frame;
    sf_require(reads <= READS_PER_FRAME, "a walk keeps to its budget of reads");
    size_t gaps = 0;
    for (size_t i = 0; i < trace->count; i++)
        gaps += trace->frames[i].kind == SF_FRAME_GAP;
    sf_require(gaps == trace->gaps, "every gap is counted");
    sf_require(trace->end != SF_END_ROOT || trace->count > gaps, "a root is a frame");
}

/* One is not kept for each pack: Capstone's preallocated blocks serve only so many walkers. */
static struct sf_fast_path *create_comparer(struct sf_walker *walker)
{
    struct sf_error error;
    struct sf_fast_path *fast_path = sf_fast_path_create(walker, NULL, SF_FUZZ_FRAMES, &error);
    sf_require(fast_path, error.message);
    return fast_path;
}

/* Memory that flickers gives each walk other bytes. */
static void compare_with_reference(const struct sf_subject *subject, struct sf_fast_path *fast_path,
                                   struct sf_trace *trace)
{
    has_allocated = false;
    struct sf_comparison comparison = sf_fast_path_walk(fast_path, &subject->thread, trace);
    sf_require(!has_allocated, "no route allocates");
    if (sf_recipe_has(&subject->recipe, SF_EDIT_FLICKER))
        return;
    sf_require(comparison.is_made, "the reference gives one answer for the same bytes");
    sf_require(!comparison.difference, comparison.difference);
    compared_walks++;
}

/* The bounds of the damaged memory that the walk read. False if the recipe has any other kind of
 * edit. */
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
 * and an interpreted one may keep its return address a little beyond. Frames that are being thawed
 * are found through the ContinuationEntry, which lies below them, so they do not count. */
static size_t frames_above(const struct sf_trace *trace, uint64_t address)
{
    size_t count = 0;
    for (size_t i = 1; i < trace->count; i++) {
        const struct sf_frame *frame = &trace->frames[i];
        if (frame->sp < frame[-1].sp || frame->sp > address || frame->kind == SF_FRAME_GAP ||
            frame->found_by == SF_FOUND_BY_CONTINUATION)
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
    /* During deoptimisation, the frames' sps do not show which frame a stack word belongs to. */
    struct sf_range stack = subject->stack;
    if (met.start < stack.start || met.end > stack.end || has_deoptimization(clean))
        return;
    const struct sf_vm *vm = sf_walker_vm(subject->walker);
    size_t above = frames_above(clean, met.start);
    sf_require(vm->is_zero ? same_first_native_frames(trace, clean, above)
                           : same_first_frames(trace, clean, above),
               "damage to a frame leaves the frames above it as they were");

    struct sf_anchor anchor;
    if (only_holes && clean->end == SF_END_ROOT && clean->gaps == 0 &&
        subject->thread.java_thread &&
        sf_anchor_read(vm, subject->thread.java_thread + sf_vm_offset(vm, SF_THREAD_ANCHOR),
                       &anchor) &&
        anchor.sp >= met.end + SF_WORD_SIZE)
        sf_require(has_frames_below(trace, clean, anchor.sp),
                   "the frames below an anchor come back after damage above it");
}

static struct sf_edit damage_word(const struct sf_subject *subject, const uint64_t *addresses,
                                  size_t count, uint64_t *random)
{
    const struct sf_memory *memory = &sf_pack_target(subject->pack)->memory;
    struct sf_edit edit = {SF_EDIT_WRITE, addresses[sf_random_below(random, count)], SF_WORD_SIZE,
                           0};
    uint64_t any =
        subject->stack.start + sf_random_below(random, subject->stack.end - subject->stack.start);
    const uint64_t sources[] = {edit.address, addresses[sf_random_below(random, count)],
                                any - any % SF_WORD_SIZE};
    size_t source = sf_random_below(random, SF_COUNT_OF(sources));
    sf_read_word(memory, sources[source], &edit.value);
    if (source == 0)
        edit.value ^= UINT64_C(1) << sf_random_below(random, sf_one_in(random, 2) ? 64 : 12);
    if (sf_one_in(random, 8))
        return (struct sf_edit){SF_EDIT_REGISTER, sf_random(random), SF_WORD_SIZE, edit.value};
    edit.kind = sf_one_in(random, 8) ? SF_EDIT_HOLE : SF_EDIT_WRITE;
    return edit;
}

/* Many more walks, each with other damage to the stack. That leaves the walker's cache valid, so
 * they are a hundred times as quick as cold ones. */
static void storm(struct sf_subject *subject, struct sf_edit edit, const struct sf_trace *clean)
{
    static uint64_t addresses[SF_LOGGED_READS];
    static struct sf_walked walked;
    struct sf_recipe recipe = subject->recipe;
    recipe.count = 0;
    sf_subject_prepare(&recipe);
    sf_subject_walk(subject, subject->walker, &walked);
    size_t count = sf_subject_stack_words(subject, addresses, SF_LOGGED_READS);
    struct sf_fast_path *fast_path = create_comparer(subject->walker);
    /* Any walker keeps the layout of continuations from the first whole one that it meets. */
    compare_with_reference(subject, fast_path, &walked.trace);
    for (uint64_t i = 0; count > 0 && i < edit.size && i < MAX_STORM_WALKS; i++) {
        recipe.count = 1 + sf_random_below(&edit.value, 3);
        for (size_t e = 0; e < recipe.count; e++)
            recipe.edits[e] = damage_word(subject, addresses, count, &edit.value);
        sf_subject_damage(subject, &recipe);
        walk(subject, subject->walker, &walked);
        compare_with_clean(subject, &walked.trace, clean);
        if (i % STORM_WALKS_PER_COMPARISON == 0)
            compare_with_reference(subject, fast_path, &walked.trace);
        damaged_walks++;
    }
    sf_fast_path_destroy(fast_path);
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
    is_traced = getenv("SUREFOOT_FUZZ_TRACE");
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
    damaged_walks++;
    compare_with_clean(subject, &cold.trace, clean);
    walk(subject, walker, &warm);
    sf_require(sf_recipe_has(&recipe, SF_EDIT_FLICKER) || same_trace(&cold.trace, &warm.trace),
               "a walk is the same with a cold and a warm cache");
    sf_exercise(walker, &warm.trace);
    struct sf_fast_path *fast_path = create_comparer(walker);
    compare_with_reference(subject, fast_path, &warm.trace);
    sf_fast_path_destroy(fast_path);
    if (sf_recipe_has(&recipe, SF_EDIT_CAPTURE))
        capture(subject);
    if (walker != subject->walker)
        sf_walker_destroy(walker);
    for (size_t i = 0; i < recipe.count; i++)
        if (recipe.edits[i].kind == SF_EDIT_STORM)
            storm(subject, recipe.edits[i], clean);
    return 0;
}

__attribute__((destructor)) static void print_statistics(void)
{
    fprintf(
        stderr,
        "stat::damaged_walks: %llu\nstat::compared_walks: %llu\nstat::most_reads_per_frame: %llu\n",
        damaged_walks, compared_walks, most_reads_per_frame);
}
