#include "oracle/judge/judge.h"

/* The claims of one kind, between two positions of an account. */
struct span {
    const struct sf_account *account;
    size_t begin;
    size_t end;
};

/* Which of a walk's claims, from `first` on, have had their pc or sp compared. It is small enough
 * for a signal handler's stack, so a deeper walk is judged once for each such window. */
#define WINDOW_CLAIMS 4096
struct compared_frames {
    size_t first;
    uint64_t bits[WINDOW_CLAIMS / 64];
    uint32_t count;
};

struct frame_comparison {
    uint32_t kind; /* SF_CLAIM_JAVA or SF_CLAIM_PHYSICAL */
    struct span walk;
    struct span truth;
    struct compared_frames *compared; /* NULL while a match is only being tried */
    const char *cause;                /* once they disagree */
};

static const char missing_frame[] = "missing frame";
static const char extra_frame[] = "extra frame";

/* The span's first frame or hole, or NULL if it has none. */
static const struct sf_claim *first(struct span *span, uint32_t kind)
{
    while (span->begin < span->end && !(span->account->claims[span->begin].flags & kind))
        span->begin++;
    return span->begin < span->end ? &span->account->claims[span->begin] : NULL;
}

static const struct sf_claim *last(struct span *span, uint32_t kind)
{
    while (span->begin < span->end && !(span->account->claims[span->end - 1].flags & kind))
        span->end--;
    return span->begin < span->end ? &span->account->claims[span->end - 1] : NULL;
}

static bool is_frame(const struct sf_claim *claim)
{
    return claim && !(claim->flags & SF_CLAIM_HOLE);
}

static bool has_hole(struct span span, uint32_t kind)
{
    for (const struct sf_claim *claim; (claim = first(&span, kind)); span.begin++)
        if (!is_frame(claim))
            return true;
    return false;
}

static bool both_known_and_differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

/* How two frames differ, or NULL. */
static const char *difference(const struct sf_claim *walk, const struct sf_claim *truth)
{
    if (both_known_and_differ(walk->pc, truth->pc))
        return "wrong pc";
    if (both_known_and_differ(walk->sp, truth->sp))
        return "wrong sp";
    if (truth->method && walk->method != truth->method)
        return "wrong method";
    if (truth->bci != SF_NO_BCI && walk->bci != truth->bci)
        return "wrong bci";
    if (both_known_and_differ((uint64_t)walk->line, (uint64_t)truth->line))
        return "wrong line";
    return NULL;
}

static bool compare(struct frame_comparison *c, const struct sf_claim *walk,
                    const struct sf_claim *truth)
{
    bool share_address = (walk->pc && truth->pc) || (walk->sp && truth->sp);
    if (c->compared && share_address && walk->flags & SF_CLAIM_PHYSICAL) {
        size_t index = (size_t)(walk - c->walk.account->claims) - c->compared->first;
        uint64_t bit = UINT64_C(1) << index % 64;
        if (index < WINDOW_CLAIMS && !(c->compared->bits[index / 64] & bit)) {
            c->compared->bits[index / 64] |= bit;
            c->compared->count++;
        }
    }
    c->cause = difference(walk, truth);
    return !c->cause;
}

/* Consumes matching frames from the top, as far as a hole or the end of either side. */
static bool match_from_top(struct frame_comparison *c)
{
    for (;; c->walk.begin++, c->truth.begin++) {
        const struct sf_claim *walk = first(&c->walk, c->kind);
        const struct sf_claim *truth = first(&c->truth, c->kind);
        if (!is_frame(walk) || !is_frame(truth))
            return true;
        if (!compare(c, walk, truth))
            return false;
    }
}

static bool match_from_root(struct frame_comparison *c)
{
    for (;; c->walk.end--, c->truth.end--) {
        const struct sf_claim *walk = last(&c->walk, c->kind);
        const struct sf_claim *truth = last(&c->truth, c->kind);
        if (!is_frame(walk) || !is_frame(truth))
            return true;
        if (!compare(c, walk, truth)) {
            c->walk.begin = c->walk.end - 1;
            c->truth.begin = c->truth.end - 1;
            return false;
        }
    }
}

/* Whether the frames up to the next hole of `runs` match the other side's first frames. */
static bool run_matches(struct frame_comparison *c, const struct span *runs)
{
    struct frame_comparison trial = *c;
    trial.compared = NULL;
    return match_from_top(&trial) &&
           !is_frame(first(runs == &c->walk ? &trial.walk : &trial.truth, c->kind));
}

/* One side has no hole: every run of frames on the other side must be found in it, in order. */
static bool find_runs(struct frame_comparison *c, struct span *runs, struct span *whole)
{
    for (const struct sf_claim *claim; (claim = first(runs, c->kind));) {
        if (!is_frame(claim)) {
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
static bool match_aligned_runs(struct frame_comparison *c)
{
    for (const struct sf_claim *walk; (walk = first(&c->walk, c->kind));) {
        struct span rest = c->truth;
        const struct sf_claim *truth;
        while ((truth = first(&rest, c->kind)) &&
               !(is_frame(truth) && truth->sp && truth->sp == walk->sp && truth->pc == walk->pc))
            rest.begin++;
        if (!truth || !is_frame(walk)) {
            c->walk.begin++;
            continue;
        }
        c->truth = rest;
        if (!match_from_top(c))
            return false;
    }
    return true;
}

static bool agree(struct frame_comparison *c)
{
    if (!match_from_top(c))
        return false;
    bool walk_has_hole = has_hole(c->walk, c->kind);
    bool truth_has_hole = has_hole(c->truth, c->kind);
    if (!walk_has_hole && !truth_has_hole) {
        if (first(&c->walk, c->kind))
            c->cause = extra_frame;
        else if (first(&c->truth, c->kind))
            c->cause = missing_frame;
        return !c->cause;
    }
    if (!match_from_root(c))
        return false;
    if (walk_has_hole && truth_has_hole)
        return match_aligned_runs(c);
    return walk_has_hole ? find_runs(c, &c->walk, &c->truth) : find_runs(c, &c->truth, &c->walk);
}

static struct span whole_of(const struct sf_account *account)
{
    return (struct span){account, 0, account->count};
}

static bool contradicts(const struct sf_account *truth, const struct sf_account *walk,
                        uint32_t kind, struct compared_frames *compared,
                        struct sf_judgement *judgement)
{
    struct frame_comparison c = {kind, whole_of(walk), whole_of(truth), compared, NULL};
    if (!(walk->lists & truth->lists & kind) || agree(&c))
        return false;
    *judgement = (struct sf_judgement){.verdict = SF_VERDICT_WRONG,
                                       .cause = c.cause,
                                       .truth = truth,
                                       .truth_index = c.truth.begin,
                                       .walk_index = c.walk.begin};
    return true;
}

static bool names_every_java_frame(const struct sf_account *truth)
{
    struct span span = whole_of(truth);
    for (const struct sf_claim *claim; (claim = first(&span, SF_CLAIM_JAVA)); span.begin++)
        if (!is_frame(claim) || !claim->method)
            return false;
    return truth->lists & SF_CLAIM_JAVA;
}

static struct sf_judgement find_verdict(const struct sf_account *walk,
                                        const struct sf_account *truths, size_t truth_count,
                                        struct compared_frames *compared)
{
    struct sf_judgement judgement = {.verdict = SF_VERDICT_UNJUDGED};
    for (size_t i = 0; i < truth_count; i++) {
        if (contradicts(&truths[i], walk, SF_CLAIM_JAVA, compared, &judgement) ||
            contradicts(&truths[i], walk, SF_CLAIM_PHYSICAL, compared, &judgement))
            return judgement;
        if (names_every_java_frame(&truths[i]))
            judgement = (struct sf_judgement){.verdict = SF_VERDICT_EXACT, .cause = ""};
        else if (!judgement.cause)
            judgement.cause = truths[i].cause;
    }
    if (has_hole(whole_of(walk), SF_CLAIM_BOTH))
        judgement = (struct sf_judgement){.verdict = SF_VERDICT_INCOMPLETE, .cause = walk->cause};
    if (!judgement.cause)
        judgement.cause = judgement.verdict == SF_VERDICT_UNJUDGED ? "no truth" : "no cause given";
    return judgement;
}

struct sf_judgement sf_judge(const struct sf_account *walk, const struct sf_account *truths,
                             size_t truth_count)
{
    struct sf_judgement judgement = {0};
    struct sf_frame_counts frames = {0};
    for (size_t from = 0; from == 0 || from < walk->count; from += WINDOW_CLAIMS) {
        struct compared_frames compared = {.first = from};
        judgement = find_verdict(walk, truths, truth_count, &compared);
        frames.compared += compared.count;
    }
    for (size_t i = 0; i < walk->count; i++)
        frames.walked += is_frame(&walk->claims[i]) && walk->claims[i].flags & SF_CLAIM_PHYSICAL;
    judgement.physical_frames = frames;
    return judgement;
}

static struct sf_claim claim_of_frame(const struct sf_frame *frame, sf_method_key_fn *key,
                                      void *context)
{
    if (frame->kind == SF_FRAME_GAP)
        return SF_HOLE(SF_CLAIM_BOTH);
    struct sf_claim claim = {
        .pc = frame->pc, .sp = frame->sp, .bci = SF_NO_BCI, .flags = SF_CLAIM_PHYSICAL};
    if (frame->kind == SF_FRAME_STUB || frame->kind == SF_FRAME_NATIVE)
        return claim;
    claim.flags = frame->kind == SF_FRAME_INLINED ? SF_CLAIM_JAVA : SF_CLAIM_BOTH;
    claim.method = key(context, frame);
    if (frame->kind != SF_FRAME_JNI)
        claim.bci = frame->bci == -1 ? 0 : frame->bci;
    return claim;
}

struct sf_account sf_account_of_trace(const struct sf_trace *trace, sf_method_key_fn *key,
                                      void *context, struct sf_claim *claims)
{
    struct sf_account account = {.claims = claims, .count = trace->count, .lists = SF_CLAIM_BOTH};
    for (size_t i = 0; i < trace->count; i++) {
        claims[i] = claim_of_frame(&trace->frames[i], key, context);
        if (trace->frames[i].kind == SF_FRAME_GAP && !account.cause)
            account.cause = sf_end_name(trace->frames[i].cause);
    }
    if (trace->end != SF_END_ROOT) {
        claims[account.count++] = SF_HOLE(SF_CLAIM_BOTH);
        if (!account.cause)
            account.cause = sf_end_name(trace->end);
    }
    return account;
}

const char *sf_verdict_name(enum sf_verdict verdict)
{
    static const char *const names[] = {"exact", "unjudged", "incomplete", "wrong"};
    return names[verdict];
}
