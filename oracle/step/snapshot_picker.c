#include "oracle/step/snapshot_picker.h"

#include "oracle/judge/answers.h"
#include "oracle/judge/hash.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/own_readings.h"
#include "oracle/link/recorder_link.h"
#include "oracle/step/blame.h"
#include "oracle/step/processor.h"
#include "walker/api/base.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_TALLIES (1U << 20)
#define FAILURES_OF_A_KIND 4
#define LABEL_SIZE 768

static struct sf_map tallies;

static struct late_failure {
    uint64_t pc;
    char label[LABEL_SIZE];
} late_failures[32];

bool sf_picker_init(struct sf_error *error)
{
    return !sf_link_options()->keep || sf_map_reserve(&tallies, MAX_TALLIES) ||
           sf_fail_no_memory(error);
}

/* How often `key` has been tallied, this time included; UINT64_MAX if there is no room for it. */
static uint64_t tally(uint64_t key)
{
    uint64_t *count = sf_map_find(&tallies, key);
    if (count)
        return ++*count;
    return tallies.count < MAX_TALLIES && sf_map_put(&tallies, key, 1) ? 1 : UINT64_MAX;
}

static uint64_t hash_with_text(uint64_t seed, const char *text)
{
    return sf_hash_text(seed, text, strlen(text));
}

static void submit(const ucontext_t *context, const struct sf_account *truth,
                   const struct sf_step_walks *walks, const char *label)
{
    static struct sf_readings readings;
    struct sf_probe_answer answers[SF_GRADED_COUNT + SF_MAX_READINGS] = {{.account = *truth}};
    for (size_t other = SF_GRADED_AGCT; other < walks->count; other++) {
        answers[other] = (struct sf_probe_answer){
            walks->accounts[other], walks->statuses[other],
            SF_ANSWER_GRADED | (other == SF_GRADED_GUEST ? SF_ANSWER_GUEST : 0)};
    }
    sf_own_readings(truth, &readings);
    for (size_t i = 0; i < readings.count; i++)
        answers[walks->count + i] =
            (struct sf_probe_answer){readings.items[i], (int32_t)readings.items[i].replaces, 0};
    sf_probe_submit(context, answers, walks->count + readings.count, label);
}

/* Failures are distinct if their cause or the instruction to blame differs. A fault in the walker
 * may show at thousands of instructions, so only the first few of each kind count. Those with the
 * whole truth make better snapshots, and are counted apart. */
static bool is_new_failure(uint64_t pc, bool has_whole_truth, const struct sf_account *walk,
                           const struct sf_judgement *judgement)
{
    if (judgement->verdict < SF_VERDICT_INCOMPLETE)
        return false;
    uint64_t blamed = sf_blame(walk, judgement, pc);
    uint64_t kind = hash_with_text(hash_with_text(has_whole_truth, judgement->cause),
                                   sf_name_code(blamed).text);
    const uint64_t *kept = sf_map_find(&tallies, kind);
    return (!kept || *kept < FAILURES_OF_A_KIND) && tally(kind ^ sf_hash_word(blamed)) == 1 &&
           tally(kind) <= FAILURES_OF_A_KIND;
}

void sf_picker_note_late_failure(uint64_t pc, const struct sf_account *walk,
                                 const struct sf_judgement *judgement)
{
    const struct sf_probe_options *options = sf_link_options();
    struct late_failure *late = &late_failures[sf_hash_word(pc) % SF_COUNT_OF(late_failures)];
    if (options->keep && !options->recording && !late->pc &&
        is_new_failure(pc, false, walk, judgement)) {
        late->pc = pc;
        int length = snprintf(late->label, sizeof late->label, "at an earlier visit, ");
        sf_describe_failure(walk, judgement, pc, late->label + length,
                            sizeof late->label - (size_t)length);
        /* There may be no later visit, and then this is all that shows of it. */
        if (judgement->verdict == SF_VERDICT_WRONG)
            dprintf(STDERR_FILENO, "surefoot: judged too late for a snapshot: %s\n",
                    late->label + length);
    }
}

/* A guest names no pcs, so its failures are told apart by their kind and cause, and the kind of
 * code on top. */
static bool is_new_guest_failure(uint64_t pc, const struct sf_account *truth,
                                 const struct sf_step_walks *walks)
{
    if (walks->count <= SF_GRADED_GUEST)
        return false;
    struct sf_judgement judgement =
        sf_judge_with_own_readings(&walks->accounts[SF_GRADED_GUEST], truth);
    if (judgement.verdict < SF_VERDICT_INCOMPLETE)
        return false;
    uint64_t kind = hash_with_text(!truth->cause, sf_rank_name(sf_rank_of(&judgement)));
    return tally(hash_with_text(hash_with_text(kind, judgement.cause), sf_kind_of_code(pc))) == 1;
}

static void keep_failure(const ucontext_t *context, const struct sf_account *truth,
                         const struct sf_step_walks *walks, const struct sf_judgement *judgement)
{
    const struct sf_account *walk = &walks->accounts[SF_GRADED_SUREFOOT];
    uint64_t pc = sf_context_pc(context);
    struct late_failure *late = &late_failures[sf_hash_word(pc) % SF_COUNT_OF(late_failures)];
    if (late->pc == pc) {
        late->pc = 0;
        submit(context, truth, walks, late->label);
    } else if (is_new_failure(pc, !truth->cause, walk, judgement)) {
        char label[LABEL_SIZE];
        sf_describe_failure(walk, judgement, pc, label, sizeof label);
        submit(context, truth, walks, label);
    } else if (is_new_guest_failure(pc, truth, walks)) {
        submit(context, truth, walks, "the guest is wrong or incomplete");
    } else if (walks->early_difference) {
        submit(context, truth, walks, walks->early_difference);
    }
}

/* The innermost pc in generated code, or 0. */
static uint64_t generated_pc(const struct sf_account *truth)
{
    for (size_t i = 0; i < truth->count && !(truth->claims[i].flags & SF_CLAIM_HOLE); i++) {
        uint64_t pc = truth->claims[i].pc;
        if (pc && strcmp(sf_kind_of_code(pc), "native") != 0)
            return pc;
    }
    return 0;
}

/* `count` is the number of pcs that have been seen in this part of a routine. */
static bool is_worth_keeping(uint64_t part, uint64_t count, bool is_stub)
{
    bool is_power_of_four = !(count & (count - 1)) && count & UINT64_C(0x5555);
    return count == 1 + part % 3 || (count >= 16 && is_power_of_four) ||
           (is_stub && count < 128 && count % 8 == 0);
}

/* Keeps a few pcs of each part of each routine. All the native code that a routine calls counts as
 * one part of it. */
static void keep_variety(const ucontext_t *context, const struct sf_account *truth,
                         const struct sf_step_walks *walks)
{
    struct sf_cpu_state now = sf_cpu_state_of(context);
    struct sf_code_position position = sf_code_position_at(generated_pc(truth));
    /* A pack names methods, and JVMTI cannot name a linker. */
    if (position.kind == SF_IN_NATIVE_CODE ||
        (position.method && !sf_methods_find(position.method)))
        return;
    bool is_top = position.pc == now.position.pc;
    const char *place = is_top ? sf_place_name(walks->place) : "callee";
    if (is_top && position.role == SF_ROLE_HANDLER)
        place = "handler";
    /* A compiled method's sp is aligned, except while it has something pushed. */
    uint64_t part = hash_with_text(
        position.routine + (position.kind == SF_IN_NMETHOD ? now.sp % 16 : 0), place);
    bool is_stub = is_top && position.kind != SF_IN_NMETHOD && position.role != SF_ROLE_BYTECODE;
    if (tally(part ^ sf_hash_word(now.position.pc)) != 1)
        return;
    uint64_t count = tally(part);
    if (!is_worth_keeping(position.role == SF_ROLE_HANDLER ? 0 : part, count, is_stub))
        return;
    char label[LABEL_SIZE];
    struct sf_code_name name = sf_name_code(position.pc);
    snprintf(label, sizeof label, "%s+0x%" PRIx64 ", %s", name.text, name.offset, place);
    submit(context, truth, walks, label);
}

void sf_picker_offer(const ucontext_t *context, const struct sf_account *truth,
                     const struct sf_step_walks *walks, const struct sf_judgement *judgement)
{
    const struct sf_probe_options *options = sf_link_options();
    if (!options->keep)
        return;
    if (!options->recording)
        keep_failure(context, truth, walks, judgement);
    else if (!truth->cause)
        keep_variety(context, truth, walks);
}
