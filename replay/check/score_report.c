#include "replay/check/score_report.h"

#include "replay/read/base/clean_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CAUSES_SHOWN 6

struct cause {
    uint64_t count, pcs, first_pc;
    enum sf_rank rank;
    char code[sizeof((struct sf_cause_count *)0)->code + 1];
    char text[sizeof((struct sf_cause_count *)0)->cause + 1];
};

struct ranking {
    struct cause causes[SF_SCORECARD_CAUSES];
    size_t count;
};

const char *sf_graded_name(enum sf_graded walker)
{
    static const char *const names[] = {"surefoot", "agct", "guest"};
    return names[walker];
}

const char *sf_rank_title(enum sf_rank rank)
{
    static const char *const titles[SF_RANK_COUNT] = {
        [SF_RANK_MISSING_FRAME] = "missing frame", [SF_RANK_FALSE_FRAME] = "false frame"};
    return titles[rank] ? titles[rank] : sf_rank_name(rank);
}

void sf_json_add_rank(struct sf_json *object, enum sf_rank rank)
{
    enum sf_verdict verdict = sf_verdict_of_rank(rank);
    sf_json_add_text(object, "verdict", sf_verdict_name(verdict));
    sf_json_add_text(object, "kind", verdict == SF_VERDICT_WRONG ? sf_rank_name(rank) : NULL);
}

uint64_t sf_score_total(const struct sf_scorecard *scorecard, enum sf_graded walker)
{
    uint64_t total = 0;
    for (size_t i = 0; i < SF_VERDICT_COUNT; i++)
        total += scorecard->verdicts[walker][i];
    return total;
}

double sf_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static int worst_and_commonest_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? 1 : -1;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return strcmp(a->code, b->code) ? strcmp(a->code, b->code) : strcmp(a->text, b->text);
}

/* Sorts one walker's causes of failure. The result is valid until the next call. */
static const struct ranking *rank_causes(const struct sf_scorecard *scorecard,
                                         enum sf_graded walker)
{
    static struct ranking ranking;
    ranking.count = 0;
    for (size_t i = 0; i < SF_SCORECARD_CAUSES; i++) {
        const struct sf_cause_count *slot = &scorecard->causes[i];
        enum sf_rank rank = slot->rank;
        if (!slot->count || slot->walker != walker || rank >= SF_RANK_COUNT)
            continue;
        struct cause *cause = &ranking.causes[ranking.count++];
        *cause = (struct cause){slot->count, slot->pcs, slot->first_pc, rank, "", ""};
        memcpy(cause->code, slot->code, sizeof slot->code);
        memcpy(cause->text, slot->cause, sizeof slot->cause);
    }
    qsort(ranking.causes, ranking.count, sizeof *ranking.causes, worst_and_commonest_first);
    return &ranking;
}

static void print_row(const char *title, const uint64_t counts[SF_RANK_COUNT])
{
    uint64_t total = 0;
    for (size_t i = 0; i < SF_RANK_COUNT; i++)
        total += counts[i];
    printf("%-14s %9" PRIu64, title, total);
    for (size_t i = SF_RANK_COUNT; i-- > 0;)
        printf(" %7" PRIu64 " %6.2f%%", counts[i], sf_percent(counts[i], total));
    putchar('\n');
}

static void print_causes(const struct sf_scorecard *scorecard, enum sf_graded walker)
{
    const struct ranking *ranking = rank_causes(scorecard, walker);
    size_t seen[SF_RANK_COUNT] = {0};
    for (size_t i = 0; i < ranking->count; i++) {
        const struct cause *cause = &ranking->causes[i];
        size_t place = seen[cause->rank]++;
        if (place == 0)
            printf("\n%s, %s:\n", sf_graded_name(walker), sf_rank_title(cause->rank));
        if (place == CAUSES_SHOWN)
            puts("            and more, which --json lists");
        if (place >= CAUSES_SHOWN)
            continue;
        char code[sizeof cause->code], text[sizeof cause->text];
        printf("%10" PRIu64 "  %-28s %s\n", cause->count,
               sf_text_clean(cause->code, code, sizeof code),
               sf_text_clean(cause->text, text, sizeof text));
    }
}

static size_t listed_differences(const struct sf_fast_path_count *count)
{
    uint64_t differ = count->differ;
    return differ < SF_SCORECARD_DIFFERENCES ? differ : SF_SCORECARD_DIFFERENCES;
}

/* The JVM can write to the scorecard, so the text may lack its end. */
static struct sf_difference difference_at(const struct sf_fast_path_count *count, size_t index)
{
    struct sf_difference difference = count->first[index];
    difference.cause[sizeof difference.cause - 1] = '\0';
    return difference;
}

static void print_reach(const struct sf_scorecard *scorecard)
{
    uint64_t walked = scorecard->physical_frames.walked;
    uint64_t compared = scorecard->physical_frames.compared;
    uint64_t not_judged = scorecard->steps_not_judged;
    printf("\nPhysical frames: %" PRIu64 " walked, %" PRIu64 " compared by pc or sp (%.2f%%).\n",
           walked, compared, sf_percent(compared, walked));
    if (not_judged)
        printf("Steps not judged: %" PRIu64 " more (%.2f%% of all).\n", not_judged,
               sf_percent(not_judged, not_judged + sf_score_total(scorecard, SF_GRADED_SUREFOOT)));
}

static void print_fast_path(const struct sf_fast_path_count *count)
{
    printf("Fast path: %" PRIu64 " compared with the reference, %" PRIu64 " differ.\n",
           (uint64_t)count->compared, (uint64_t)count->differ);
    for (size_t i = 0; i < listed_differences(count); i++) {
        struct sf_difference difference = difference_at(count, i);
        printf("  At pc 0x%" PRIx64 ", ", difference.pc);
        sf_text_print(stdout, difference.cause);
        putchar('\n');
    }
}

void sf_score_print(const struct sf_scorecard *scorecard, const char *unit)
{
    printf("%-14s %9s", "", unit);
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;)
        printf(" %15s", sf_rank_title(rank));
    putchar('\n');
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++) {
        uint64_t counts[SF_RANK_COUNT];
        if (walker != SF_GRADED_SUREFOOT && !sf_score_total(scorecard, walker))
            continue;
        sf_scorecard_count(scorecard, walker, counts);
        print_row(sf_graded_name(walker), counts);
        sf_scorecard_count_pcs(scorecard, walker, counts);
        print_row("  distinct pcs", counts);
    }
    print_reach(scorecard);
    print_fast_path(&scorecard->fast_path);
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++)
        print_causes(scorecard, walker);
    if (scorecard->unlisted)
        printf("\nThe tables of pcs and causes are full, and lack %" PRIu64 " entries.\n",
               (uint64_t)scorecard->unlisted);
}

void sf_print_cause(const struct sf_judgement *judgement)
{
    const char *kind = sf_rank_title(sf_rank_of(judgement));
    sf_text_print(stdout, judgement->cause);
    if (judgement->verdict == SF_VERDICT_WRONG && strcmp(kind, judgement->cause) != 0)
        printf(" (%s)", kind);
}

void sf_print_outcome(bool passed, const char *reason)
{
    printf("\n%s%s%s.\n", passed ? "Passed" : "Failed", *reason ? ": " : "", reason);
}

static struct sf_json causes_json(const struct sf_scorecard *scorecard, enum sf_graded walker)
{
    const struct ranking *ranking = rank_causes(scorecard, walker);
    struct sf_json list = sf_json_array();
    for (size_t i = 0; i < ranking->count; i++) {
        const struct cause *cause = &ranking->causes[i];
        struct sf_json item = sf_json_object();
        sf_json_add_rank(&item, cause->rank);
        sf_json_add_text(&item, "code", cause->code);
        sf_json_add_text(&item, "cause", cause->text);
        sf_json_add_number(&item, "count", true, (int64_t)cause->count);
        sf_json_add_number(&item, "pcs", true, (int64_t)cause->pcs);
        sf_json_add_address(&item, "first_pc", true, cause->first_pc);
        sf_json_add(&list, NULL, item);
    }
    return list;
}

struct sf_json sf_counts_json(const uint64_t counts[SF_RANK_COUNT])
{
    struct sf_json object = sf_json_object(), kinds = sf_json_object();
    uint64_t wrong = 0;
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;) {
        bool is_wrong = sf_verdict_of_rank(rank) == SF_VERDICT_WRONG;
        wrong += is_wrong ? counts[rank] : 0;
        sf_json_add_number(is_wrong ? &kinds : &object, sf_rank_name(rank), true,
                           (int64_t)counts[rank]);
    }
    sf_json_add_number(&object, "wrong", true, (int64_t)wrong);
    sf_json_add(&object, "wrong_kinds", kinds);
    return object;
}

uint64_t sf_json_count(json_object *counts, enum sf_rank rank)
{
    bool is_wrong = sf_verdict_of_rank(rank) == SF_VERDICT_WRONG;
    return sf_json_get_number(is_wrong ? sf_json_get(counts, "wrong_kinds") : counts,
                              sf_rank_name(rank));
}

static struct sf_json walker_json(const struct sf_scorecard *scorecard, enum sf_graded walker)
{
    uint64_t counts[SF_RANK_COUNT];
    sf_scorecard_count(scorecard, walker, counts);
    struct sf_json object = sf_counts_json(counts);
    sf_json_add_number(&object, "answered", true, (int64_t)scorecard->whole_java_stacks[walker]);
    sf_scorecard_count_pcs(scorecard, walker, counts);
    sf_json_add(&object, "distinct_pcs", sf_counts_json(counts));
    sf_json_add(&object, "causes", causes_json(scorecard, walker));
    return object;
}

static void add_fast_path(struct sf_json *report, const struct sf_fast_path_count *count)
{
    struct sf_json counts = sf_json_object(), differences = sf_json_array();
    sf_json_add_number(&counts, "compared", true, (int64_t)count->compared);
    sf_json_add_number(&counts, "differ", true, (int64_t)count->differ);
    for (size_t i = 0; i < listed_differences(count); i++) {
        struct sf_difference difference = difference_at(count, i);
        struct sf_json item = sf_json_object();
        sf_json_add_address(&item, "pc", true, difference.pc);
        sf_json_add_text(&item, "cause", difference.cause);
        sf_json_add(&differences, NULL, item);
    }
    sf_json_add(report, "fast_path", counts);
    sf_json_add(report, "differences", differences);
}

struct sf_json sf_score_json(const struct sf_scorecard *scorecard)
{
    struct sf_json walkers = sf_json_object();
    for (enum sf_graded walker = 0; walker < SF_GRADED_COUNT; walker++)
        if (walker != SF_GRADED_GUEST || sf_score_total(scorecard, walker))
            sf_json_add(&walkers, sf_graded_name(walker), walker_json(scorecard, walker));
    struct sf_json report = sf_json_object();
    sf_json_add_number(&report, "schema", true, 1);
    sf_json_add(&report, "walkers", walkers);
    sf_json_add_number(&report, "unlisted", true, (int64_t)scorecard->unlisted);
    struct sf_json frames = sf_json_object();
    sf_json_add_number(&frames, "walked", true, (int64_t)scorecard->physical_frames.walked);
    sf_json_add_number(&frames, "compared", true, (int64_t)scorecard->physical_frames.compared);
    sf_json_add(&report, "physical_frames", frames);
    sf_json_add_number(&report, "steps_not_judged", true, (int64_t)scorecard->steps_not_judged);
    add_fast_path(&report, &scorecard->fast_path);
    return report;
}
