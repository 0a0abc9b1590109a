#include "oracle/judge/answers.h"

#include <stdlib.h>
#include <string.h>

struct naming {
    sf_frame_namer *namer;
    void *context;
    enum sf_name_detail detail;
    const struct sf_frame *frames;
    struct sf_claim *claims;
};

void sf_grader_deinit(struct sf_grader *grader)
{
    free(grader->claims.items);
    free(grader->truths.items);
}

/* Empties the grader, and makes room for all the answers and `extra` more claims. */
static bool prepare(struct sf_grader *grader, const struct sf_snapshot *snapshot, size_t extra)
{
    for (size_t i = 0; i < snapshot->answer_count; i++)
        extra += snapshot->answers[i].frame_count;
    grader->claims.count = 0;
    grader->truths.count = 0;
    return sf_array_reserve(&grader->claims, extra + 1) &&
           sf_array_reserve(&grader->truths, snapshot->answer_count + SF_MAX_READINGS);
}

struct sf_account sf_account_of_answer(const struct sf_answer *answer, enum sf_name_detail detail,
                                       struct sf_claim *claims)
{
    for (size_t i = 0; i < answer->frame_count; i++) {
        const struct sf_answer_frame *frame = &answer->frames[i];
        claims[i] = (struct sf_claim){frame->name ? sf_key_of_name(frame->name, detail) : 0,
                                      frame->pc,
                                      frame->sp,
                                      frame->bci,
                                      frame->line,
                                      frame->flags};
    }
    bool is_reading = answer->flags & SF_LISTS_READING;
    return (struct sf_account){.claims = claims,
                               .count = answer->frame_count,
                               .lists =
                                   is_reading ? SF_LISTS_READING : answer->flags & SF_CLAIM_BOTH,
                               .source = answer->source,
                               .cause = answer->note,
                               .replaces = is_reading ? (uint32_t)answer->status : 0};
}

static struct sf_account account_of_answer(struct sf_grader *grader, const struct sf_answer *answer,
                                           enum sf_name_detail detail)
{
    struct sf_claim *claims = grader->claims.items + grader->claims.count;
    grader->claims.count += answer->frame_count;
    return sf_account_of_answer(answer, detail, claims);
}

enum sf_name_detail sf_detail_of_answer(const struct sf_answer *answer)
{
    return answer->source == SF_SOURCE_JSTACK ? SF_NAME_SHORT : SF_NAME_FULL;
}

static bool is_truth(const struct sf_answer *answer, enum sf_name_detail detail)
{
    return !(answer->flags & SF_ANSWER_GRADED) && sf_detail_of_answer(answer) == detail;
}

/* truths[i] stands for answers[i]. It is empty if that answer is graded, or spells names with
 * another detail. */
static struct sf_grade judge(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                             const struct sf_account *walk, enum sf_name_detail detail)
{
    struct sf_account *truths = grader->truths.items;
    for (size_t i = 0; i < snapshot->answer_count; i++) {
        const struct sf_answer *answer = &snapshot->answers[i];
        truths[i] = is_truth(answer, detail) ? account_of_answer(grader, answer, detail)
                                             : (struct sf_account){0};
    }
    size_t count = snapshot->answer_count;
    for (size_t i = 0; detail == SF_NAME_FULL && i < grader->reading_count; i++)
        truths[count++] = grader->readings[i];
    struct sf_grade grade = {.judgement = sf_judge(walk, truths, count)};
    if (grade.judgement.truth)
        grade.truth = &snapshot->answers[grade.judgement.truth - truths];
    return grade;
}

static uint64_t key_of_frame(void *context, const struct sf_frame *frame)
{
    const struct naming *naming = context;
    struct sf_description names;
    naming->namer(naming->context, frame, false, &names);
    return sf_key_of_description(&names, naming->detail);
}

static void add_lines(const struct naming *naming, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!naming->claims[i].method)
            continue;
        struct sf_description names;
        naming->namer(naming->context, &naming->frames[i], true, &names);
        /* The judge would take 0 for a line that needs no checking. */
        naming->claims[i].line = names.line ? names.line : -1;
    }
}

static struct sf_grade judge_trace(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                                   const struct sf_trace *trace, uint32_t lists,
                                   struct naming naming)
{
    naming.claims = grader->claims.items;
    grader->claims.count = trace->count + 1;
    struct sf_account walk =
        grader->full_key && naming.detail == SF_NAME_FULL
            ? sf_account_of_trace(trace, grader->full_key, grader->full_key_context, naming.claims)
            : sf_account_of_trace(trace, key_of_frame, &naming, naming.claims);
    walk.lists = lists & SF_CLAIM_BOTH;
    for (size_t i = 0; lists & SF_JAVA_IS_APART && i < walk.count; i++)
        if (naming.claims[i].flags == SF_CLAIM_BOTH)
            naming.claims[i].flags = SF_CLAIM_JAVA;
    if (naming.detail == SF_NAME_SHORT)
        add_lines(&naming, trace->count);
    return judge(grader, snapshot, &walk, naming.detail);
}

static bool has_jstack_answer(const struct sf_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->answer_count; i++)
        if (is_truth(&snapshot->answers[i], SF_NAME_SHORT))
            return true;
    return false;
}

bool sf_grade_trace(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                    const struct sf_trace *trace, uint32_t lists, sf_frame_namer *namer,
                    void *context, struct sf_grade *grade)
{
    if (!prepare(grader, snapshot, trace->count + 1))
        return false;
    struct naming naming = {namer, context, SF_NAME_FULL, trace->frames, NULL};
    *grade = judge_trace(grader, snapshot, trace, lists, naming);
    if (grade->judgement.verdict == SF_VERDICT_WRONG || !has_jstack_answer(snapshot))
        return true;

    /* jstack spells names differently, so its answer is compared in a second pass. */
    naming.detail = SF_NAME_SHORT;
    struct sf_grade by_jstack = judge_trace(grader, snapshot, trace, lists, naming);
    by_jstack.judgement.physical_frames = grade->judgement.physical_frames;
    if (by_jstack.judgement.verdict == SF_VERDICT_WRONG ||
        by_jstack.judgement.verdict < grade->judgement.verdict)
        *grade = by_jstack;
    return true;
}

const struct sf_answer *sf_graded_answer(const struct sf_snapshot *snapshot, enum sf_graded walker)
{
    uint32_t wanted = SF_ANSWER_GRADED | (walker == SF_GRADED_GUEST ? SF_ANSWER_GUEST : 0);
    for (size_t i = 0; i < snapshot->answer_count; i++)
        if ((snapshot->answers[i].flags & (SF_ANSWER_GRADED | SF_ANSWER_GUEST)) == wanted)
            return &snapshot->answers[i];
    return NULL;
}

/* Evidence may leave no truth to align the answer with, and then only its note tells the kind. */
static enum sf_wrong_kind kind_of_refutation(const char *note)
{
    static const struct {
        const char *words;
        enum sf_wrong_kind kind;
    } kinds[] = {{"bci is stale", SF_WRONG_POSITION},
                 {"method that is being entered", SF_WRONG_POSITION},
                 {"being frozen or thawed", SF_WRONG_MISSING_FRAME}};
    for (size_t i = 0; i < SF_COUNT_OF(kinds); i++)
        if (strstr(note, kinds[i].words))
            return kinds[i].kind;
    return SF_WRONG_FALSE_FRAME;
}

bool sf_grade_answer(struct sf_grader *grader, const struct sf_snapshot *snapshot,
                     const struct sf_answer *answer, struct sf_grade *grade)
{
    if (!prepare(grader, snapshot, 0))
        return false;
    struct sf_account walk = account_of_answer(grader, answer, SF_NAME_FULL);
    *grade = judge(grader, snapshot, &walk, SF_NAME_FULL);
    if (answer->flags & SF_ANSWER_REFUTED) {
        struct sf_judgement *judgement = &grade->judgement;
        judgement->cause = answer->note ? answer->note : "refuted";
        if (judgement->verdict != SF_VERDICT_WRONG)
            judgement->kind = kind_of_refutation(judgement->cause);
        judgement->verdict = SF_VERDICT_WRONG;
    }
    return true;
}

const char *sf_source_name(enum sf_source source)
{
    static const char *const names[] = {[SF_SOURCE_STEPPING] = "stepping",
                                        [SF_SOURCE_JVMTI] = "JVMTI",
                                        [SF_SOURCE_JSTACK] = "jstack",
                                        [SF_SOURCE_CODE_EVENTS] = "JVMTI's code events",
                                        [SF_SOURCE_AGCT] = "AGCT",
                                        [SF_SOURCE_LIBUNWIND] = "libunwind",
                                        [SF_SOURCE_LISTINGS] = "the JVM's listings"};
    return (size_t)source < SF_COUNT_OF(names) && names[source] ? names[source] : "unknown source";
}
