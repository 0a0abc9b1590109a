#include "oracle/judge/wrong_kind.h"

#include "oracle/judge/comparison.h"
#include "oracle/judge/readings.h"

#define NO_FAULT SF_WRONG_KIND_COUNT

struct fault {
    enum sf_wrong_kind kind;
    const char *cause; /* NULL if the first difference says it */
};

/* What is left to align of one list of frames. */
struct alignment {
    uint32_t list;
    struct sf_span walk;
    struct sf_span reading; /* comes before `truth` */
    struct sf_span truth;
    const struct sf_claim *top; /* the walk's top Java frame, whose bci is a matter of position */
};

static struct alignment align(const struct sf_account *walk, const struct sf_account *truth,
                              const struct sf_account *reading, uint32_t list)
{
    struct alignment a = {list, sf_span_of(walk), .truth = sf_span_of(truth)};
    if (list == SF_CLAIM_JAVA) {
        a.top = sf_span_first(&a.walk, list);
        a.reading = sf_span_of(reading);
    }
    /* Only a reading that leaves the top frame out changes the physical frames. */
    size_t replaced =
        list == SF_CLAIM_JAVA ? reading->replaces : reading->replaces && !reading->count;
    for (; replaced && sf_is_frame(sf_span_first(&a.truth, list)); replaced--)
        a.truth.begin++;
    return a;
}

static const struct sf_claim *expected(struct alignment *a)
{
    const struct sf_claim *claim = sf_span_first(&a->reading, a->list);
    return claim ? claim : sf_span_first(&a->truth, a->list);
}

static void pass_expected(struct alignment *a)
{
    (sf_span_first(&a->reading, a->list) ? &a->reading : &a->truth)->begin++;
}

static bool is_same(const struct alignment *a, const struct sf_claim *walk, struct sf_claim truth)
{
    if (walk == a->top) {
        truth.bci = SF_NO_BCI;
        truth.line = 0;
    }
    return !sf_claim_difference(walk, &truth, a->list == SF_CLAIM_PHYSICAL);
}

/* A frame that lacks its method or bci is missing something, but says nothing false. */
static bool may_be(const struct alignment *a, const struct sf_claim *walk, struct sf_claim truth)
{
    if (!walk->method)
        truth.method = 0;
    if (walk->bci == SF_NO_BCI)
        truth.bci = SF_NO_BCI;
    return is_same(a, walk, truth);
}

static bool agrees_but_for_top_bci(struct alignment a)
{
    for (const struct sf_claim *walk; (walk = sf_span_first(&a.walk, a.list)); a.walk.begin++) {
        const struct sf_claim *truth = expected(&a);
        if (!sf_is_frame(walk) || !sf_is_frame(truth) ||
            (walk != a.top && !sf_span_first(&a.reading, a.list)))
            break;
        if (!is_same(&a, walk, *truth))
            return false;
        pass_expected(&a);
    }
    if (sf_span_first(&a.reading, a.list) && !sf_span_has_hole(a.walk, a.list))
        return false;
    return sf_frames_agree(&(struct sf_frame_comparison){
        a.list, a.walk, a.truth, .ignores_methods = a.list == SF_CLAIM_PHYSICAL});
}

static const struct sf_claim *next_walked(struct alignment *a)
{
    const struct sf_claim *claim;
    while ((claim = sf_span_first(&a->walk, a->list)) && !sf_is_frame(claim))
        a->walk.begin++;
    return claim;
}

/* Passes the true frames up to the one that `walk` may be, and that one. False if a hole or the
 * root comes first, and then it stops there. */
static bool pass_to(struct alignment *a, const struct sf_claim *walk)
{
    for (const struct sf_claim *truth; sf_is_frame(truth = expected(a));) {
        pass_expected(a);
        if (may_be(a, walk, *truth))
            return true;
    }
    return false;
}

/* The walk's next frame is not among the true ones before a hole, but it may be in the hole. It is
 * not if it is the expected frame with one thing changed, or if the known frames go on after it. */
static bool is_false_before_hole(struct alignment a)
{
    const struct sf_claim *walk = next_walked(&a), *truth = expected(&a);
    a.walk.begin++;
    const struct sf_claim *following = next_walked(&a);
    return sf_is_frame(truth) &&
           (sf_claims_resemble(walk, truth) || (following && pass_to(&a, following)));
}

/* Moves past a hole in the truth, to where the walk has the frame after it. False if it has not. */
static bool cross_hole(struct alignment *a)
{
    const struct sf_claim *truth;
    while ((truth = expected(a)) && !sf_is_frame(truth))
        pass_expected(a);
    for (const struct sf_claim *walk; truth && (walk = next_walked(a)); a->walk.begin++)
        if (may_be(a, walk, *truth))
            return true;
    return false;
}

/* Whether the walk's frames fail to be some of the true ones, in their order. */
static bool has_false_frame_from_top(struct alignment a)
{
    for (const struct sf_claim *walk; (walk = next_walked(&a));) {
        struct alignment before = a;
        if (pass_to(&a, walk))
            a.walk.begin++;
        else if (!expected(&a) || is_false_before_hole(before))
            return true;
        else if (!cross_hole(&a))
            break;
    }
    return false;
}

/* The frames after the truth's last hole are known by their distance from the root. */
static bool has_false_frame_from_root(struct alignment a)
{
    for (;; a.walk.end--, a.truth.end--) {
        const struct sf_claim *walk = sf_span_last(&a.walk, a.list);
        const struct sf_claim *truth = sf_span_last(&a.truth, a.list);
        if (!sf_is_frame(walk) || !sf_is_frame(truth))
            return false;
        if (may_be(&a, walk, *truth))
            continue;
        struct alignment search = a;
        search.reading = (struct sf_span){0};
        for (const struct sf_claim *other; sf_is_frame(other = sf_span_last(&search.truth, a.list));
             search.truth.end--)
            if (may_be(&a, walk, *other))
                return false;
        return sf_claims_resemble(walk, truth);
    }
}

static struct fault fault_under(const struct sf_account *walk, const struct sf_account *truth,
                                const struct sf_account *reading, uint32_t list)
{
    struct alignment a = align(walk, truth, reading, list);
    if (agrees_but_for_top_bci(a))
        return (struct fault){SF_WRONG_POSITION, reading->cause};
    if (has_false_frame_from_top(a) ||
        (sf_span_has_hole(a.truth, list) && has_false_frame_from_root(a)))
        return (struct fault){SF_WRONG_FALSE_FRAME, NULL};
    return (struct fault){SF_WRONG_MISSING_FRAME, "missing frame"};
}

struct evidence {
    const struct sf_account *walk;
    const struct sf_account *accounts; /* truths and readings */
    size_t count;
};

/* The walk is given the reading that suits it best. */
static struct fault least_fault(const struct evidence *evidence, const struct sf_account *truth,
                                uint32_t list)
{
    const struct sf_account *walk = evidence->walk;
    struct sf_frame_comparison plain = {list, sf_span_of(walk), sf_span_of(truth),
                                        .ignores_methods = list == SF_CLAIM_PHYSICAL};
    if (!(walk->lists & truth->lists & list) || sf_frames_agree(&plain))
        return (struct fault){NO_FAULT, NULL};
    struct fault least = fault_under(walk, truth, &(struct sf_account){0}, list);
    for (size_t i = 0, tried = 0;
         i < evidence->count && tried < SF_MAX_READINGS && least.kind != SF_WRONG_POSITION; i++) {
        const struct sf_account *reading = &evidence->accounts[i];
        if (reading->lists != SF_LISTS_READING)
            continue;
        tried++;
        struct fault fault = fault_under(walk, truth, reading, list);
        if (fault.kind > least.kind)
            least = fault;
    }
    return least;
}

/* A truth with holes leaves room for guessing, so a whole one overrules it. */
static struct fault worst_fault(const struct evidence *evidence, uint32_t list)
{
    struct fault by_whole = {NO_FAULT, NULL}, by_partial = by_whole;
    for (size_t i = 0; i < evidence->count; i++) {
        const struct sf_account *truth = &evidence->accounts[i];
        struct fault fault = least_fault(evidence, truth, list);
        struct fault *worst = sf_span_has_hole(sf_span_of(truth), list) ? &by_partial : &by_whole;
        if (fault.kind < worst->kind)
            *worst = fault;
    }
    return by_whole.kind != NO_FAULT ? by_whole : by_partial;
}

void sf_find_wrong_kind(const struct sf_account *walk, const struct sf_account *truths,
                        size_t truth_count, struct sf_judgement *judgement)
{
    struct evidence evidence = {walk, truths, truth_count};
    struct fault java = worst_fault(&evidence, SF_CLAIM_JAVA);
    struct fault physical = worst_fault(&evidence, SF_CLAIM_PHYSICAL);
    struct fault worst = physical.kind < java.kind ? physical : java;
    /* If each list is right alone, a method has been put in the wrong physical frame. */
    judgement->kind = worst.kind == NO_FAULT ? SF_WRONG_FALSE_FRAME : worst.kind;
    if (worst.cause)
        judgement->cause = worst.cause;
}
