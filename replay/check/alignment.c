#include "replay/check/alignment.h"

#include "oracle/judge/comparison.h"

#include <stdlib.h>

/* So many claims of each side are weighed at a time, which keeps a deep stack's cost linear. */
#define WINDOW 256

/* What it is worth to put two claims in one row. Each outweighs a window full of the next. */
enum likeness {
    APART = 0,
    IN_ITS_PLACE = 1,
    RESEMBLING = 2 * WINDOW,
    SAME = 4 * WINDOW * WINDOW,
};

struct aligner {
    const struct sf_account *walk, *truth;
    uint32_t lists;                   /* that both have */
    uint32_t walk_holes, truth_holes; /* the lists in which each has a hole */
    size_t walked, known;             /* claims that have their row */
    bool differs_on_top, has_paired;
    struct sf_alignment *alignment;
    uint32_t best[WINDOW + 1][WINDOW + 1]; /* the most that the rest of the window can be worth */
};

static uint32_t lists_with_hole(const struct sf_account *account)
{
    uint32_t lists = 0;
    for (size_t i = 0; i < account->count; i++)
        lists |= sf_is_frame(&account->claims[i]) ? 0 : account->claims[i].flags;
    return lists;
}

static enum likeness likeness(const struct aligner *a, size_t walked, size_t known)
{
    const struct sf_claim *walk = &a->walk->claims[walked], *truth = &a->truth->claims[known];
    uint32_t lists = walk->flags & truth->flags & a->lists;
    if (!lists || !sf_is_frame(walk) || !sf_is_frame(truth))
        return APART;
    if (!sf_claim_difference(walk, truth, false))
        return SAME;
    if (sf_claims_resemble(walk, truth))
        return RESEMBLING;
    return lists & ~a->truth_holes ? IN_ITS_PLACE : APART;
}

static bool is_unexplained(const struct aligner *a, const struct sf_claim *claim, uint32_t holes)
{
    return sf_is_frame(claim) && claim->flags & a->lists & ~holes;
}

static void add_row(struct aligner *a, bool has_walk, bool has_truth)
{
    struct sf_aligned_row row = {has_walk ? a->walked++ : SF_NO_CLAIM,
                                 has_truth ? a->known++ : SF_NO_CLAIM, false};
    if (has_walk && has_truth)
        row.differs = likeness(a, row.walk, row.truth) != SAME;
    else if (has_walk)
        row.differs = is_unexplained(a, &a->walk->claims[row.walk], a->truth_holes);
    else
        row.differs = is_unexplained(a, &a->truth->claims[row.truth], a->walk_holes);
    a->alignment->rows.items[a->alignment->rows.count++] = row;
}

static size_t window_of(const struct sf_account *account, size_t from)
{
    return account->count - from < WINDOW ? account->count - from : WINDOW;
}

/* The longest common subsequence, by weight. */
static void weigh(struct aligner *a, size_t height, size_t width)
{
    for (size_t i = height + 1; i-- > 0;)
        for (size_t j = width + 1; j-- > 0;) {
            uint32_t best = 0;
            if (i < height && j < width) {
                best = a->best[i + 1][j + 1] + likeness(a, a->walked + i, a->known + j);
                best = a->best[i + 1][j] > best ? a->best[i + 1][j] : best;
                best = a->best[i][j + 1] > best ? a->best[i][j + 1] : best;
            }
            a->best[i][j] = best;
        }
}

/* Only the first half of a window has enough after it to be sure of. */
static void align_window(struct aligner *a)
{
    size_t height = window_of(a->walk, a->walked), width = window_of(a->truth, a->known);
    weigh(a, height, width);
    for (size_t i = 0, j = 0; i < height && j < width && i < WINDOW / 2 && j < WINDOW / 2;) {
        uint32_t worth = likeness(a, a->walked, a->known);
        bool pairs = worth && a->best[i][j] == a->best[i + 1][j + 1] + worth;
        if (a->differs_on_top && !a->has_paired &&
            (a->best[i][j] == a->best[i][j + 1] || a->best[i][j] == a->best[i + 1][j]))
            pairs = false;
        a->has_paired |= pairs;
        /* Of two rows that could come in either order, the true frame comes first, but after a
         * hole that stands for it. */
        bool has_truth = pairs || (sf_is_frame(&a->walk->claims[a->walked]) &&
                                   a->best[i][j] == a->best[i][j + 1]);
        bool has_walk = pairs || !has_truth;
        add_row(a, has_walk, has_truth);
        i += has_walk;
        j += has_truth;
    }
}

bool sf_align(const struct sf_account *walk, const struct sf_account *truth, bool differs_on_top,
              struct sf_alignment *alignment)
{
    *alignment = (struct sf_alignment){0};
    struct aligner *a = calloc(1, sizeof *a);
    if (!a || !sf_array_reserve(&alignment->rows, walk->count + truth->count + 1)) {
        free(a);
        return false;
    }
    a->walk = walk;
    a->truth = truth;
    a->lists = walk->lists & truth->lists & SF_CLAIM_BOTH;
    a->walk_holes = lists_with_hole(walk);
    a->truth_holes = lists_with_hole(truth);
    a->differs_on_top = differs_on_top;
    a->alignment = alignment;
    while (a->walked < walk->count && a->known < truth->count)
        align_window(a);
    while (a->walked < walk->count || a->known < truth->count)
        add_row(a, a->walked < walk->count, a->walked == walk->count);
    free(a);
    return true;
}
