#include "replay/check/live_run.h"

#include "corpus/capture/capture.h"
#include "replay/check/score_report.h"
#include "replay/check/scorer.h"
#include "replay/check/side_by_side.h"
#include "replay/read/process/process_memory.h"
#include "replay/show/message.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FAILURES_SHOWN 5

struct live_run {
    const struct sf_live_options *options;
    struct sf_session *session;
    struct sf_shared *shared;
    struct sf_pack_writer *writer;
    struct sf_scorer scorer;

    /* These are set once the JVM has started. */
    struct sf_process_memory *memory;
    struct sf_module_list *modules;
    struct sf_target target;
    struct sf_walker *walker;
    struct sf_capturer *capturer;
    uint64_t loader_changes;

    size_t failures_shown;
    time_t last_progress;
};

static volatile sig_atomic_t is_interrupted;

static void on_interrupt(int number)
{
    (void)number;
    is_interrupted = true;
}

static bool refresh_modules(struct live_run *run, struct sf_error *error)
{
    return sf_module_list_refresh(run->modules, run->shared->vm.pid, error) &&
           sf_module_list_cover_all(run->modules, error);
}

/* The pack is created only once a JVM has started, so that a mistyped command does not overwrite an
 * older pack. */
static bool start_capturing(struct live_run *run, struct sf_error *error)
{
    struct sf_json description = sf_json_object();
    sf_json_add_text(&description, "recorded_by",
                     run->shared->options.step ? "stepping" : "sampling");
    sf_json_add_text(&description, "vm_name", run->shared->vm.name);
    sf_json_add_text(&description, "vm_version", run->shared->vm.version);
    struct sf_pack_options options = {.arch = run->target.arch,
                                      .address_bits = sf_target_address_bits(&run->target),
                                      .raw = run->options->raw,
                                      .description = sf_json_text(&description)};
    run->writer = sf_pack_writer_create(run->options->pack_path, &options, error);
    json_object_put(description.value);
    run->capturer = run->writer ? sf_capturer_create(&run->target, run->writer, error) : NULL;
    return run->capturer;
}

static bool on_started(struct live_run *run, struct sf_error *error)
{
    if (run->memory)
        return sf_fail(error, "the command has started a second JVM");
    if (!sf_arch_info(run->shared->vm.arch))
        return sf_fail(error, "the JVM runs on a processor that Surefoot does not know");
    run->memory = sf_process_memory_create(run->shared->vm.pid);
    run->modules = sf_module_list_create();
    if (!run->memory || !run->modules)
        return sf_fail_no_memory(error);
    run->target = (struct sf_target){run->shared->vm.arch, sf_process_memory_view(run->memory),
                                     sf_module_list_modules(run->modules)};
    /* Stepping walks inside the JVM, and may never submit a snapshot. */
    bool is_listed = run->shared->options.step
                         ? sf_module_list_refresh(run->modules, run->shared->vm.pid, error)
                         : refresh_modules(run, error);
    if (!is_listed || (run->options->pack_path && !start_capturing(run, error)))
        return false;
    if (run->shared->options.recording)
        return true;
    run->walker = sf_walker_create(&run->target, error);
    return run->walker && (run->shared->options.step ||
                           sf_scorer_start_comparing(&run->scorer, run->walker, error));
}

static void show_failure(struct live_run *run, const struct sf_snapshot *snapshot,
                         const struct sf_grades *grades, enum sf_graded walker)
{
    if (run->options->json || run->failures_shown++ >= FAILURES_SHOWN)
        return;
    printf("%s is wrong at pc 0x%" PRIx64, sf_graded_name(walker), snapshot->thread.registers.pc);
    if (run->writer)
        printf(", in snapshot %zu", sf_pack_writer_count(run->writer));
    fputs(": ", stdout);
    sf_print_cause(&grades->of[walker].judgement);
    putchar('\n');
    struct sf_shown_walk walk = {sf_graded_name(walker), run->walker, &run->scorer.trace, NULL,
                                 false};
    if (walker != SF_GRADED_SUREFOOT)
        walk.answer = sf_graded_answer(snapshot, walker);
    sf_print_side_by_side(&walk, snapshot, &grades->of[walker]);
}

/* The JVM may exit while the sampled thread waits for us. A walk of its vanished memory must not be
 * judged. */
static bool is_jvm_alive(const struct live_run *run, const struct sf_snapshot *snapshot)
{
    uint8_t byte = 0;
    return sf_process_read(run->shared->vm.pid,
                           snapshot->thread.registers.value[sf_arch_info(run->target.arch)->sp],
                           &byte, 1);
}

/* Under --step the probe counts the verdicts itself, and sends only the snapshots that are to be
 * kept. */
static bool judge(struct live_run *run, const struct sf_snapshot *snapshot, bool *keep)
{
    struct sf_grades grades;
    if (!sf_scorer_grade(&run->scorer, run->walker, snapshot, &grades))
        return false;
    bool is_stepping = run->shared->options.step;
    *keep = is_stepping;
    if (!is_jvm_alive(run, snapshot))
        return true;
    if (!is_stepping)
        sf_scorer_count(&run->scorer, snapshot, &grades);
    *keep |= grades.is_early_difference;
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++) {
        enum sf_verdict verdict = grades.of[walker].judgement.verdict;
        if (walker == SF_GRADED_AGCT || !(grades.is_new[walker] || is_stepping))
            continue;
        *keep |= verdict >= SF_VERDICT_INCOMPLETE;
        if (sf_rank_of(&grades.of[walker].judgement) >
            sf_worst_allowed(&run->options->limits, walker))
            show_failure(run, snapshot, &grades, walker);
    }
    return true;
}

static bool on_snapshot(struct live_run *run, struct sf_error *error)
{
    const struct sf_snapshot *snapshot = sf_session_snapshot(run->session);
    if (!run->memory)
        return sf_fail(error, "the probe sent a snapshot before the JVM had started");
    sf_process_memory_invalidate(run->memory);
    if (run->loader_changes != run->shared->mailbox.loader_changes) {
        run->loader_changes = run->shared->mailbox.loader_changes;
        if (!refresh_modules(run, error))
            return !is_jvm_alive(run, snapshot);
    }
    bool keep = true;
    if (run->walker && !judge(run, snapshot, &keep))
        return sf_fail_no_memory(error);
    return !keep || !run->capturer || sf_capture(run->capturer, snapshot, error);
}

static size_t count_kept(const struct live_run *run)
{
    return run->writer ? sf_pack_writer_count(run->writer) : 0;
}

static uint64_t count_so_far(const struct live_run *run)
{
    return run->shared->options.recording
               ? count_kept(run)
               : sf_score_total(&run->shared->scorecard, SF_GRADED_SUREFOOT);
}

static void show_progress(struct live_run *run)
{
    time_t now = time(NULL);
    if (now != run->last_progress && isatty(STDERR_FILENO))
        fprintf(stderr, "%" PRIu64 " %s\r", count_so_far(run),
                run->shared->options.recording ? "recorded" : "judged");
    run->last_progress = now;
}

static bool has_enough(const struct live_run *run)
{
    uint64_t limit = run->options->session.probe.limit;
    return is_interrupted || (limit && count_so_far(run) >= limit);
}

static bool serve(struct live_run *run, struct sf_error *error)
{
    while (!has_enough(run)) {
        enum sf_session_event event = sf_session_next(run->session);
        if (event == SF_SESSION_ENDED)
            break;
        if ((event == SF_SESSION_STARTED && !on_started(run, error)) ||
            (event == SF_SESSION_SNAPSHOT && !on_snapshot(run, error)))
            return false;
        show_progress(run);
    }
    return true;
}

static void explain_end(const struct live_run *run, int status, struct sf_error *trouble)
{
    const struct sf_shared *shared = run->shared;
    if (status == 0)
        return;
    if (!shared->vm_ended && shared->asking[SF_GRADED_GUEST])
        sf_fail(trouble, "the JVM crashed inside %s", run->options->session.probe.guest_symbol);
    else if (!shared->vm_ended && shared->asking[SF_GRADED_AGCT])
        sf_fail(trouble, "the JVM crashed inside AsyncGetCallTrace");
    else if (WIFSIGNALED(status))
        sf_fail(trouble, "the program was ended by a signal: %s", strsignal(WTERMSIG(status)));
    else
        sf_fail(trouble, "the program exited with status %d", WEXITSTATUS(status));
}

static bool run_program(struct live_run *run, struct sf_live_result *result, struct sf_error *error)
{
    struct sigaction action = {.sa_handler = on_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    bool served = serve(run, error);
    bool cut_short = has_enough(run);
    /* If recording fails after the first snapshot, the program is left to finish. */
    bool never_began = !served && !count_so_far(run);
    if (!served && !never_began)
        sf_print_message("recording has stopped; waiting for the program to end");
    int status = sf_session_finish(run->session, cut_short || never_began);
    if (!cut_short)
        explain_end(run, status, &result->trouble);
    if (!served)
        return false;
    const struct sf_error *failure = &run->shared->failure;
    if (failure->message[0])
        return sf_fail(error, "%.*s", (int)sizeof failure->message - 1, failure->message);
    if (!run->memory)
        return sf_fail(error, "%s did not start a JVM with the probe in it",
                       run->options->session.command[0]);
    return !run->writer || sf_pack_writer_finish(run->writer, error);
}

static bool run_session(const struct sf_live_options *options, struct sf_live_result *result,
                        struct sf_error *error)
{
    *result = (struct sf_live_result){.session = sf_session_create(&options->session, error)};
    if (!result->session)
        return false;
    struct live_run run = {.options = options, .session = result->session};
    run.shared = sf_session_shared(run.session);
    bool succeeded =
        (sf_scorer_init(&run.scorer, &run.shared->scorecard) || sf_fail_no_memory(error)) &&
        run_program(&run, result, error);
    result->kept = count_kept(&run);

    sf_capturer_destroy(run.capturer);
    sf_scorer_stop_comparing(&run.scorer);
    sf_walker_destroy(run.walker);
    sf_module_list_destroy(run.modules);
    sf_process_memory_destroy(run.memory);
    sf_pack_writer_destroy(run.writer);
    sf_scorer_deinit(&run.scorer);
    return succeeded;
}

enum sf_result sf_live_run(const struct sf_live_options *options, sf_live_reporter *report)
{
    struct sf_live_result result;
    struct sf_error error;
    enum sf_result status = run_session(options, &result, &error) ? report(options, &result)
                                                                  : sf_report_unusable(&error);
    sf_session_destroy(result.session);
    return status;
}
