#include "replay/validate/evidence.h"

#include "corpus/pack/reader.h"
#include "replay/check/score_report.h"
#include "replay/check/scorer.h"
#include "replay/check/side_by_side.h"
#include "replay/validate/run_result.h"

#include <stdlib.h>

#define SECONDS 60
#define MAX_EXPLANATION 40000

struct search {
    const struct sf_validation *validation;
    struct sf_json run;
    enum sf_graded walker;
    struct sf_pack *pack;
    struct sf_walker *reader;
    struct sf_scorer scorer;

    /* Of the snapshot that was graded last. */
    size_t index;
    const struct sf_snapshot *snapshot;
    struct sf_grades grades;
    enum sf_rank rank;
};

static bool grade(struct search *search, size_t index)
{
    search->index = index;
    search->snapshot = sf_pack_switch(search->pack, index);
    if (!sf_scorer_grade(&search->scorer, search->reader, search->snapshot, &search->grades) ||
        !search->grades.is_graded[search->walker])
        return false;
    struct sf_judgement *judgement = &search->grades.of[search->walker].judgement;
    const char *difference = search->grades.comparison.difference;
    if (difference && judgement->verdict != SF_VERDICT_WRONG)
        *judgement = (struct sf_judgement){.verdict = SF_VERDICT_WRONG, .cause = difference};
    search->rank = sf_rank_of(judgement);
    return true;
}

/* Of two that are as bad, one whose Java frames are all known says more. */
static bool find_worst(struct search *search, enum sf_rank least, enum sf_rank most)
{
    size_t worst = 0;
    unsigned heaviest = 0;
    for (size_t i = 0; i < sf_pack_count(search->pack); i++) {
        if (!grade(search, i) || search->rank < least || search->rank > most)
            continue;
        const struct sf_judgement *ours = &search->grades.of[SF_GRADED_SUREFOOT].judgement;
        unsigned weight =
            2 * search->rank + (ours->verdict == SF_VERDICT_EXACT && ours->is_whole_java_stack);
        if (weight > heaviest) {
            heaviest = weight;
            worst = i;
        }
    }
    return heaviest && grade(search, worst);
}

/* A run's name needs no quoting, and the command names nothing outside the report's folder. */
static void add_replay(const struct search *search, struct sf_json *json)
{
    bool is_guest = search->walker == SF_GRADED_GUEST;
    char replay[PATH_MAX];
    snprintf(replay, sizeof replay, "surefoot check%s%s%s --snapshot %zu %s/" SF_FAILURES_PACK,
             is_guest ? " --recorded-guest" : "",
             is_guest && search->rank == SF_RANK_POSITION ? " --strict" : "",
             search->rank == SF_RANK_INCOMPLETE ? " --max-incomplete 0" : "", search->index,
             sf_json_get_text_or(search->run.value, "name", ""));
    sf_json_add_text(json, "replay", replay);
}

static void add_stacks_as_text(struct search *search, json_object *stacks)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return;
    sf_write_side_by_side(memory, stacks);
    fclose(memory);
    sf_json_add_text(&search->run, "stacks", text);
    free(text);
}

static void add_explanation(struct search *search)
{
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, "explain " SF_FAILURES_PACK);
    sf_child_add(&child, "--snapshot=%zu", search->index);
    sf_child_run(&child, search->validation->folder, sf_json_get_text(search->run.value, "name"),
                 SECONDS);
    char *text = sf_read_text(child.folder, "out", MAX_EXPLANATION);
    sf_json_add_text(&search->run, "explanation", text);
    free(text);
}

/* The run's own "replay", "stacks" and "explanation" are those of its first evidence. */
static void add_snapshot(struct search *search)
{
    enum sf_graded walker = search->walker;
    const struct sf_grade *grade = &search->grades.of[walker];
    struct sf_shown_walk walk = {
        sf_graded_name(walker), search->reader, &search->scorer.trace,
        walker == SF_GRADED_GUEST ? sf_graded_answer(search->snapshot, walker) : NULL, false};
    struct sf_json evidence = sf_side_by_side(&walk, search->snapshot, grade);
    sf_json_add_number(&evidence, "snapshot", true, (int64_t)search->index);
    sf_json_add_rank(&evidence, search->rank);
    sf_json_add_text(&evidence, "code", search->grades.code);
    sf_json_add_text(&evidence, "cause", grade->judgement.cause);
    add_replay(search, &evidence);
    if (!sf_json_get(search->run.value, "evidence")) {
        sf_json_add(&search->run, "evidence", sf_json_array());
        add_replay(search, &search->run);
        add_stacks_as_text(search, evidence.value);
        add_explanation(search);
    }
    sf_json_add(&(struct sf_json){sf_json_get(search->run.value, "evidence"), false}, NULL,
                evidence);
}

void sf_add_evidence(const struct sf_validation *validation, json_object *run,
                     enum sf_graded walker, enum sf_rank least, enum sf_rank most)
{
    char path[PATH_MAX + sizeof "/" SF_FAILURES_PACK];
    snprintf(path, sizeof path, "%s/" SF_FAILURES_PACK, sf_json_get_text_or(run, "folder", ""));
    struct sf_error
        ignored; /* the run has its failure, and the page says that no snapshot shows it */
    struct search search = {validation, {run, false}, walker, .pack = sf_pack_open(path, &ignored)};
    if (search.pack && sf_pack_count(search.pack))
        search.reader = sf_walker_create(sf_pack_target(search.pack), &ignored);
    if (search.reader && sf_scorer_init(&search.scorer, NULL) &&
        (walker != SF_GRADED_SUREFOOT ||
         sf_scorer_start_comparing(&search.scorer, search.reader, &ignored)) &&
        find_worst(&search, least, most))
        add_snapshot(&search);
    sf_scorer_stop_comparing(&search.scorer);
    sf_scorer_deinit(&search.scorer);
    sf_walker_destroy(search.reader);
    sf_pack_close(search.pack);
}
