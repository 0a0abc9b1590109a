/* Grades a third party's walker (--walker) on a pack. */
#include "replay/check/pack_check.h"
#include "replay/check/score_report.h"
#include "replay/check/side_by_side.h"
#include "replay/read/base/clean_text.h"
#include "replay/show/message.h"
#include "walker/api/base.h"

#define FAILURES_SHOWN 3

struct guest_job {
    struct sf_check *check;
    const char *path;
    struct sf_pack *pack;
    struct sf_walker *walker;
    struct sf_guest_run *run;
    struct sf_json *failures;
    size_t failure_count, loss_count;
};

/* One snapshot's. The scorer has its trace. */
struct guest_walk {
    size_t index;
    const struct sf_snapshot *snapshot;
    struct sf_guest_outcome outcome;
    struct sf_grades grades; /* the guest's is that of the walk which the pack has recorded */
    struct sf_grade grade;
};

static bool walk_and_grade(const struct guest_job *job, struct guest_walk *walk,
                           struct sf_error *error)
{
    struct sf_scorer *scorer = &job->check->scorer;
    if (!sf_scorer_grade(scorer, job->walker, walk->snapshot, &walk->grades))
        return sf_fail_no_memory(error);
    if (!sf_guest_walk(job->run, walk->snapshot, walk->index, &scorer->trace, &walk->outcome,
                       error))
        return false;
    if (!walk->outcome.cause)
        return sf_scorer_grade_trace(scorer, job->walker, walk->snapshot,
                                     sf_lists_of_trace(&scorer->trace), &walk->grade) ||
               sf_fail_no_memory(error);
    walk->grade.judgement = (struct sf_judgement){
        .verdict = walk->outcome.has_declined ? SF_VERDICT_INCOMPLETE : SF_VERDICT_WRONG,
        .cause = walk->outcome.cause};
    return true;
}

static void print_judgement(const char *prefix, const struct sf_judgement *judgement)
{
    printf("%s%s%s", prefix, sf_verdict_name(judgement->verdict), *judgement->cause ? ": " : "");
    sf_print_cause(judgement);
}

static void print_verdict(const struct guest_job *job, const struct guest_walk *walk)
{
    sf_text_print(stdout, job->path);
    printf(", snapshot %zu: ", walk->index);
    print_judgement("guest is ", &walk->grade.judgement);
    sf_gate_print_regression(&job->check->guest_gate, walk->index);
    if (!walk->outcome.cause && walk->outcome.remark[0])
        printf("; it %s", walk->outcome.remark);
    if (walk->grades.is_graded[SF_GRADED_GUEST])
        print_judgement("; live it was ", &walk->grades.of[SF_GRADED_GUEST].judgement);
    putchar('\n');
}

static void report_walk(struct guest_job *job, const struct guest_walk *walk)
{
    const struct sf_check *check = job->check;
    const struct sf_guest_outcome *outcome = &walk->outcome;
    bool fails = sf_gate_fails(&job->check->guest_gate, walk->index, &walk->grade.judgement);
    if (fails && !job->failure_count++)
        sf_add_failure(job->failures, job->path, walk->index, sf_graded_name(SF_GRADED_GUEST),
                       walk->grades.code, &walk->grade.judgement);
    if (outcome->cause && outcome->remark[0] && (job->loss_count++ < FAILURES_SHOWN || check->list))
        sf_print_message("%s, snapshot %zu: the guest walker %s", job->path, walk->index,
                         outcome->remark);
    bool is_chosen = walk->index == check->snapshot;
    bool is_shown = is_chosen || (fails && job->failure_count <= FAILURES_SHOWN);
    if (!check->quiet && (is_shown || check->list))
        print_verdict(job, walk);
    if (!check->quiet && is_shown && !outcome->cause)
        sf_print_side_by_side(
            &(struct sf_shown_walk){"guest", job->walker, &check->scorer.trace, NULL, is_chosen},
            walk->snapshot, &walk->grade);
}

static bool check_snapshot(struct guest_job *job, size_t index, struct sf_error *error)
{
    struct guest_walk walk = {.index = index, .snapshot = sf_pack_switch(job->pack, index)};
    if (!walk_and_grade(job, &walk, error))
        return false;
    sf_scorecard_add(job->check->scorer.scorecard, SF_GRADED_GUEST, &walk.grade.judgement,
                     walk.grades.code, walk.snapshot->thread.registers.pc);
    report_walk(job, &walk);
    return true;
}

bool sf_check_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                    struct sf_walker *walker, struct sf_json *failures, struct sf_error *error)
{
    bool checks_all = check->snapshot == SF_ALL_SNAPSHOTS;
    if (!sf_guest_can_walk(check->guest, pack)) {
        check->scorer.scorecard->guest_skipped.packs++;
        check->scorer.scorecard->guest_skipped.snapshots += checks_all ? sf_pack_count(pack) : 1;
        return true;
    }
    struct sf_error cause;
    struct guest_job job = {.check = check,
                            .path = path,
                            .pack = pack,
                            .walker = walker,
                            .run = sf_guest_run_create(check->guest, pack, walker, &cause),
                            .failures = failures};
    bool ran = job.run;
    for (size_t i = 0; ran && i < sf_pack_count(pack); i++)
        if (checks_all || i == check->snapshot)
            ran = check_snapshot(&job, i, &cause);
    sf_guest_run_destroy(job.run);
    return ran || sf_fail(error, "%s: %s", path, cause.message);
}
