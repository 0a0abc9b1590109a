/* For a test build of the probe, whose linker puts this in front of the grading of a step. At each
 * step it compares the shadow stack with AGCT's answer, and with what the sampling oracle would
 * take as truth. The counts for each place where AGCT starts go to agct-trust.tsv at exit. */
#include "oracle/jvm/agct.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/threads.h"
#include "oracle/sample/agct_trust.h"
#include "oracle/sample/java_truth.h"
#include "oracle/step/blame.h"
#include "oracle/step/grading.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_PLACES 32
#define ALARMS_SHOWN 20

/* NOLINTNEXTLINE(readability-redundant-declaration) */
__typeof__(sf_grade_step) __real_sf_grade_step, __wrap_sf_grade_step;

enum column {
    AGCT_RIGHT,
    AGCT_WRONG_TOP_BCI,
    AGCT_SILENT,
    AGCT_CUT_SHORT,
    AGCT_FALSE,
    TAKEN,
    FALSE_ALARMS,
    COLUMNS,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tally {
    struct sf_agct_start start;
    uint64_t counts[COLUMNS];
} tallies[MAX_PLACES];

static struct tally *tally_of(struct sf_agct_start start)
{
    struct tally *tally = tallies;
    while (tally->start.place && tally->start.place != start.place)
        tally++;
    tally->start = start;
    return tally;
}

static bool has_frames(const struct sf_account *account)
{
    return account->count && !(account->claims[0].flags & SF_CLAIM_HOLE);
}

/* The shadow stack stands for a right walk. Either side may lack a method or a bci, which the judge
 * allows only of the truth. */
static bool is_false(const struct sf_account *shadow, const struct sf_account *answer)
{
    return sf_judge(shadow, answer, 1).verdict == SF_VERDICT_WRONG &&
           sf_judge(answer, shadow, 1).verdict == SF_VERDICT_WRONG;
}

/* AGCT goes from a return barrier straight to the continuation's entry. */
static size_t frames_before_gap(const struct sf_account *agct)
{
    size_t count = 0;
    for (; count < agct->count && count < SF_PROBE_MAX_FRAMES; count++) {
        const struct sf_probe_method *method =
            sf_methods_find((jmethodID)agct->claims[count].method);
        if (count && method && strstr(method->name, "/Continuation.enterSpecial("))
            break;
    }
    return count;
}

/* It takes claims away until what is left is true. */
static enum column grade_agct(const struct sf_account *shadow, struct sf_account agct,
                              struct sf_claim *claims)
{
    if (!has_frames(&agct))
        return AGCT_SILENT;
    if (!is_false(shadow, &agct))
        return AGCT_RIGHT;
    claims[0].bci = SF_NO_BCI;
    if (!is_false(shadow, &agct))
        return AGCT_WRONG_TOP_BCI;
    agct.count = frames_before_gap(&agct);
    claims[agct.count++] = SF_HOLE(SF_CLAIM_JAVA);
    return is_false(shadow, &agct) ? AGCT_FALSE : AGCT_CUT_SHORT;
}

static bool raises_alarm(const struct tally *tally, uint64_t pc, const struct sf_account *shadow,
                         const struct sf_account *truth)
{
    if (!is_false(shadow, truth))
        return false;
    struct sf_judgement judgement = sf_judge(shadow, truth, 1);
    char difference[768], line[1024];
    sf_describe_failure(shadow, &judgement, pc, difference, sizeof difference);
    snprintf(line, sizeof line, "false alarm where %s: %s\n", tally->start.place, difference);
    if (tally->counts[FALSE_ALARMS] < ALARMS_SHOWN)
        (void)!write(STDERR_FILENO, line, strlen(line));
    return true;
}

static void compare(const ucontext_t *context, const struct sf_account *shadow)
{
    static struct sf_agct_buffer buffer;
    static struct sf_java_truth truth;
    struct sf_registers registers;
    sf_registers_from_context(context, &registers);
    struct sf_account agct = sf_agct_ask(SF_GRADED_AGCT, sf_probe_thread()->env, context, &buffer);
    /* As in a pack, which has no name for an old version of a redefined method. */
    for (size_t i = 0; i < agct.count; i++)
        if (!sf_methods_find((jmethodID)buffer.claims[i].method))
            buffer.claims[i].method = 0;
    sf_java_truth(&registers, &agct, &truth);

    struct tally *tally = tally_of(sf_agct_start(&registers));
    tally->counts[TAKEN] += has_frames(&truth.from_agct);
    tally->counts[FALSE_ALARMS] += raises_alarm(tally, registers.pc, shadow, &truth.from_agct) ||
                                   raises_alarm(tally, registers.pc, shadow, &truth.inline_chain);
    tally->counts[grade_agct(shadow, agct, buffer.claims)]++;
}

struct sf_step_outcome __wrap_sf_grade_step(const ucontext_t *context,
                                            const struct sf_cpu_state *now,
                                            const struct sf_shadow *shadow,
                                            struct sf_backlog *backlog)
{
    static struct sf_claim claims[SF_MAX_CLAIMS];
    struct sf_step_outcome outcome = __real_sf_grade_step(context, now, shadow, backlog);
    struct sf_account account;
    pthread_mutex_lock(&lock);
    sf_agct_trust_init();
    if (!outcome.lost && sf_shadow_account(shadow, now, claims, SF_MAX_CLAIMS, &account))
        compare(context, &account);
    pthread_mutex_unlock(&lock);
    return outcome;
}

__attribute__((destructor)) static void write_tallies(void)
{
    static const char *const trusts[] = {[SF_TRUST_NOTHING] = "nothing",
                                         [SF_TRUST_ALL_BUT_TOP_BCI] = "all but the top bci",
                                         [SF_TRUST_ALL] = "all"};
    FILE *file = fopen("agct-trust.tsv", "ae");
    for (const struct tally *tally = tallies; file && tally->start.place; tally++) {
        fprintf(file, "%s\t%s", tally->start.place, trusts[tally->start.trust]);
        for (size_t i = 0; i < COLUMNS; i++)
            fprintf(file, "\t%" PRIu64, tally->counts[i]);
        fputc('\n', file);
    }
    if (file)
        fclose(file);
}
