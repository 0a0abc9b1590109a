#include "replay/check/live_report.h"

#include "replay/check/coverage_report.h"
#include "replay/check/score_report.h"

#include <stdio.h>

enum sf_result sf_report_recording(const struct sf_live_options *options,
                                   const struct sf_live_result *result)
{
    if (result->trouble.message[0])
        sf_print_message("%s", result->trouble.message);
    sf_print_message("recorded %zu snapshots in %s", result->kept, options->pack_path);
    bool passed = !result->trouble.message[0] && result->kept;
    if (options->json) {
        struct sf_json summary = sf_json_object();
        sf_json_add_number(&summary, "schema", true, 1);
        sf_json_add_number(&summary, "snapshots", true, (int64_t)result->kept);
        passed &= sf_print_json(summary);
    }
    return passed ? SF_RESULT_OK : SF_RESULT_PARTIAL;
}

static bool has_failing_walk(const struct sf_limits *limits, const struct sf_scorecard *scorecard)
{
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++) {
        uint64_t counts[SF_RANK_COUNT];
        sf_scorecard_count(scorecard, walker, counts);
        for (size_t rank = sf_worst_allowed(limits, walker) + 1; rank < SF_RANK_COUNT; rank++)
            if (counts[rank])
                return true;
    }
    return false;
}

enum sf_result sf_report_verification(const struct sf_live_options *options,
                                      const struct sf_live_result *result)
{
    const struct sf_shared *shared = sf_session_shared(result->session);
    const struct sf_scorecard *scorecard = &shared->scorecard;
    const char *trouble = result->trouble.message;
    if (!*trouble && !sf_score_total(scorecard, SF_GRADED_SUREFOOT))
        trouble = "the program ended before anything could be judged";
    enum sf_graded tested =
        options->session.probe.guest_library[0] ? SF_GRADED_GUEST : SF_GRADED_SUREFOOT;
    struct sf_answer_counts counts = sf_answer_counts_of(scorecard, tested);
    struct sf_error shortfall = {0};
    bool passed = sf_ever_answers(tested, counts, &shortfall) &&
                  sf_is_within_limit(&options->limits, tested, counts, &shortfall) && !*trouble &&
                  !has_failing_walk(&options->limits, scorecard) && !scorecard->fast_path.differ;
    const char *unit = options->session.probe.step ? "steps" : "samples";

    if (options->json) {
        struct sf_json json = sf_score_json(scorecard);
        sf_json_add_text(&json, "unit", unit);
        sf_json_add_text(&json, "vm_version", shared->vm.version);
        sf_json_add_text(&json, "trouble", trouble);
        sf_json_add_text(&json, "too_incomplete", shortfall.message);
        sf_json_add_flag(&json, "passed", passed);
        if (options->session.probe.step)
            sf_coverage_add_json(&shared->coverage, &json);
        passed &= sf_print_json(json);
    } else {
        sf_score_print(scorecard, unit);
        if (options->session.probe.step)
            sf_coverage_print(&shared->coverage);
        sf_print_outcome(passed, shortfall.message);
    }
    if (*trouble)
        sf_print_message("%s", trouble);
    if (options->pack_path)
        sf_print_message("kept %zu snapshots in %s", result->kept, options->pack_path);
    return passed ? SF_RESULT_OK : SF_RESULT_PARTIAL;
}
