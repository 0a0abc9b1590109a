/* Walks that meet a collection, in a JVM that has nothing but a CollectedHeap. */
#include "walker/live/collections.h"
#include "walker/live/os.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct collected_heap {
    _Atomic uint32_t collections;
    _Atomic bool is_in_pause;
};

static struct collected_heap heap;
static const struct collected_heap *const universe = &heap;
static struct sf_walk_memory memory;
static struct sf_vm vm;
static struct sf_frame frames[4];
static struct sf_trace trace;
static unsigned repeats;

static int walk_virtual_thread(void **state)
{
    (void)state;
    vm.memory = sf_walk_memory_view(&memory);
    vm.layout.fields[SF_COLLECTED_HEAP] =
        (struct sf_field_layout){.offset = (uintptr_t)&universe, .width = sizeof(void *)};
    vm.layout.fields[SF_HEAP_COLLECTIONS] = (struct sf_field_layout){
        .offset = offsetof(struct collected_heap, collections), .width = sizeof(uint32_t)};
    vm.layout.fields[SF_HEAP_IS_IN_PAUSE] = (struct sf_field_layout){
        .offset = offsetof(struct collected_heap, is_in_pause), .width = sizeof(bool)};
    vm.zgc.kind = SF_ZGC_NONE;
    heap.is_in_pause = false;
    memory.collections = heap.collections;
    repeats = 0;

    frames[0] = (struct sf_frame){.kind = SF_FRAME_JNI};
    frames[1] = (struct sf_frame){.kind = SF_FRAME_COMPILED, .flags = SF_FRAME_FROZEN};
    frames[2] = (struct sf_frame){.kind = SF_FRAME_JNI, .flags = SF_FRAME_CARRIER};
    frames[3] = (struct sf_frame){.kind = SF_FRAME_COMPILED};
    trace = (struct sf_trace){.frames = frames, .capacity = 4, .count = 4, .end = SF_END_ROOT};
    return 0;
}

static bool must_repeat(void)
{
    return sf_must_repeat_walk(&vm, &memory, &trace, &repeats);
}

static void start_collection(void)
{
    heap.is_in_pause = true;
    heap.collections++;
}

static void a_walk_that_no_collection_met_stands(void **state)
{
    (void)state;
    assert_false(must_repeat());
    assert_int_equal(trace.count, 4);
}

static void a_platform_thread_ignores_a_pause(void **state)
{
    (void)state;
    trace.count = 1;
    start_collection();
    assert_false(must_repeat());
    assert_int_equal(trace.end, SF_END_ROOT);
}

static void a_walk_is_repeated_once_on_new_copies(void **state)
{
    (void)state;
    static uint64_t reference = 1;
    uint64_t seen = 0;
    assert_true(sf_read_word(&vm.memory, (uintptr_t)&reference, &seen));
    heap.collections++;
    reference = 2;
    assert_true(must_repeat());
    assert_true(sf_read_word(&vm.memory, (uintptr_t)&reference, &seen));
    assert_int_equal(seen, 2);
    assert_false(must_repeat());
    assert_int_equal(trace.end, SF_END_ROOT);
}

static void a_walk_that_lost_its_frozen_frames_gets_a_few_more_tries(void **state)
{
    (void)state;
    frames[1] = (struct sf_frame){.kind = SF_FRAME_GAP, .cause = SF_END_CONTINUATION};
    trace.gaps = 1;
    vm.zgc.kind = SF_ZGC_GENERATIONAL;
    heap.collections++; /* the repeat for this leaves the other tries */
    for (int tries = 0; tries < 3; tries++)
        assert_true(must_repeat());
    assert_false(must_repeat());
    assert_int_equal(trace.count, 4);
}

static void under_zgc_two_walks_must_agree(void **state)
{
    (void)state;
    vm.zgc.kind = SF_ZGC_GENERATIONAL;
    assert_true(must_repeat());
    frames[1].sp += 4096; /* its chunk has moved */
    assert_true(must_repeat());
    assert_false(must_repeat());
    assert_int_equal(trace.count, 4);

    for (repeats = 0; must_repeat();)
        frames[1].sp += 4096;
    assert_int_equal(trace.count, 1);
    assert_int_equal(trace.end, SF_END_CONTINUATION);
}

static void an_endless_pause_is_awaited_once_and_leaves_no_frozen_frame(void **state)
{
    (void)state;
    const uint64_t limit = SF_MAX_COLLECTION_WAIT_MS * SF_NS_PER_MS;
    start_collection();
    uint64_t start = sf_os_now_ns();
    assert_false(must_repeat());
    assert_true(sf_os_now_ns() - start >= limit);
    assert_int_equal(trace.count, 1);
    assert_int_equal(trace.end, SF_END_CONTINUATION);

    start = sf_os_now_ns();
    for (int signals = 0; signals < 40; signals++) {
        repeats = 0;
        assert_false(must_repeat());
    }
    assert_true(sf_os_now_ns() - start < 40 * limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_walk_that_no_collection_met_stands, walk_virtual_thread),
        cmocka_unit_test_setup(a_platform_thread_ignores_a_pause, walk_virtual_thread),
        cmocka_unit_test_setup(a_walk_is_repeated_once_on_new_copies, walk_virtual_thread),
        cmocka_unit_test_setup(a_walk_that_lost_its_frozen_frames_gets_a_few_more_tries,
                               walk_virtual_thread),
        cmocka_unit_test_setup(under_zgc_two_walks_must_agree, walk_virtual_thread),
        cmocka_unit_test_setup(an_endless_pause_is_awaited_once_and_leaves_no_frozen_frame,
                               walk_virtual_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
