/* Grades a third party's walker (--walker) on a pack. It runs in a child process, since it may
 * crash or hang. */
#include "oracle/session/subprocess.h"
#include "replay/check/pack_check.h"
#include "replay/check/score_report.h"
#include "replay/check/side_by_side.h"
#include "replay/read/base/clean_text.h"
#include "replay/show/message.h"
#include "walker/api/base.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_PER_WALK 10
#define FAILURES_SHOWN 3

/* In shared memory, so that the parent knows where the child was if it dies. */
struct progress {
    size_t next; /* the snapshot that is being graded */
    size_t failure_count;
    size_t first_failure;
    char code[SF_CODE_NAME_SIZE];
    char cause[64];
};

static uint64_t find_variable(const struct sf_guest_target *target, const char *name)
{
    const struct sf_module *jvm = sf_module_of_jvm(target->reserved);
    return jvm ? sf_module_variable(jvm, name) : 0;
}

static uint32_t kinds_of_frame_listed(const struct sf_trace *trace)
{
    for (size_t i = 0; i < trace->count; i++)
        if (trace->frames[i].kind == SF_FRAME_STUB || trace->frames[i].kind == SF_FRAME_NATIVE)
            return SF_CLAIM_BOTH;
    return SF_CLAIM_JAVA;
}

static void walk_with_guest(struct sf_check *check, struct sf_guest_target *target,
                            const struct sf_snapshot *snapshot)
{
    struct sf_trace *ours = &check->scorer.trace;
    memset(ours->frames, 0, ours->count * sizeof *ours->frames);
    struct sf_trace theirs = {.frames = ours->frames, .capacity = ours->capacity};
    alarm(SECONDS_PER_WALK);
    check->guest(target, &snapshot->thread, &theirs);
    alarm(0);
    ours->count = theirs.count < ours->capacity ? theirs.count : ours->capacity;
    ours->end = theirs.end;
}

static void note_failure(struct progress *progress, const char *code, const char *cause)
{
    if (progress->failure_count++)
        return;
    progress->first_failure = progress->next;
    snprintf(progress->code, sizeof progress->code, "%s", code);
    snprintf(progress->cause, sizeof progress->cause, "%s", cause);
}

static bool has_more(const struct sf_check *check, const struct sf_pack *pack,
                     const struct progress *progress)
{
    return progress->next < sf_pack_count(pack) && progress->next <= check->snapshot;
}

struct guest_job {
    struct sf_check *check;
    const char *path;
    struct sf_pack *pack;
    struct sf_walker *walker;
    struct progress *progress;
};

/* Runs in the child process. False if memory ran out. */
static bool grade_guest(void *context)
{
    const struct guest_job *job = context;
    struct sf_check *check = job->check;
    struct sf_pack *pack = job->pack;
    struct sf_walker *walker = job->walker;
    struct progress *progress = job->progress;
    const struct sf_target *ours = sf_pack_target(pack);
    struct sf_guest_target target = {ours->arch, ours->memory, find_variable, ours->modules, NULL};
    struct sf_scorer *scorer = &check->scorer;
    for (; has_more(check, pack, progress); progress->next++) {
        const struct sf_snapshot *snapshot = sf_pack_switch(pack, progress->next);
        struct sf_grades grades;
        struct sf_grade *grade = &grades.of[SF_GRADED_GUEST];
        if (!sf_scorer_grade(scorer, walker, snapshot, &grades))
            return false;
        walk_with_guest(check, &target, snapshot);
        if (!sf_scorer_grade_trace(scorer, walker, snapshot, kinds_of_frame_listed(&scorer->trace),
                                   grade))
            return false;
        sf_scorecard_add(scorer->scorecard, SF_GRADED_GUEST, &grade->judgement, grades.code,
                         snapshot->thread.registers.pc);
        if (grade->judgement.verdict != SF_VERDICT_WRONG)
            continue;
        note_failure(progress, grades.code, grade->judgement.cause);
        if (check->quiet || progress->failure_count > FAILURES_SHOWN)
            continue;
        sf_text_print(stdout, job->path);
        printf(", snapshot %zu: guest is wrong: %s\n", progress->next, grade->judgement.cause);
        sf_print_side_by_side(&(struct sf_shown_walk){"guest", walker, &scorer->trace, NULL, false},
                              snapshot, grade);
        fflush(stdout);
    }
    return true;
}

static void note_crash(struct sf_check *check, const char *path, struct sf_pack *pack, int status,
                       struct progress *progress)
{
    const char *cause = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "hung" : "crashed";
    sf_scorecard_add(check->scorer.scorecard, SF_GRADED_GUEST,
                     &(struct sf_judgement){.verdict = SF_VERDICT_WRONG, .cause = cause}, "any",
                     sf_pack_switch(pack, progress->next)->thread.registers.pc);
    note_failure(progress, "any", cause);
    sf_print_message("%s, snapshot %zu: the guest walker %s, so the rest of the pack is not graded",
                     path, progress->next, cause);
}

bool sf_check_guest(struct sf_check *check, const char *path, struct sf_pack *pack,
                    struct sf_walker *walker, struct sf_json *failures, struct sf_error *error)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        return sf_fail_no_memory(error);
    progress->next = check->snapshot == SF_ALL_SNAPSHOTS ? 0 : check->snapshot;
    struct guest_job job = {check, path, pack, walker, progress};
    int status = sf_subprocess_wait(
        sf_subprocess_call(grade_guest, &job, check->quiet ? STDERR_FILENO : SF_INHERIT));
    bool ran = status != -1 || sf_fail(error, "cannot run the guest walker: %s", strerror(errno));
    if (ran && has_more(check, pack, progress))
        note_crash(check, path, pack, status, progress);
    if (progress->failure_count)
        sf_add_failure(
            failures, path, progress->first_failure, sf_graded_name(SF_GRADED_GUEST),
            progress->code,
            &(struct sf_judgement){.verdict = SF_VERDICT_WRONG, .cause = progress->cause});
    munmap(progress, sizeof *progress);
    return ran;
}
