#include "oracle/judge/scorecard.h"

#include <string.h>

#include "oracle/judge/hash.h"

#define PC_SHIFT 16 /* below it, one bit for each walker and verdict */
#define MAX_PROBES 64

static uint64_t verdict_bit(unsigned walker, unsigned verdict)
{
    return UINT64_C(1) << (walker * SF_VERDICT_COUNT + verdict);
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
    uint64_t key = sf_hash_text(verdict_bit(walker, judgement->verdict), code, strlen(code));
    key = sf_hash_text(key, judgement->cause, strlen(judgement->cause));
    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        struct sf_cause_count *slot = &scorecard->causes[(key + i) % SF_SCORECARD_CAUSES];
        uint64_t seen = 0;
        if (atomic_compare_exchange_strong(&slot->key, &seen, key)) {
            slot->first_pc = pc;
            slot->walker = (uint8_t)walker;
            slot->verdict = (uint8_t)judgement->verdict;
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
    if (walker == SF_GRADED_SUREFOOT) {
        scorecard->physical_frames.walked += judgement->physical_frames.walked;
        scorecard->physical_frames.compared += judgement->physical_frames.compared;
    }
    bool is_new = mark_pc(scorecard, pc, verdict_bit(walker, judgement->verdict));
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

void sf_scorecard_count_pcs(const struct sf_scorecard *scorecard, enum sf_graded walker,
                            uint64_t counts[SF_VERDICT_COUNT])
{
    memset(counts, 0, SF_VERDICT_COUNT * sizeof *counts);
    for (size_t i = 0; i < SF_SCORECARD_PCS; i++) {
        uint64_t seen = scorecard->pcs[i];
        for (unsigned verdict = SF_VERDICT_COUNT; seen && verdict-- > 0;)
            if (seen & verdict_bit(walker, verdict)) {
                counts[verdict]++;
                break;
            }
    }
}
