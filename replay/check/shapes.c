#include "replay/check/shapes.h"

#include "oracle/judge/hash.h"
#include "walker/api/hotspot.h"

#include <stdlib.h>

/* The first few changes of frame kind count in their order. Deeper ones count only as a set of
 * (callee, caller) pairs. */
#define ORDERED_KINDS 3

static uint64_t hash_string(uint64_t hash, const char *text)
{
    return sf_hash_text(hash, text, strlen(text));
}

static unsigned kind_of(const struct sf_frame *frame)
{
    return frame->kind | (unsigned)frame->compiler << 3 |
           (unsigned)(frame->flags & (SF_FRAME_OSR | SF_FRAME_FROZEN)) << 5 |
           (frame->found_by == SF_FOUND_BY_DEOPTIMIZATION ? 1U << 10 : 0);
}

/* In a prologue, epilogue or stub, the top frame's size so far stands for the instruction. 0
 * anywhere else. */
static uint64_t position_in_top(const struct sf_trace *trace)
{
    size_t top = 0;
    while (top < trace->count && trace->frames[top].kind == SF_FRAME_INLINED)
        top++;
    if (top + 1 >= trace->count)
        return 0;
    const struct sf_frame *frame = &trace->frames[top];
    bool is_plain = frame->kind == SF_FRAME_NATIVE ||
                    (frame->place == SF_PLACE_BODY && frame->kind != SF_FRAME_STUB);
    uint64_t depth = frame[1].sp - frame->sp;
    return is_plain || depth > 128 ? 0 : depth + 1;
}

static uint64_t hash_transitions(const struct sf_trace *trace)
{
    uint64_t ordered = 0;
    uint64_t pairs = 0; /* a bit for each pair of frame kinds */
    for (size_t i = 1, changes = 0; i < trace->count; i++) {
        const struct sf_frame *callee = &trace->frames[i - 1], *caller = &trace->frames[i];
        if (callee->kind != SF_FRAME_INLINED && caller->kind != SF_FRAME_INLINED)
            pairs |= UINT64_C(1) << (callee->kind * 8 + caller->kind) % 64;
        if (kind_of(callee) != kind_of(caller) && changes++ < ORDERED_KINDS)
            ordered = sf_hash_word(ordered ^ kind_of(callee) ^ (uint64_t)kind_of(caller) << 16);
    }
    return sf_hash_word(ordered ^ pairs);
}

static bool shape_snapshots(struct sf_shaped_pack *shaped, struct sf_walker *walker,
                            struct sf_scorer *scorer)
{
    const struct sf_vm *vm = sf_walker_vm(walker);
    uint64_t build = hash_string(vm->arch->id * 2U + vm->is_zero, vm->release);
    for (size_t i = 0; i < sf_pack_count(shaped->pack); i++) {
        struct sf_grades grades;
        const struct sf_snapshot *snapshot = sf_pack_switch(shaped->pack, i);
        if (!sf_scorer_grade(scorer, walker, snapshot, &grades))
            return false;
        const struct sf_judgement *judgement = &grades.of[SF_GRADED_SUREFOOT].judgement;
        uint64_t top =
            hash_string(hash_string(build ^ judgement->verdict, judgement->cause), grades.code);
        top = sf_hash_word(top ^ position_in_top(&scorer->trace)) ^ !sf_stored_listings(snapshot);
        uint64_t shape = sf_hash_word(top ^ hash_transitions(&scorer->trace));
        if (!sf_array_push(&shaped->snapshots,
                           (struct sf_shaped_snapshot){i, shape, top, judgement->verdict, 0}))
            return false;
    }
    return true;
}

bool sf_shaped_pack_init(struct sf_shaped_pack *shaped, const char *path, struct sf_error *error)
{
    struct sf_error cause;
    *shaped = (struct sf_shaped_pack){.pack = sf_pack_open(path, &cause)};
    if (shaped->pack && !sf_pack_count(shaped->pack))
        return true;
    struct sf_walker *walker =
        shaped->pack ? sf_walker_create(sf_pack_target(shaped->pack), &cause) : NULL;
    if (!walker)
        return sf_fail(error, "%s: %s", path, cause.message);
    struct sf_scorer scorer;
    bool has_room = sf_scorer_init(&scorer, NULL) && shape_snapshots(shaped, walker, &scorer);
    sf_scorer_deinit(&scorer);
    sf_walker_destroy(walker);
    return has_room || sf_fail_no_memory(error);
}

void sf_shaped_pack_deinit(struct sf_shaped_pack *shaped)
{
    free(shaped->snapshots.items);
    sf_pack_close(shaped->pack);
}

static uint64_t count_of(const struct sf_shape_counts *seen, uint64_t key)
{
    const uint64_t *count = sf_map_find(&seen->counts, key);
    return count ? *count : 0;
}

static bool count_shape(struct sf_shape_counts *seen, const struct sf_shaped_snapshot *snapshot)
{
    return sf_map_put(&seen->counts, snapshot->shape, 1) &&
           sf_map_put(&seen->counts, snapshot->top, count_of(seen, snapshot->top) + 1);
}

bool sf_count_shapes(struct sf_shape_counts *seen, const struct sf_shaped_pack *shaped)
{
    for (size_t i = 0; i < shaped->snapshots.count; i++)
        if (!count_shape(seen, &shaped->snapshots.items[i]))
            return false;
    return true;
}

static int by_index(const void *left, const void *right)
{
    const struct sf_shaped_snapshot *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

/* Later snapshots win a tie: the first ones of any program show the JVM starting. */
static int by_rank(const void *left, const void *right)
{
    const struct sf_shaped_snapshot *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : by_index(right, left);
}

/* Failures rank first, and snapshots that could not be judged last. Among equals, the rarer top
 * frame wins. */
static uint64_t rank_of(const struct sf_shape_counts *seen,
                        const struct sf_shaped_snapshot *snapshot)
{
    static const uint64_t classes[SF_VERDICT_COUNT] = {[SF_VERDICT_WRONG] = 0,
                                                       [SF_VERDICT_INCOMPLETE] = 1,
                                                       [SF_VERDICT_EXACT] = 2,
                                                       [SF_VERDICT_UNJUDGED] = 3};
    return classes[snapshot->verdict] << 32 | count_of(seen, snapshot->top);
}

bool sf_choose_new_shapes(struct sf_shape_counts *seen, struct sf_shaped_pack *shaped, size_t limit)
{
    struct sf_shaped_snapshot *snapshots = shaped->snapshots.items;
    size_t count = shaped->snapshots.count;
    size_t first = count; /* of the new ones, which gather at the end */
    for (size_t i = count; i-- > 0;) {
        if (count_of(seen, snapshots[i].shape))
            continue;
        snapshots[i].rank = rank_of(seen, &snapshots[i]);
        if (!count_shape(seen, &snapshots[i]))
            return false;
        snapshots[--first] = snapshots[i];
    }
    shaped->snapshots.count = count - first < limit ? count - first : limit;
    if (first == count)
        return true;
    qsort(snapshots + first, count - first, sizeof *snapshots, by_rank);
    memmove(snapshots, snapshots + first, shaped->snapshots.count * sizeof *snapshots);
    qsort(snapshots, shaped->snapshots.count, sizeof *snapshots, by_index);
    return true;
}
