#include "replay/check/scorer.h"

#include "oracle/judge/names.h"
#include "replay/check/snapshot_readings.h"
#include "replay/read/stack/frame_text.h"
#include "walker/api/inspection.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_FRAMES 65536

bool sf_scorer_init(struct sf_scorer *scorer, struct sf_scorecard *scorecard)
{
    *scorer = (struct sf_scorer){
        .scorecard = scorecard,
        .trace = {.frames = calloc(MAX_FRAMES, sizeof(struct sf_frame)), .capacity = MAX_FRAMES}};
    return scorer->trace.frames;
}

void sf_scorer_deinit(struct sf_scorer *scorer)
{
    free(scorer->trace.frames);
    sf_grader_deinit(&scorer->grader);
}

bool sf_scorer_start_comparing(struct sf_scorer *scorer, struct sf_walker *walker,
                               struct sf_error *error)
{
    scorer->fast_path = sf_fast_path_create(walker, NULL, MAX_FRAMES, error);
    if (scorer->fast_path)
        sf_fast_path_expect_use(scorer->fast_path);
    return scorer->fast_path;
}

void sf_scorer_stop_comparing(struct sf_scorer *scorer)
{
    sf_fast_path_destroy(scorer->fast_path);
    scorer->fast_path = NULL;
}

static void name_frame(void *walker, const struct sf_frame *frame, bool wants_line,
                       struct sf_description *names)
{
    sf_describe_in_detail(walker, frame, wants_line ? SF_DETAIL_ALL : SF_DETAIL_NO_SOURCE, names);
}

static void name_code(struct sf_walker *walker, const struct sf_trace *trace, char *out)
{
    const struct sf_frame *top = trace->frames;
    while (top + 1 < trace->frames + trace->count && top->kind == SF_FRAME_INLINED)
        top++;
    if (!trace->count) {
        snprintf(out, SF_CODE_NAME_SIZE, "unknown");
    } else if (top->kind == SF_FRAME_STUB) {
        struct sf_description names;
        sf_describe(walker, top, &names);
        snprintf(out, SF_CODE_NAME_SIZE, "stub %s", names.name);
    } else {
        bool in_body = top->place == SF_PLACE_BODY;
        snprintf(out, SF_CODE_NAME_SIZE, "%s%s%s", sf_frame_label(top), in_body ? "" : " ",
                 in_body ? "" : sf_place_name(top->place));
    }
}

bool sf_scorer_grade_trace(struct sf_scorer *scorer, struct sf_walker *walker,
                           const struct sf_snapshot *snapshot, uint32_t lists,
                           struct sf_grade *grade)
{
    if (sf_walker_vm(walker)->is_zero)
        lists |= SF_JAVA_IS_APART;
    return sf_grade_trace(&scorer->grader, snapshot, &scorer->trace, lists, name_frame, walker,
                          grade);
}

static uint64_t key_by_name(void *walker, const struct sf_frame *frame)
{
    struct sf_description names;
    name_frame(walker, frame, false, &names);
    return sf_key_of_description(&names, SF_NAME_FULL);
}

static void supply_readings(struct sf_scorer *scorer, struct sf_walker *walker)
{
    struct sf_grader *grader = &scorer->grader;
    sf_snapshot_readings(walker, &scorer->trace, grader->full_key ? grader->full_key : key_by_name,
                         grader->full_key ? grader->full_key_context : walker, &scorer->readings);
    grader->readings = scorer->readings.items;
    grader->reading_count = scorer->readings.count;
}

bool sf_scorer_grade(struct sf_scorer *scorer, struct sf_walker *walker,
                     const struct sf_snapshot *snapshot, struct sf_grades *grades)
{
    *grades = (struct sf_grades){.is_graded[SF_GRADED_SUREFOOT] = true};
    if (scorer->fast_path)
        grades->comparison =
            sf_fast_path_walk(scorer->fast_path, &snapshot->thread, &scorer->trace);
    else
        sf_walk(walker, &snapshot->thread, &scorer->trace);
    name_code(walker, &scorer->trace, grades->code);
    scorer->grader.reading_count = 0;
    struct sf_grade *grade = &grades->of[SF_GRADED_SUREFOOT];
    if (!sf_scorer_grade_trace(scorer, walker, snapshot, SF_CLAIM_BOTH, grade) ||
        !sf_find_misdescribed(snapshot, walker, &scorer->trace, &grade->misdescribed))
        return false;
    if (grade->judgement.verdict != SF_VERDICT_WRONG && !sf_has_stored_readings(snapshot))
        supply_readings(scorer, walker);
    sf_judge_description(&grade->judgement, grade->misdescribed.cause, grade->misdescribed.frame);
    for (enum sf_graded other = SF_GRADED_AGCT; other < SF_GRADED_COUNT; other++) {
        const struct sf_answer *answer = sf_graded_answer(snapshot, other);
        grades->is_graded[other] = answer;
        if (answer && !sf_grade_answer(&scorer->grader, snapshot, answer, &grades->of[other]))
            return false;
    }
    return true;
}

void sf_scorer_count(struct sf_scorer *scorer, const struct sf_snapshot *snapshot,
                     struct sf_grades *grades)
{
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++)
        grades->is_new[walker] =
            grades->is_graded[walker] &&
            sf_scorecard_add(scorer->scorecard, walker, &grades->of[walker].judgement, grades->code,
                             snapshot->thread.registers.pc);
    grades->is_early_difference = sf_scorecard_add_comparison(scorer->scorecard, grades->comparison,
                                                              snapshot->thread.registers.pc);
}
