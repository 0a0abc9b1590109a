#include "oracle/judge/scorecard.h"

#include <string.h>

#include "oracle/judge/hash.h"

#define PC_SHIFT (SF_GRADED_COUNT * SF_RANK_COUNT) /* below it, a bit for each walker and rank */
#define MAX_PROBES 64

static uint64_t rank_bit(unsigned walker, unsigned rank)
{
    return UINT64_C(1) << (walker * SF_RANK_COUNT + rank);
}

/* True if the bit was not set before. */
static bool mark_pc(struct sf_scorecard *scorecard, uint64_t pc, uint64_t bit)
{
    uint64_t tag = pc << PC_SHIFT;
    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        _Atomic uint64_t *slot = &scorecard->pcs[(sf_hash_word(pc) + i) % SF_SCORECARD_PCS];
        uint64_t seen = 0;
        if (atomic_compare_exchange_strong(slot, &seen, tag | bit))
            return true;
        if (seen >> PC_SHIFT == tag >> PC_SHIFT)
            return !(atomic_fetch_or(slot, bit) & bit);
    }
    scorecard->unlisted++;
    return false;
}

static struct sf_cause_count *find_cause(struct sf_scorecard *scorecard, enum sf_graded walker,
                                         const struct sf_judgement *judgement, const char *code,
                                         uint64_t pc)
{
    uint64_t key = sf_hash_text(rank_bit(walker, sf_rank_of(judgement)), code, strlen(code));
    key = sf_hash_text(key, judgement->cause, strlen(judgement->cause));
    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        struct sf_cause_count *slot = &scorecard->causes[(key + i) % SF_SCORECARD_CAUSES];
        uint64_t seen = 0;
        if (atomic_compare_exchange_strong(&slot->key, &seen, key)) {
            slot->first_pc = pc;
            slot->walker = (uint8_t)walker;
            slot->rank = (uint8_t)sf_rank_of(judgement);
            memcpy(slot->code, code, strnlen(code, sizeof slot->code - 1));
            memcpy(slot->cause, judgement->cause,
                   strnlen(judgement->cause, sizeof slot->cause - 1));
            return slot;
        }
        if (seen == key)
            return slot;
    }
    scorecard->unlisted++;
    return NULL;
}

bool sf_scorecard_add(struct sf_scorecard *scorecard, enum sf_graded walker,
                      const struct sf_judgement *judgement, const char *code, uint64_t pc)
{
    scorecard->verdicts[walker][judgement->verdict]++;
    if (judgement->verdict == SF_VERDICT_WRONG)
        scorecard->wrong_kinds[walker][judgement->kind]++;
    scorecard->whole_java_stacks[walker] += judgement->is_whole_java_stack;
    if (walker == SF_GRADED_SUREFOOT) {
        scorecard->physical_frames.walked += judgement->physical_frames.walked;
        scorecard->physical_frames.compared += judgement->physical_frames.compared;
    }
    bool is_new = mark_pc(scorecard, pc, rank_bit(walker, sf_rank_of(judgement)));
    if (judgement->verdict == SF_VERDICT_EXACT)
        return is_new;
    struct sf_cause_count *cause = find_cause(scorecard, walker, judgement, code, pc);
    if (cause) {
        cause->count++;
        cause->pcs += is_new;
    }
    return is_new;
}

bool sf_scorecard_add_comparison(struct sf_scorecard *scorecard, struct sf_comparison comparison,
                                 uint64_t pc)
{
    struct sf_fast_path_count *count = &scorecard->fast_path;
    count->compared += comparison.is_made;
    uint64_t index = comparison.difference ? count->differ++ : UINT64_MAX;
    if (index >= SF_SCORECARD_DIFFERENCES)
        return false;
    struct sf_difference *slot = &count->first[index];
    slot->pc = pc;
    memcpy(slot->cause, comparison.difference,
           strnlen(comparison.difference, sizeof slot->cause - 1));
    return true;
}

void sf_scorecard_count(const struct sf_scorecard *scorecard, enum sf_graded walker,
                        uint64_t counts[SF_RANK_COUNT])
{
    for (unsigned rank = 0; rank < SF_RANK_COUNT; rank++)
        counts[rank] = rank < SF_RANK_POSITION
                           ? scorecard->verdicts[walker][rank]
                           : scorecard->wrong_kinds[walker][SF_RANK_FALSE_FRAME - rank];
}

void sf_scorecard_count_pcs(const struct sf_scorecard *scorecard, enum sf_graded walker,
                            uint64_t counts[SF_RANK_COUNT])
{
    memset(counts, 0, SF_RANK_COUNT * sizeof *counts);
    for (size_t i = 0; i < SF_SCORECARD_PCS; i++) {
        uint64_t seen = scorecard->pcs[i];
        for (unsigned rank = SF_RANK_COUNT; seen && rank-- > 0;)
            if (seen & rank_bit(walker, rank)) {
                counts[rank]++;
                break;
            }
    }
}
