#include "walker/live/collections.h"

#include "walker/core/base/map.h"
#include "walker/live/os.h"

#include <poll.h>
#include <stdatomic.h>

#define MAX_REPEATS 8
#define MAX_REPEATS_FOR_LOST_FRAMES 3

/* No walk waits for this one again, so that signals in quick succession cannot hold a thread up. */
static _Atomic uint32_t outwaited_collection;

/* A carrier frame with no frozen one before it says that the heap had none. */
static size_t first_frame_from_heap(const struct sf_trace *trace)
{
    size_t i = 0;
    while (i < trace->count && !(trace->frames[i].flags & (SF_FRAME_FROZEN | SF_FRAME_CARRIER)) &&
           trace->frames[i].cause != SF_END_CONTINUATION)
        i++;
    return i;
}

/* HotSpot never frees its CollectedHeap. It counts a collection after it has set the flag, and
 * before it moves anything. */
static uint32_t count_collections(const struct sf_vm *vm, uint64_t heap)
{
    atomic_thread_fence(memory_order_acquire);
    return *(_Atomic uint32_t *)(uintptr_t)(heap + sf_vm_offset(vm, SF_HEAP_COLLECTIONS));
}

static bool is_in_pause(const struct sf_vm *vm, uint64_t heap)
{
    return *(_Atomic bool *)(uintptr_t)(heap + sf_vm_offset(vm, SF_HEAP_IS_IN_PAUSE));
}

/* Gives the count of collections at a moment when none of them was in a pause. */
static bool await_rest(const struct sf_vm *vm, uint64_t heap, uint32_t *count)
{
    uint64_t deadline = sf_os_now_ns() + SF_MAX_COLLECTION_WAIT_MS * SF_NS_PER_MS;
    for (;;) {
        *count = count_collections(vm, heap);
        if (!is_in_pause(vm, heap))
            return true;
        if (sf_os_now_ns() > deadline)
            outwaited_collection = *count;
        if (outwaited_collection == *count)
            return false;
        (void)poll(NULL, 0, 1);
    }
}

static void cut_off(struct sf_trace *trace, size_t count)
{
    for (; trace->count > count; trace->count--)
        trace->gaps -= trace->frames[trace->count - 1].kind == SF_FRAME_GAP;
    trace->end = SF_END_CONTINUATION;
    trace->end_address = 0;
}

static uint64_t hash_of(const struct sf_trace *trace)
{
    uint64_t hash = trace->end;
    for (size_t i = 0; i < trace->count; i++)
        hash = sf_hash_word(sf_hash_word(hash + trace->frames[i].pc) + trace->frames[i].sp);
    return hash;
}

static bool has_lost_frames(const struct sf_trace *trace)
{
    bool is_lost = trace->end == SF_END_CONTINUATION;
    for (size_t i = 0; trace->gaps > 0 && i < trace->count; i++)
        is_lost |= trace->frames[i].cause == SF_END_CONTINUATION;
    return is_lost;
}

/* ZGC moves chunks and reuses their pages while threads run, and no count shows it. A frozen
 * frame's sp is an address in its chunk, so no chunk has moved if two walks in a row agree. */
static bool check_zgc_heap(struct sf_walk_memory *memory, struct sf_trace *trace, unsigned *repeats)
{
    uint64_t hash = hash_of(trace);
    bool agrees = *repeats > 0 && hash == memory->last_walk_hash;
    memory->last_walk_hash = hash;
    if (agrees && (*repeats >= MAX_REPEATS_FOR_LOST_FRAMES || !has_lost_frames(trace)))
        return false;
    if (++*repeats > MAX_REPEATS) {
        cut_off(trace, first_frame_from_heap(trace));
        return false;
    }
    sf_walk_memory_drop_copies(memory);
    return true;
}

SF_RARE static bool check_heap(const struct sf_vm *vm, struct sf_walk_memory *memory,
                               struct sf_trace *trace, unsigned *repeats)
{
    uint64_t heap;
    if (!sf_vm_has(vm, SF_HEAP_COLLECTIONS) || !sf_vm_has(vm, SF_HEAP_IS_IN_PAUSE) ||
        !sf_vm_read(vm, SF_COLLECTED_HEAP, 0, &heap) || !heap)
        return false;
    if (count_collections(vm, heap) == memory->collections)
        return vm->zgc.kind != SF_ZGC_NONE && check_zgc_heap(memory, trace, repeats);
    uint32_t count;
    if (++*repeats > MAX_REPEATS || !await_rest(vm, heap, &count)) {
        cut_off(trace, first_frame_from_heap(trace));
        return false;
    }
    memory->collections = count;
    sf_walk_memory_drop_copies(memory);
    return true;
}

SF_USUAL bool sf_must_repeat_walk(const struct sf_vm *vm, struct sf_walk_memory *memory,
                                  struct sf_trace *trace, unsigned *repeats)
{
    return (trace->end == SF_END_CONTINUATION || first_frame_from_heap(trace) < trace->count) &&
           check_heap(vm, memory, trace, repeats);
}
