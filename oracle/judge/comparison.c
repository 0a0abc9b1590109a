#include "oracle/judge/comparison.h"

static const char missing_frame[] = "missing frame";
static const char extra_frame[] = "extra frame";

const struct sf_claim *sf_span_first(struct sf_span *span, uint32_t list)
{
    while (span->begin < span->end && !(span->claims[span->begin].flags & list))
        span->begin++;
    return span->begin < span->end ? &span->claims[span->begin] : NULL;
}

const struct sf_claim *sf_span_last(struct sf_span *span, uint32_t list)
{
    while (span->begin < span->end && !(span->claims[span->end - 1].flags & list))
        span->end--;
    return span->begin < span->end ? &span->claims[span->end - 1] : NULL;
}

bool sf_span_has_hole(struct sf_span span, uint32_t list)
{
    for (const struct sf_claim *claim; (claim = sf_span_first(&span, list)); span.begin++)
        if (!sf_is_frame(claim))
            return true;
    return false;
}

static bool both_known_and_differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

const char *sf_claim_difference(const struct sf_claim *walk, const struct sf_claim *truth,
                                bool ignores_methods)
{
    if (both_known_and_differ(walk->pc, truth->pc))
        return "wrong pc";
    if (both_known_and_differ(walk->sp, truth->sp))
        return "wrong sp";
    if (ignores_methods)
        return NULL;
    if (truth->method && walk->method != truth->method)
        return "wrong method";
    if (truth->bci != SF_NO_BCI && walk->bci != truth->bci)
        return "wrong bci";
    if (both_known_and_differ((uint64_t)walk->line, (uint64_t)truth->line))
        return "wrong line";
    return NULL;
}

bool sf_claims_resemble(const struct sf_claim *walk, const struct sf_claim *truth)
{
    return (walk->method && walk->method == truth->method) || (walk->sp && walk->sp == truth->sp) ||
           (walk->pc && walk->pc == truth->pc);
}

static bool compare(struct sf_frame_comparison *c, const struct sf_claim *walk,
                    const struct sf_claim *truth)
{
    bool share_address = (walk->pc && truth->pc) || (walk->sp && truth->sp);
    if (c->compared && share_address && walk->flags & SF_CLAIM_PHYSICAL) {
        size_t index = (size_t)(walk - c->walk.claims) - c->compared->first;
        uint64_t bit = UINT64_C(1) << index % 64;
        if (index < SF_WINDOW_CLAIMS && !(c->compared->bits[index / 64] & bit)) {
            c->compared->bits[index / 64] |= bit;
            c->compared->count++;
        }
    }
    c->cause = sf_claim_difference(walk, truth, c->ignores_methods);
    return !c->cause;
}

/* Consumes matching frames from the top, as far as a hole or the end of either side. */
static bool match_from_top(struct sf_frame_comparison *c)
{
    for (;; c->walk.begin++, c->truth.begin++) {
        const struct sf_claim *walk = sf_span_first(&c->walk, c->list);
        const struct sf_claim *truth = sf_span_first(&c->truth, c->list);
        if (!sf_is_frame(walk) || !sf_is_frame(truth))
            return true;
        if (!compare(c, walk, truth))
            return false;
    }
}

static bool match_from_root(struct sf_frame_comparison *c)
{
    for (;; c->walk.end--, c->truth.end--) {
        const struct sf_claim *walk = sf_span_last(&c->walk, c->list);
        const struct sf_claim *truth = sf_span_last(&c->truth, c->list);
        if (!sf_is_frame(walk) || !sf_is_frame(truth))
            return true;
        if (!compare(c, walk, truth)) {
            c->walk.begin = c->walk.end - 1;
            c->truth.begin = c->truth.end - 1;
            return false;
        }
    }
}

/* Whether the frames up to the next hole of `runs` match the other side's first frames. */
static bool run_matches(struct sf_frame_comparison *c, const struct sf_span *runs)
{
    struct sf_frame_comparison trial = *c;
    trial.compared = NULL;
    return match_from_top(&trial) &&
           !sf_is_frame(sf_span_first(runs == &c->walk ? &trial.walk : &trial.truth, c->list));
}

/* One side has no hole: every run of frames on the other side must be found in it, in order. */
static bool find_runs(struct sf_frame_comparison *c, struct sf_span *runs, struct sf_span *whole)
{
    for (const struct sf_claim *claim; (claim = sf_span_first(runs, c->list));) {
        if (!sf_is_frame(claim)) {
            runs->begin++;
            continue;
        }
        size_t from = whole->begin;
        while (!run_matches(c, runs)) {
            if (++whole->begin >= whole->end) {
                whole->begin = from;
                c->cause = runs == &c->walk ? extra_frame : missing_frame;
                return false;
            }
        }
        match_from_top(c);
    }
    return true;
}

/* Both sides have holes, so runs can be aligned only where they name the same pc and sp. */
static bool match_aligned_runs(struct sf_frame_comparison *c)
{
    for (const struct sf_claim *walk; (walk = sf_span_first(&c->walk, c->list));) {
        struct sf_span rest = c->truth;
        const struct sf_claim *truth;
        while ((truth = sf_span_first(&rest, c->list)) &&
               !(sf_is_frame(truth) && truth->sp && truth->sp == walk->sp && truth->pc == walk->pc))
            rest.begin++;
        if (!truth || !sf_is_frame(walk)) {
            c->walk.begin++;
            continue;
        }
        c->truth = rest;
        if (!match_from_top(c))
            return false;
    }
    return true;
}

bool sf_frames_agree(struct sf_frame_comparison *c)
{
    if (!match_from_top(c))
        return false;
    bool walk_has_hole = sf_span_has_hole(c->walk, c->list);
    bool truth_has_hole = sf_span_has_hole(c->truth, c->list);
    if (!walk_has_hole && !truth_has_hole) {
        if (sf_span_first(&c->walk, c->list))
            c->cause = extra_frame;
        else if (sf_span_first(&c->truth, c->list))
            c->cause = missing_frame;
        return !c->cause;
    }
    if (!match_from_root(c))
        return false;
    if (walk_has_hole && truth_has_hole)
        return match_aligned_runs(c);
    return walk_has_hole ? find_runs(c, &c->walk, &c->truth) : find_runs(c, &c->truth, &c->walk);
}
