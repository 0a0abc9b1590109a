/* Compares one list of frames, the Java or the physical, of a walk and a truth. */
#ifndef SF_ORACLE_JUDGE_COMPARISON_H
#define SF_ORACLE_JUDGE_COMPARISON_H

#include "oracle/judge/judge.h"

/* Some of an account's claims. Those that are not of the list in hand are passed over. */
struct sf_span {
    const struct sf_claim *claims;
    size_t begin;
    size_t end;
};

/* Which of a walk's claims, from `first` on, have had their pc or sp compared. It is small enough
 * for a signal handler's stack, so a deeper walk is judged once for each such window. */
#define SF_WINDOW_CLAIMS 4096
struct sf_compared_frames {
    size_t first;
    uint64_t bits[SF_WINDOW_CLAIMS / 64];
    uint32_t count;
};

struct sf_frame_comparison {
    uint32_t list; /* SF_CLAIM_JAVA or SF_CLAIM_PHYSICAL */
    struct sf_span walk;
    struct sf_span truth;
    bool ignores_methods;
    struct sf_compared_frames *compared; /* or NULL */
    const char *cause;                   /* once they disagree */
};

static inline struct sf_span sf_span_of(const struct sf_account *account)
{
    return (struct sf_span){account->claims, 0, account->count};
}

/* False for a hole, and for NULL. */
static inline bool sf_is_frame(const struct sf_claim *claim)
{
    return claim && !(claim->flags & SF_CLAIM_HOLE);
}

/* Narrow the span to its first or last frame or hole, and return that; NULL if it has none. */
const struct sf_claim *sf_span_first(struct sf_span *span, uint32_t list);
const struct sf_claim *sf_span_last(struct sf_span *span, uint32_t list);

bool sf_span_has_hole(struct sf_span span, uint32_t list);

/* How two frames differ, or NULL. */
const char *sf_claim_difference(const struct sf_claim *walk, const struct sf_claim *truth,
                                bool ignores_methods);

/* Whether two frames that differ still share a method, a pc or an sp. */
bool sf_claims_resemble(const struct sf_claim *walk, const struct sf_claim *truth);

/* If they do not agree, both spans are left beginning at the first difference. */
bool sf_frames_agree(struct sf_frame_comparison *comparison);

#endif
