#include "commands/command.h"
#include "core/support/error.h"
#include "core/walk/modules.h"
#include "judging/pack_check.h"
#include "judging/score_report.h"
#include "judging/side_by_side.h"
#include "output/text.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_PER_WALK 10
#define FAILURES_SHOWN 5

static uint64_t find_variable(const struct sf_guest_target *target, const char *name)
{
    const struct sf_module *jvm = sf_module_of_jvm(target->reserved);
    return jvm ? sf_module_variable(jvm, name) : 0;
}

static uint32_t frames_listed(const struct sf_trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].kind == SF_FRAME_STUB || trace->frames[i].kind == SF_FRAME_NATIVE)
            return SF_CLAIM_BOTH;
    return SF_CLAIM_JAVA;
}

static void ask_guest(struct sf_check *check, struct sf_guest_target *target,
                      const struct sf_snapshot *snapshot)
{
    struct sf_trace *ours = &check->tally.trace;
    memset(ours->frames, 0, ours->count * sizeof *ours->frames);
    struct sf_trace theirs = {.frames = ours->frames, .capacity = ours->capacity};
    alarm(SECONDS_PER_WALK);
    check->guest(target, &snapshot->thread, &theirs);
    alarm(0);
    ours->count = theirs.count < ours->capacity ? theirs.count : ours->capacity;
    ours->end = theirs.end;
}

static size_t first_snapshot(const struct sf_check *check)
{
    return check->snapshot == SF_ALL_SNAPSHOTS ? 0 : check->snapshot;
}

static bool grade_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                        struct sf_walker *walker)
{
    const struct sf_target *ours = sf_pack_target(pack);
    struct sf_guest_target target = {ours->arch, ours->memory, find_variable, ours->modules, NULL};
    struct sf_tally *tally = &check->tally;
    for (size_t i = first_snapshot(check); i < sf_pack_count(pack) && i <= check->snapshot; i++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, i);
        struct sf_grades grades;
        struct sf_grade *grade = &grades.of[SF_GRADED_GUEST];
        if (!sf_tally_grade(tally, walker, snapshot, &grades))
            return false;
        ask_guest(check, &target, snapshot);
        if (!sf_tally_grade_trace(tally, walker, snapshot, frames_listed(&tally->trace), grade))
            return false;
        sf_scorecard_add(tally->scorecard, SF_GRADED_GUEST, &grade->judgement, grades.code,
                         snapshot->thread.registers.pc);
        if (check->json || grade->judgement.verdict != SF_VERDICT_WRONG ||
            tally->scorecard->verdicts[SF_GRADED_GUEST][SF_VERDICT_WRONG] > FAILURES_SHOWN)
            continue;
        sf_text_print(stdout, path);
        printf(", snapshot %zu: guest is wrong: %s\n", i, grade->judgement.cause);
        sf_print_side_by_side(&(struct sf_shown_walk){"guest", walker, &tally->trace, NULL, false},
                              snapshot, grade);
        fflush(stdout);
    }
    return true;
}

bool sf_check_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                    struct sf_walker *walker, struct sf_error *error)
{
    struct sf_scorecard *scorecard = check->tally.scorecard;
    uint64_t graded_before = sf_score_total(scorecard, SF_GRADED_GUEST);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        if (check->json)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        _exit(grade_guest(check, path, pack, walker) ? 0 : 1);
    }
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return sf_fail(error, "cannot run the guest walker: %s", strerror(errno));

    size_t next =
        first_snapshot(check) + sf_score_total(scorecard, SF_GRADED_GUEST) - graded_before;
    if (next >= sf_pack_count(pack) || next > check->snapshot)
        return true;
    bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    struct sf_judgement judgement = {.verdict = SF_VERDICT_WRONG,
                                     .cause = hung ? "hung" : "crashed"};
    sf_scorecard_add(scorecard, SF_GRADED_GUEST, &judgement, "any",
                     sf_pack_switch(pack, next)->thread.registers.pc);
    sf_message(
        "%s, snapshot %zu: the guest walker %s, so it was not graded on the rest of the pack", path,
        next, judgement.cause);
    return true;
}
