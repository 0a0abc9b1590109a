#include "oracle/judge/judge.h"

#include "oracle/judge/comparison.h"
#include "oracle/judge/wrong_kind.h"

static bool contradicts(const struct sf_account *truth, const struct sf_account *walk,
                        uint32_t list, struct sf_compared_frames *compared,
                        struct sf_judgement *judgement)
{
    struct sf_frame_comparison c = {list, sf_span_of(walk), sf_span_of(truth),
                                    .compared = compared};
    if (!(walk->lists & truth->lists & list) || sf_frames_agree(&c))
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
    struct sf_span span = sf_span_of(truth);
    for (const struct sf_claim *claim; (claim = sf_span_first(&span, SF_CLAIM_JAVA)); span.begin++)
        if (!sf_is_frame(claim) || !claim->method)
            return false;
    return truth->lists & SF_CLAIM_JAVA;
}

static struct sf_judgement find_verdict(const struct sf_account *walk,
                                        const struct sf_account *truths, size_t truth_count,
                                        struct sf_compared_frames *compared)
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
    if (sf_span_has_hole(sf_span_of(walk), SF_CLAIM_BOTH))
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
    for (size_t from = 0; from == 0 || from < walk->count; from += SF_WINDOW_CLAIMS) {
        struct sf_compared_frames compared = {.first = from};
        judgement = find_verdict(walk, truths, truth_count, &compared);
        frames.compared += compared.count;
    }
    if (judgement.verdict == SF_VERDICT_WRONG)
        sf_find_wrong_kind(walk, truths, truth_count, &judgement);
    bool has_java_frame = false;
    for (size_t i = 0; i < walk->count; i++) {
        uint32_t lists = sf_is_frame(&walk->claims[i]) ? walk->claims[i].flags : 0;
        frames.walked += (lists & SF_CLAIM_PHYSICAL) != 0;
        has_java_frame |= (lists & SF_CLAIM_JAVA) != 0;
    }
    judgement.is_whole_java_stack =
        has_java_frame && !sf_span_has_hole(sf_span_of(walk), SF_CLAIM_BOTH);
    judgement.physical_frames = frames;
    return judgement;
}

struct sf_claim sf_claim_of_frame(const struct sf_frame *frame, sf_method_key_fn *key,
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
        claims[i] = sf_claim_of_frame(&trace->frames[i], key, context);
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

uint32_t sf_lists_of_trace(const struct sf_trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].kind == SF_FRAME_STUB || trace->frames[i].kind == SF_FRAME_NATIVE)
            return SF_CLAIM_BOTH;
    return SF_CLAIM_JAVA;
}

const char *sf_verdict_name(enum sf_verdict verdict)
{
    static const char *const names[] = {"exact", "unjudged", "incomplete", "wrong"};
    return names[verdict];
}

const char *sf_wrong_kind_name(enum sf_wrong_kind kind)
{
    static const char *const names[] = {"false_frame", "missing_frame", "position"};
    return names[kind];
}

enum sf_rank sf_rank_of(const struct sf_judgement *judgement)
{
    return judgement->verdict == SF_VERDICT_WRONG
               ? (enum sf_rank)(SF_RANK_FALSE_FRAME - judgement->kind)
               : (enum sf_rank)judgement->verdict;
}

enum sf_verdict sf_verdict_of_rank(enum sf_rank rank)
{
    return rank >= SF_RANK_POSITION ? SF_VERDICT_WRONG : (enum sf_verdict)rank;
}

const char *sf_rank_name(enum sf_rank rank)
{
    return rank >= SF_RANK_POSITION
               ? sf_wrong_kind_name((enum sf_wrong_kind)(SF_RANK_FALSE_FRAME - rank))
               : sf_verdict_name(sf_verdict_of_rank(rank));
}
