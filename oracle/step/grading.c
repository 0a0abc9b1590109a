#include "oracle/step/grading.h"

#include "oracle/judge/listing.h"
#include "oracle/jvm/own_readings.h"
#include "oracle/link/recorder_link.h"
#include "oracle/step/blame.h"
#include "oracle/step/processor.h"
#include "oracle/step/snapshot_picker.h"
#include "oracle/step/thread.h"
#include "oracle/step/triggers.h"
#include "walker/api/base.h"

#include <pthread.h>

/* The reference caches nothing: on a whole stack it costs as much as ten steps. Only the top of the
 * stack changes from one step to the next, so that much is also compared at each new pc. */
#define STEPS_PER_COMPARISON 127 /* a prime, so as not to keep time with a loop */

/* A stepped thread never holds it outside its signal handler. It guards the walkers, the snapshot
 * picker and the variables below. */
static pthread_mutex_t grading_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sf_step_claims scratch;
static uint8_t seen_pcs[1U << 23]; /* a bit for each hash of a pc */
static _Atomic uint64_t steps;

bool sf_grading_init(struct sf_error *error)
{
    sf_own_readings_start();
    return sf_walkers_init(error) && sf_picker_init(error);
}

uint64_t sf_graded_steps(void)
{
    return steps;
}

void sf_grading_arm_triggers(void)
{
    pthread_mutex_lock(&grading_lock);
    sf_triggers_arm();
    pthread_mutex_unlock(&grading_lock);
}

static bool mark_seen(uint64_t pc)
{
    uint64_t hash = sf_hash_word(pc);
    uint8_t *byte = &seen_pcs[hash / 8 % sizeof seen_pcs];
    uint8_t bit = (uint8_t)(1U << hash % 8);
    bool is_new = !(*byte & bit);
    *byte |= bit;
    return is_new;
}

/* Native functions are too many to list. */
static bool count_coverage(const struct sf_code_position *position, struct sf_step *step)
{
    bool is_new = mark_seen(position->pc);
    struct sf_code_name name = {.text = "native"};
    if (position->kind != SF_IN_NATIVE_CODE)
        name = sf_name_code(position->pc);
    step->routine = sf_coverage_add(&sf_link_shared()->coverage, name.text, is_new);
    return is_new;
}

static void ask(const ucontext_t *context, bool is_new_pc, struct sf_step_walks *walks)
{
    sf_triggers_disarm();
    enum sf_compared_part part = is_new_pc ? SF_COMPARE_TOP : SF_COMPARE_NOTHING;
    if (steps % STEPS_PER_COMPARISON == 0)
        part = SF_COMPARE_STACK;
    sf_walkers_ask(context, sf_link_options()->recording ? SF_COMPARE_NOTHING : part, walks);
    steps++;
}

/* Returns Surefoot's verdict. Its failures are filed under the routine to blame; the others name
 * no pcs, so theirs are filed under the kind of code on top. */
static struct sf_judgement score(uint64_t pc, const struct sf_account *truth,
                                 const struct sf_step_walks *walks)
{
    struct sf_judgement judgement = {0};
    for (enum sf_graded walker = (enum sf_graded)walks->count; walker-- > 0;) {
        const struct sf_account *walk = &walks->accounts[walker];
        judgement = sf_judge_with_own_readings(walk, truth);
        if (walker == SF_GRADED_SUREFOOT)
            sf_judge_description(&judgement, walks->misdescription, walks->misdescribed);
        const char *code = judgement.verdict == SF_VERDICT_EXACT ? "" : sf_kind_of_code(pc);
        struct sf_code_name name;
        if (walker == SF_GRADED_SUREFOOT && judgement.verdict >= SF_VERDICT_INCOMPLETE) {
            name = sf_name_code(sf_blame(walk, &judgement, pc));
            code = name.text;
        }
        sf_scorecard_add(&sf_link_shared()->scorecard, walker, &judgement, code, pc);
    }
    return judgement;
}

static struct sf_judgement score_step(const struct sf_step *step)
{
    struct sf_judgement judgement = score(step->pc, &step->truth, &step->walks);
    if (judgement.verdict == SF_VERDICT_UNJUDGED)
        return judgement;
    if (step->routine)
        step->routine->judged++;
    for (size_t i = 0; i < SF_SITUATION_COUNT; i++)
        sf_link_shared()->coverage.judged_in[i] += step->is_in[i];
    return judgement;
}

static void score_without_truth(uint64_t pc, const struct sf_step_walks *walks, const char *cause)
{
    score(pc, &(struct sf_account){.source = SF_SOURCE_STEPPING, .cause = cause}, walks);
}

struct sf_step_outcome sf_grade_step(const ucontext_t *context, const struct sf_cpu_state *now,
                                     const struct sf_shadow *shadow, struct sf_backlog *backlog)
{
    pthread_mutex_lock(&grading_lock);
    struct sf_step step = {.pc = now->position.pc,
                           .revealed = shadow->revealed.count,
                           .is_in[SF_ON_PRIMORDIAL_THREAD] = sf_stepped_thread()->is_primordial,
                           .is_in[SF_AFTER_POP_FRAME] = shadow->has_popped_frame};
    struct sf_step_outcome outcome = {.is_new_pc = count_coverage(&now->position, &step)};
    ask(context, outcome.is_new_pc, &step.walks);
    if (!sf_shadow_account(shadow, now, scratch.of[0], SF_MAX_CLAIMS, &step.truth))
        outcome.lost = "stack too deep";
    else if (shadow->has_unknown && !sf_backlog_add(backlog, &step))
        outcome.lost = "JVMTI did not list the stack in time";

    if (outcome.lost) {
        score_without_truth(now->position.pc, &step.walks, outcome.lost);
    } else {
        struct sf_judgement judgement =
            shadow->has_unknown ? sf_judge(&step.walks.accounts[SF_GRADED_SUREFOOT], &step.truth, 1)
                                : score_step(&step);
        sf_picker_offer(context, &step.truth, &step.walks, &judgement);
    }
    pthread_mutex_unlock(&grading_lock);
    return outcome;
}

void sf_grade_lost_step(const ucontext_t *context, const char *cause)
{
    pthread_mutex_lock(&grading_lock);
    struct sf_step_walks walks;
    ask(context, false, &walks);
    score_without_truth(sf_context_pc(context), &walks, cause);
    pthread_mutex_unlock(&grading_lock);
}

void sf_grade_backlog(struct sf_backlog *backlog, const struct sf_claim_list *unknown,
                      const char *cause)
{
    if (!backlog->step_count)
        return;
    pthread_mutex_lock(&grading_lock);
    for (size_t i = 0; i < backlog->step_count; i++) {
        struct sf_step step = sf_backlog_step(backlog, i, unknown, &scratch);
        if (!unknown)
            step.truth.cause = cause;
        struct sf_judgement judgement = score_step(&step);
        sf_picker_note_late_failure(step.pc, &step.walks.accounts[SF_GRADED_SUREFOOT], &judgement);
    }
    pthread_mutex_unlock(&grading_lock);
    sf_backlog_clear(backlog);
}
