#include "replay/check/pack_check.h"

#include "replay/check/method_keys.h"
#include "replay/check/score_report.h"
#include "replay/check/side_by_side.h"
#include "replay/read/base/clean_text.h"
#include "replay/show/message.h"
#include "walker/api/base.h"

#include <inttypes.h>
#include <stdlib.h>

/* So many failures of a pack are shown with their stacks. Later ones get one line each. */
#define FAILURES_SHOWN 3

struct checked_pack {
    const char *path;
    struct sf_pack *pack;
    struct sf_walker *walker;
    struct sf_gate gate;
    struct sf_json *failures;
    size_t failure_counts[SF_GRADED_COUNT], difference_count;
};

static void print_verdict(const struct checked_pack *checked, size_t index,
                          const struct sf_grades *grades)
{
    const struct sf_judgement *judgement = &grades->of[SF_GRADED_SUREFOOT].judgement;
    sf_text_print(stdout, checked->path);
    printf(", snapshot %zu: %s in ", index, sf_verdict_name(judgement->verdict));
    sf_text_print(stdout, grades->code);
    fputs(*judgement->cause ? ": " : "", stdout);
    sf_print_cause(judgement);
    sf_gate_print_regression(&checked->gate, index);
    if (grades->is_graded[SF_GRADED_AGCT])
        printf("; agct is %s", sf_verdict_name(grades->of[SF_GRADED_AGCT].judgement.verdict));
    putchar('\n');
}

void sf_add_failure(struct sf_json *failures, const char *path, size_t index, const char *walker,
                    const char *code, const struct sf_judgement *judgement)
{
    struct sf_json failure = sf_json_object();
    sf_json_add_text(&failure, "pack", path);
    sf_json_add_number(&failure, "snapshot", true, (int64_t)index);
    sf_json_add_text(&failure, "walker", walker);
    sf_json_add_rank(&failure, sf_rank_of(judgement));
    sf_json_add_text(&failure, "code", code);
    sf_json_add_text(&failure, "cause", judgement->cause);
    sf_json_add(failures, NULL, failure);
}

static void show_walk(const struct sf_check *check, const struct checked_pack *checked,
                      const struct sf_snapshot *snapshot, const struct sf_grades *grades,
                      enum sf_graded walker)
{
    struct sf_shown_walk walk = {sf_graded_name(walker), checked->walker, &check->scorer.trace,
                                 NULL, check->snapshot != SF_ALL_SNAPSHOTS};
    if (walker != SF_GRADED_SUREFOOT)
        walk.answer = sf_graded_answer(snapshot, walker);
    if (grades->is_graded[walker])
        sf_print_side_by_side(&walk, snapshot, &grades->of[walker]);
}

/* No baseline excuses a difference. A pack's first few are listed, and the scorecard counts all. */
static void note_difference(const struct sf_check *check, struct checked_pack *checked,
                            size_t index, const struct sf_grades *grades)
{
    const char *difference = grades->comparison.difference;
    if (!difference || checked->difference_count++ >= FAILURES_SHOWN)
        return;
    sf_add_failure(checked->failures, checked->path, index, "fast_path", grades->code,
                   &(struct sf_judgement){.verdict = SF_VERDICT_WRONG, .cause = difference});
    if (check->quiet)
        return;
    sf_text_print(stdout, checked->path);
    printf(", snapshot %zu: against the reference, %s\n", index, difference);
}

/* A pack keeps the answers of the guest that it was recorded with. */
static void gate_recorded_guest(struct sf_check *check, struct checked_pack *checked, size_t index,
                                const struct sf_snapshot *snapshot, const struct sf_grades *grades)
{
    const struct sf_judgement *judgement = &grades->of[SF_GRADED_GUEST].judgement;
    if (!grades->is_graded[SF_GRADED_GUEST])
        return;
    bool fails = sf_gate_fails(&check->guest_gate, index, judgement);
    if (fails && !checked->failure_counts[SF_GRADED_GUEST]++)
        sf_add_failure(checked->failures, checked->path, index, sf_graded_name(SF_GRADED_GUEST),
                       grades->code, judgement);
    bool is_shown = index == check->snapshot ||
                    (fails && checked->failure_counts[SF_GRADED_GUEST] <= FAILURES_SHOWN);
    if (check->quiet || !(is_shown || check->list))
        return;
    sf_text_print(stdout, checked->path);
    printf(", snapshot %zu: guest is %s%s", index, sf_verdict_name(judgement->verdict),
           *judgement->cause ? ": " : "");
    sf_print_cause(judgement);
    putchar('\n');
    if (is_shown)
        show_walk(check, checked, snapshot, grades, SF_GRADED_GUEST);
}

static bool check_snapshot(struct sf_check *check, struct checked_pack *checked, size_t index)
{
    const struct sf_snapshot *snapshot = sf_pack_switch(checked->pack, index);
    struct sf_grades grades;
    if (!sf_scorer_grade(&check->scorer, checked->walker, snapshot, &grades))
        return false;
    grades.is_graded[SF_GRADED_GUEST] &= !check->guest;
    sf_scorer_count(&check->scorer, snapshot, &grades);
    note_difference(check, checked, index, &grades);
    if (check->gates_recorded_guest)
        gate_recorded_guest(check, checked, index, snapshot, &grades);

    bool fails = sf_gate_fails(&checked->gate, index, &grades.of[SF_GRADED_SUREFOOT].judgement);
    bool is_chosen = index == check->snapshot;
    checked->failure_counts[SF_GRADED_SUREFOOT] += fails;
    if (fails)
        sf_add_failure(checked->failures, checked->path, index, sf_graded_name(SF_GRADED_SUREFOOT),
                       grades.code, &grades.of[SF_GRADED_SUREFOOT].judgement);
    if (!check->quiet && (fails || is_chosen || check->list))
        print_verdict(checked, index, &grades);
    if (!check->quiet &&
        (is_chosen || (fails && checked->failure_counts[SF_GRADED_SUREFOOT] <= FAILURES_SHOWN)))
        show_walk(check, checked, snapshot, &grades, SF_GRADED_SUREFOOT);
    if (!check->quiet && is_chosen)
        show_walk(check, checked, snapshot, &grades, SF_GRADED_AGCT);
    if (!check->quiet && is_chosen && !check->gates_recorded_guest)
        show_walk(check, checked, snapshot, &grades, SF_GRADED_GUEST);
    return true;
}

/* False if memory ran out. */
static bool check_chosen(struct sf_check *check, struct checked_pack *checked)
{
    struct sf_grader *grader = &check->scorer.grader;
    grader->full_key = sf_method_key;
    grader->full_key_context = sf_method_keys_create(checked->pack, checked->walker);
    bool has_memory = grader->full_key_context;
    for (size_t i = 0; has_memory && i < sf_pack_count(checked->pack); i++)
        if (check->snapshot == SF_ALL_SNAPSHOTS || check->snapshot == i)
            has_memory = check_snapshot(check, checked, i);
    free(grader->full_key_context);
    grader->full_key = NULL;
    return has_memory;
}

static struct sf_baseline_place place_of_guest(const struct sf_check *check, const char *path)
{
    return (struct sf_baseline_place){path, check->guest->symbol, check->guest_baselines};
}

static bool is_walked_by_guest(const struct sf_check *check, const struct checked_pack *checked)
{
    return check->guest && sf_guest_can_walk(check->guest, checked->pack);
}

/* With a folder for the guest's baselines, nothing is written in the corpus. */
static bool updates_own_baseline(const struct sf_check *check)
{
    return check->update_baseline && !check->guest_baselines;
}

/* No baseline excuses a wrong walk of Surefoot's. A guest's may excuse anything. */
static bool open_gates(struct sf_check *check, struct checked_pack *checked, struct sf_error *error)
{
    size_t count = sf_pack_count(checked->pack);
    enum sf_rank ours = sf_worst_allowed(&check->limits, SF_GRADED_SUREFOOT);
    enum sf_rank theirs = check->update_baseline && check->guest
                              ? SF_RANK_FALSE_FRAME
                              : sf_worst_allowed(&check->limits, SF_GRADED_GUEST);
    if (!sf_gate_init(&checked->gate, count, ours, error) ||
        !sf_gate_init(&check->guest_gate, count, theirs, error))
        return false;
    if (!updates_own_baseline(check) &&
        !sf_gate_load(&checked->gate, (struct sf_baseline_place){.pack_path = checked->path}, ours,
                      error))
        return false;
    if (!is_walked_by_guest(check, checked) || check->update_baseline)
        return true;
    if (!sf_gate_load(&check->guest_gate, place_of_guest(check, checked->path), SF_RANK_FALSE_FRAME,
                      error))
        return false;
    if (check->guest_baselines && !check->guest_gate.has_baseline)
        sf_print_message("%s has no baseline of %s for %s", check->guest_baselines,
                         check->guest->symbol, checked->path);
    return true;
}

static bool check_snapshots(struct sf_check *check, struct checked_pack *checked,
                            struct sf_error *error)
{
    size_t count = sf_pack_count(checked->pack);
    if (check->snapshot != SF_ALL_SNAPSHOTS && check->snapshot >= count)
        return sf_fail(error, "%s has no snapshot %" PRIu64 ": it has %zu, numbered from 0",
                       checked->path, check->snapshot, count);
    if (!open_gates(check, checked, error))
        return false;
    if (!sf_scorer_start_comparing(&check->scorer, checked->walker, error))
        return false;
    bool has_memory = check_chosen(check, checked);
    sf_scorer_stop_comparing(&check->scorer);
    if (!has_memory)
        return sf_fail_no_memory(error);
    if (updates_own_baseline(check) &&
        !sf_baseline_write((struct sf_baseline_place){.pack_path = checked->path},
                           checked->gate.found, count, error))
        return false;
    if (!check->guest)
        return true;
    return sf_check_guest(check, checked->path, checked->pack, checked->walker, checked->failures,
                          error) &&
           (!check->update_baseline || !is_walked_by_guest(check, checked) ||
            sf_baseline_write(place_of_guest(check, checked->path), check->guest_gate.found, count,
                              error));
}

bool sf_check_pack(struct sf_check *check, const char *path, struct sf_json *failures,
                   struct sf_error *error)
{
    struct sf_error cause;
    struct checked_pack checked = {
        .path = path, .failures = failures, .pack = sf_pack_open(path, &cause)};
    if (!checked.pack)
        return sf_fail(error, "%s: %s", path, cause.message);
    size_t count = sf_pack_count(checked.pack);
    if (count)
        checked.walker = sf_walker_create(sf_pack_target(checked.pack), &cause);
    bool usable = true;
    if (count && !checked.walker)
        usable = sf_fail(error, "%s: %s", path, cause.message);
    else if (count)
        usable = check_snapshots(check, &checked, error);
    if (usable && sf_pack_is_cut_off(checked.pack))
        usable = sf_fail(error, "%s: the file is cut off after %zu whole snapshots", path, count);
    sf_gate_deinit(&checked.gate);
    sf_gate_deinit(&check->guest_gate);
    sf_walker_destroy(checked.walker);
    sf_pack_close(checked.pack);
    return usable;
}
