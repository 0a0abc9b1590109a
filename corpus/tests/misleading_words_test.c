/* The JVM leaves misleading words in states that are too rare to record at will. Planted in the
 * corpus, whose walks the oracles have judged, they must change no frame. */
#include "corpus/tests/scratch.h"
#include "walker/core/walk/walker.h"

#include <glob.h>
#include <string.h>

#define CAPACITY 2048

/* A pack's memory, with another value in one word. */
static struct overlay {
    struct sf_memory memory;
    uint64_t address, value;
    uint64_t hidden_sp; /* of a frame that only a search can then find; or 0 */
} overlay;

static bool read_overlay(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    if (address == overlay.address && size == sizeof overlay.value)
        return memcpy(out, &overlay.value, size);
    return sf_read(&overlay.memory, address, out, size);
}

static bool is_catcher(const struct sf_frame *stub)
{
    char name[64] = "";
    (void)sf_read_some(&overlay.memory, stub->stub_name, name, sizeof name - 1);
    return strstr(name, "exception") || strstr(name, "Exception");
}

struct clean_walk {
    const struct sf_frame *top;
    uint64_t exception_pc_field;
};

/* Sets the overlay, if this frame is the right place for it. It is never the top one. */
typedef void planter(const struct clean_walk *walk, const struct sf_frame *frame);

/* As if a method of C2's had thrown there, before this one took its memory. */
static void plant_old_exception_pc(const struct clean_walk *walk, const struct sf_frame *frame)
{
    if (frame->compiler != SF_COMPILER_C1 || frame[-1].kind != SF_FRAME_STUB ||
        is_catcher(frame - 1))
        return;
    overlay.address = walk->exception_pc_field;
    overlay.value = frame->pc - 8;
}

/* As if a freeze had copied its first frame, with its links, onto the top of the chunk. */
static void plant_unrepaired_fp(const struct clean_walk *walk, const struct sf_frame *frame)
{
    bool may_be_freezing = walk->top->kind == SF_FRAME_JNI || walk->top->kind == SF_FRAME_NATIVE;
    if (may_be_freezing || frame->kind != SF_FRAME_INTERPRETED ||
        !(frame->flags & SF_FRAME_FROZEN) || (frame[-1].flags & SF_FRAME_FROZEN) ||
        !frame[-1].method)
        return;
    overlay.address = frame->sp - 2 * (uint64_t)SF_WORD_SIZE;
    overlay.value = frame[-1].sp;
    overlay.hidden_sp = frame->sp;
}

static bool walks_the_same(struct sf_walker *walker, const struct sf_thread *thread, planter *plant)
{
    static struct sf_frame frames[2][CAPACITY];
    struct sf_trace before = {.frames = frames[0], .capacity = CAPACITY};
    struct sf_trace after = {.frames = frames[1], .capacity = CAPACITY};
    overlay.address = 0;
    sf_walk(walker, thread, &before);
    const struct clean_walk walk = {
        before.frames, thread->java_thread + sf_vm_offset(&walker->vm, SF_THREAD_EXCEPTION_PC)};
    for (size_t i = 1; i < before.count && !overlay.address; i++)
        plant(&walk, &before.frames[i]);
    if (!overlay.address)
        return false;

    sf_walk(walker, thread, &after);
    assert_int_equal(after.end, before.end);
    assert_int_equal(after.count, before.count);
    for (size_t i = 0; i < before.count; i++) {
        assert_int_equal(frames[1][i].pc, frames[0][i].pc);
        assert_int_equal(frames[1][i].bci, frames[0][i].bci);
        if (frames[0][i].sp == overlay.hidden_sp)
            frames[0][i].flags |= SF_FRAME_INFERRED;
        assert_int_equal(frames[1][i].flags, frames[0][i].flags);
    }
    return true;
}

struct opened_pack {
    struct sf_pack *pack;
    struct sf_walker *walker;
};

static struct opened_pack open_pack(const char *path,
                                    bool (*read)(void *, uint64_t, void *, size_t))
{
    struct sf_error error;
    struct sf_pack *pack = sf_pack_open(path, &error);
    assert_non_null(pack);
    struct sf_target target = *sf_pack_target(pack);
    overlay = (struct overlay){.memory = target.memory};
    /* An embedder's context may be any number, and means nothing to the walker. */
    target.memory = (struct sf_memory){read, (void *)1};
    struct sf_walker *walker = sf_walker_create(&target, &error);
    assert_non_null(walker);
    return (struct opened_pack){pack, walker};
}

static void close_pack(struct opened_pack opened_pack)
{
    sf_walker_destroy(opened_pack.walker);
    sf_pack_close(opened_pack.pack);
}

static size_t count_same_walks(const char *path, planter *plant)
{
    struct opened_pack opened_pack = open_pack(path, read_overlay);
    size_t count = 0;
    for (size_t i = 0; i < sf_pack_count(opened_pack.pack); i++)
        count +=
            walks_the_same(opened_pack.walker, &sf_pack_switch(opened_pack.pack, i)->thread, plant);
    close_pack(opened_pack);
    return count;
}

static void expect_same_walks(planter *plant)
{
    glob_t packs;
    assert_int_equal(glob(PACKS "/*/*.pack", 0, NULL, &packs), 0);
    size_t count = 0;
    for (size_t i = 0; i < packs.gl_pathc; i++)
        count += count_same_walks(packs.gl_pathv[i], plant);
    globfree(&packs);
    assert_in_range(count, 10, SIZE_MAX);
}

static void an_old_exception_pc_moves_no_frame(void **state)
{
    (void)state;
    expect_same_walks(plant_old_exception_pc);
}

static void a_freeze_that_has_yet_to_repair_a_link_hides_no_frame(void **state)
{
    (void)state;
    expect_same_walks(plant_unrepaired_fp);
}

/* Reads overlay.value in place of every word that equals overlay.address. */
static bool read_replaced(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    if (!sf_read(&overlay.memory, address, out, size))
        return false;
    if (overlay.address && size == sizeof overlay.address && !memcmp(out, &overlay.address, size))
        memcpy(out, &overlay.value, size);
    return true;
}

static const struct sf_frame *first_generated_frame(const struct sf_trace *trace)
{
    const struct sf_frame *frame = trace->frames;
    while (frame->kind == SF_FRAME_NATIVE)
        frame++;
    return frame;
}

/* In this snapshot the VM is about to return to that stub. */
static void a_chunk_that_leads_back_to_the_preemption_stub_gives_a_gap(void **state)
{
    (void)state;
    static struct sf_frame frames[CAPACITY];
    struct sf_trace trace = {.frames = frames, .capacity = CAPACITY};
    struct opened_pack opened_pack =
        open_pack(PACKS "/x86_64/jdk25-preemption-zgc-hard-steps.pack", read_replaced);
    const struct sf_thread *thread = &sf_pack_switch(opened_pack.pack, 1)->thread;
    sf_walk(opened_pack.walker, thread, &trace);
    const struct sf_frame *preempted = first_generated_frame(&trace);
    const struct sf_frame *carrier = preempted;
    while (!(carrier->flags & SF_FRAME_CARRIER))
        carrier++;
    const struct sf_frame entering = *carrier;

    overlay.address = preempted->pc;
    assert_true(sf_read_word(&overlay.memory, preempted->sp - SF_WORD_SIZE, &overlay.value));
    sf_walk(opened_pack.walker, thread, &trace);
    assert_int_equal(preempted[0].kind, SF_FRAME_GAP);
    assert_int_equal(preempted[1].method, entering.method);
    assert_int_equal(preempted[1].pc, entering.pc);
    close_pack(opened_pack);
}

static size_t count_java_frames(const struct sf_trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->count; i++)
        count += trace->frames[i].method != 0;
    return count;
}

/* In this snapshot a freeze has moved the anchor to the ContinuationEntry. It writes the anchor's
 * sp before its pc. */
static void an_anchor_that_has_moved_half_way_hides_no_frame(void **state)
{
    (void)state;
    static struct sf_frame frames[CAPACITY];
    struct sf_trace trace = {.frames = frames, .capacity = CAPACITY};
    struct opened_pack opened_pack =
        open_pack(PACKS "/x86_64/jdk25-preemption-c1-hard-steps.pack", read_overlay);
    const struct sf_thread *thread = &sf_pack_switch(opened_pack.pack, 0)->thread;
    const struct sf_vm *vm = &opened_pack.walker->vm;
    sf_walk(opened_pack.walker, thread, &trace);
    size_t count = count_java_frames(&trace);

    overlay.address =
        thread->java_thread + sf_vm_offset(vm, SF_THREAD_ANCHOR) + sf_vm_offset(vm, SF_ANCHOR_PC);
    overlay.value = first_generated_frame(&trace)->pc;
    sf_walk_java(opened_pack.walker, thread, &trace);
    assert_int_equal(trace.end, SF_END_ROOT);
    assert_int_equal(count_java_frames(&trace), count);
    close_pack(opened_pack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_exception_pc_moves_no_frame),
        cmocka_unit_test(a_freeze_that_has_yet_to_repair_a_link_hides_no_frame),
        cmocka_unit_test(a_chunk_that_leads_back_to_the_preemption_stub_gives_a_gap),
        cmocka_unit_test(an_anchor_that_has_moved_half_way_hides_no_frame)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
