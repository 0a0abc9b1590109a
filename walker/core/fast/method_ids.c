/* Adds jmethodIDs to the frames of a mixed walk. Each step is taken for many frames at once, so
 * that their cache misses overlap, or one system call copies what they all need. */
#include "walker/core/fast/caches.h"

static void expect_field(struct sf_fast_walker *fast, enum sf_field field, uint64_t object)
{
    sf_expect(fast, object, sf_vm_offset(&fast->reference.vm, field), SF_WORD_SIZE);
}

static void announce_id(struct sf_fast_walker *fast, const struct sf_lead *lead)
{
    const struct sf_vm *vm = &fast->reference.vm;
    uint64_t table = sf_follow(vm, SF_KLASS_METHOD_IDS, lead->holder);
    uint64_t number = sf_follow(vm, SF_CONST_METHOD_ID_NUMBER, lead->const_method);
    sf_expect(fast, table, 0, SF_WORD_SIZE);
    sf_expect(fast, table, (number + 1) * SF_WORD_SIZE, SF_WORD_SIZE);
}

/* Takes up to a batch of the Java frames that have no id yet. Returns the frame after the last. */
SF_RARE static struct sf_frame *look_up_ids(struct sf_fast_walker *fast, struct sf_frame *first,
                                            const struct sf_frame *end, bool wants_lines)
{
    const struct sf_vm *vm = &fast->reference.vm;
    struct sf_lead leads[SF_FRAMES_PER_BATCH];
    size_t count = 0;
    struct sf_frame *next = first;
    for (; next < end && count < SF_COUNT_OF(leads); next++)
        if (next->method && !next->method_id && (next == first || next->method != next[-1].method))
            leads[count++] = (struct sf_lead){.frame = next};
    sf_follow_to_pools(fast, leads, count, wants_lines);
    for (size_t i = 0; i < count; i++) {
        leads[i].holder = sf_follow(vm, SF_POOL_HOLDER, leads[i].pool);
        expect_field(fast, SF_KLASS_METHOD_IDS, leads[i].holder);
        expect_field(fast, SF_KLASS_POOL, leads[i].holder);
    }
    for (size_t i = 0; i < count; i++)
        announce_id(fast, &leads[i]);
    for (struct sf_frame *frame = first; frame < next; frame++)
        if (frame->method && !frame->method_id)
            frame->method_id = frame > first && frame->method == frame[-1].method
                                   ? frame[-1].method_id
                                   : sf_fast_method_id(fast, frame->method);
    return next;
}

SF_USUAL void sf_fast_add_method_ids(struct sf_walker *walker, struct sf_trace *trace,
                                     bool wants_lines)
{
    struct sf_fast_walker *fast = sf_fast_of(walker);
    struct sf_frame *end = trace->frames + trace->count;
    struct sf_frame *first_unknown = end;
    for (struct sf_frame *frame = trace->frames; fast->methods && frame < end; frame++)
        __builtin_prefetch(sf_method_bucket(fast->methods, frame->method));
    for (struct sf_frame *frame = trace->frames; frame < end; frame++) {
        if (!frame->method)
            continue;
        frame->method_id = sf_fast_cached_method_id(
            fast, frame->method, wants_lines || (frame->flags & SF_FRAME_APPROXIMATE));
        if (!frame->method_id && frame < first_unknown)
            first_unknown = frame;
    }
    while (first_unknown < end)
        first_unknown = look_up_ids(fast, first_unknown, end, wants_lines);
}
