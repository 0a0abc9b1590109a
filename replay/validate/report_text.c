#include "replay/check/score_report.h"
#include "replay/read/base/clean_text.h"
#include "replay/validate/validation.h"

#include <inttypes.h>
#include <string.h>

#define FINDINGS_SHOWN 12

static void print_line(FILE *stream, const char *before, const char *text)
{
    fputs(before, stream);
    sf_text_print(stream, text ? text : "");
    putc('\n', stream);
}

static size_t member_count(json_object *object)
{
    return json_object_is_type(object, json_type_object) ? (size_t)json_object_object_length(object)
                                                         : 0;
}

static void print_names(FILE *stream, json_object *set, bool with_counts)
{
    for (const struct lh_entry *entry =
             member_count(set) ? lh_table_head(json_object_get_object(set)) : NULL;
         entry; entry = entry->next) {
        if (with_counts)
            fprintf(stream, "%8" PRIu64, sf_json_get_number(set, lh_entry_k(entry)));
        print_line(stream, "  ", lh_entry_k(entry));
    }
}

static size_t count_having(json_object *list, const char *member)
{
    size_t count = 0;
    for (size_t i = 0; i < sf_json_length(list); i++)
        count += sf_json_get_text(json_object_array_get_idx(list, i), member) != NULL;
    return count;
}

static void print_abilities(FILE *stream, json_object *abilities)
{
    size_t count = sf_json_length(abilities);
    size_t lost = count_having(abilities, "failure"), skipped = count_having(abilities, "skipped");
    fprintf(stream, "\nAbilities\n  %zu kept, %zu lost, %zu not checked\n", count - lost - skipped,
            lost, skipped);
    /* Those that are skipped come last, and for one reason. */
    if (skipped)
        print_line(stream, "  Skipped: ",
                   sf_json_get_text(json_object_array_get_idx(abilities, count - 1), "skipped"));
}

static void print_survey(FILE *stream, json_object *report)
{
    fprintf(stream,
            "\nVMStructs\n  %zu entries that the walker uses are there, and all that it "
            "requires.\n  %zu optional ones are not.\n",
            member_count(sf_json_get(report, "fields")),
            sf_json_length(sf_json_get(report, "absent_optional_fields")));
    print_abilities(stream, sf_json_get(report, "abilities"));
    fputs("\nCode shapes\n", stream);
    print_names(stream, sf_json_get(report, "shapes"), false);
    json_object *unresolved = sf_json_get(report, "unresolved");
    if (member_count(unresolved))
        fputs("  Walks that found no unwind rule:\n", stream);
    print_names(stream, unresolved, true);
}

static int width_of(enum sf_rank rank)
{
    size_t width = strlen(sf_rank_title(rank));
    return width < 8 ? 8 : (int)width;
}

static void print_counts(FILE *stream, json_object *counts)
{
    fprintf(stream, " %8" PRIu64, sf_verdict_total(counts));
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;)
        fprintf(stream, "  %*" PRIu64, width_of(rank), sf_json_count(counts, rank));
}

/* A run that no walker is blamed for fails in each table. */
static void print_runs(FILE *stream, json_object *report, enum sf_graded walker)
{
    json_object *runs = sf_json_get(report, "runs");
    char title[128], clean[sizeof title];
    snprintf(title, sizeof title, "Hard cases, %s", sf_walker_title(report, walker));
    fprintf(stream, "\n%-42s %8s", sf_text_clean(title, clean, sizeof clean), "walks");
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;)
        fprintf(stream, "  %*s", width_of(rank), sf_rank_title(rank));
    putc('\n', stream);
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        json_object *run = json_object_array_get_idx(runs, i);
        fprintf(stream, "  %-40s", sf_json_get_text_or(run, "name", ""));
        if (sf_json_get_text(run, "skipped")) {
            print_line(stream, " skipped: ", sf_json_get_text(run, "skipped"));
            continue;
        }
        print_counts(stream, sf_counts_of(run, walker));
        bool fails_otherwise = sf_json_get_text(run, "failure") &&
                               !sf_json_length(sf_json_get(run, "failing_walkers"));
        fputs(sf_is_blamed(run, walker) || fails_otherwise ? "  FAILED\n" : "\n", stream);
    }
}

static void print_rates(FILE *stream, json_object *report, enum sf_graded walker)
{
    json_object *counts = sf_counts_of(report, walker);
    uint64_t total = sf_verdict_total(counts);
    if (!total)
        return;
    fprintf(stream, "  %-8s %" PRIu64 " walks", sf_graded_name(walker), total);
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;)
        fprintf(stream, "%s %.3f%% %s", rank == SF_RANK_FALSE_FRAME ? ":" : ",",
                sf_percent(sf_json_count(counts, rank), total), sf_rank_title(rank));
    putc('\n', stream);
}

static void print_audits(FILE *stream, json_object *audits)
{
    if (sf_json_length(audits))
        fputs("\nAudit of all generated code\n", stream);
    for (size_t i = 0; i < sf_json_length(audits); i++) {
        json_object *audit = json_object_array_get_idx(audits, i);
        fprintf(stream, "  %-26s", sf_json_get_text_or(audit, "name", ""));
        if (sf_json_get_text(audit, "skipped"))
            print_line(stream, " Skipped: ", sf_json_get_text(audit, "skipped"));
        else
            fprintf(stream,
                    " %" PRIu64 " instructions, %" PRIu64 " with no rule; %" PRIu64
                    " edges, %" PRIu64 " inconsistent, %" PRIu64 " not checked\n",
                    sf_json_get_number(audit, "instructions"), sf_json_get_number(audit, "no_rule"),
                    sf_json_get_number(audit, "edges"), sf_json_get_number(audit, "inconsistent"),
                    sf_json_get_number(audit, "unchecked"));
    }
}

static void print_health(FILE *stream, json_object *report)
{
    json_object *crash = sf_json_get(report, "crash"), *jfr = sf_json_get(report, "jfr");
    const char *skipped = sf_json_get_text(crash, "skipped");
    print_audits(stream, sf_json_get(report, "audits"));
    fputs("\nCrash and core\n", stream);
    print_line(stream, skipped ? "  Skipped: " : "  ",
               skipped ? skipped
                       : sf_json_get_text_or(
                             crash, "failure",
                             "The core file and its pack give the Java frames that crashed."));
    fputs("\nWalkers and samplers\n", stream);
    print_rates(stream, report, SF_GRADED_SUREFOOT);
    json_object *fast_path = sf_json_get(report, "fast_path");
    fprintf(stream, "           %" PRIu64 " compared with the reference: %" PRIu64 " differ\n",
            sf_json_get_number(fast_path, "compared"), sf_json_get_number(fast_path, "differ"));
    json_object *frames = sf_json_get(report, "physical_frames");
    fprintf(
        stream, "           %" PRIu64 " physical frames: %.2f%% compared by pc or sp\n",
        sf_json_get_number(frames, "walked"),
        sf_percent(sf_json_get_number(frames, "compared"), sf_json_get_number(frames, "walked")));
    fprintf(stream, "           %" PRIu64 " more steps not judged\n",
            sf_json_get_number(report, "steps_not_judged"));
    print_rates(stream, report, SF_GRADED_GUEST);
    print_rates(stream, report, SF_GRADED_AGCT);
    if (jfr)
        fprintf(stream, "  jfr      %" PRIu64 " execution samples\n",
                sf_json_get_number(jfr, "execution_samples"));
    if (sf_json_get(jfr, "cpu_time_samples"))
        fprintf(stream,
                "  jfr      %" PRIu64 " CPU-time samples: %" PRIu64 " failed, %" PRIu64
                " biased, and %" PRIu64 " more lost\n",
                sf_json_get_number(jfr, "cpu_time_samples"), sf_json_get_number(jfr, "failed"),
                sf_json_get_number(jfr, "biased"), sf_json_get_number(jfr, "lost"));
}

static void print_changes(FILE *stream, json_object *baseline)
{
    json_object *changes = sf_json_get(baseline, "changes");
    print_line(stream, "\nChanges since ",
               sf_json_get_text_or(baseline, "version", "the baseline"));
    for (size_t i = 0; i < sf_json_length(changes); i++)
        print_line(stream, "  ", json_object_get_string(json_object_array_get_idx(changes, i)));
    if (!sf_json_length(changes))
        fputs("  None.\n", stream);
}

static void print_findings(FILE *stream, json_object *report)
{
    json_object *findings = sf_json_get(report, "findings");
    if (sf_json_length(findings))
        fputs("\nFindings\n", stream);
    for (size_t i = 0; i < sf_json_length(findings) && i < FINDINGS_SHOWN; i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        print_line(stream,
                   json_object_get_boolean(sf_json_get(finding, "fatal")) ? "  Fatal: "
                                                                          : "  Note: ",
                   sf_json_get_text(finding, "text"));
    }
    if (sf_json_length(findings) > FINDINGS_SHOWN)
        fprintf(stream, "  And %zu more, in report.json.\n",
                sf_json_length(findings) - FINDINGS_SHOWN);
}

/* As one word of a shell command, which `cd` takes for neither an option nor a name in CDPATH. */
static void print_folder(FILE *stream, const char *folder)
{
    char clean[PATH_MAX];
    fputs(*folder == '/' ? "'" : "'./", stream);
    for (const char *c = sf_text_clean(folder, clean, sizeof clean); *c; c++)
        if (*c == '\'')
            fputs("'\\''", stream);
        else
            putc(*c, stream);
    putc('\'', stream);
}

static void print_replays(FILE *stream, json_object *runs, const char *folder)
{
    for (size_t i = 0, shown = 0; i < sf_json_length(runs) && shown < FINDINGS_SHOWN; i++) {
        json_object *run = json_object_array_get_idx(runs, i);
        if (!sf_json_get_text(run, "failure"))
            continue;
        shown++;
        if (!sf_json_get_text(run, "replay")) {
            print_line(stream, "  Logs: ", sf_json_get_text(run, "folder"));
            continue;
        }
        fputs("  Replay: (cd ", stream);
        print_folder(stream, folder);
        fprintf(stream, " && %s)\n", sf_json_get_text(run, "replay"));
    }
}

static bool has_fatal_finding(json_object *findings, const char *suspect)
{
    for (size_t i = 0; i < sf_json_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        if (json_object_get_boolean(sf_json_get(finding, "fatal")) &&
            strcmp(sf_json_get_text_or(finding, "suspect", ""), suspect) == 0)
            return true;
    }
    return false;
}

/* A pass says nothing about these. */
static void print_omissions(FILE *stream, json_object *report)
{
    static const char *const lists[] = {"runs", "abilities", "audits"};
    for (size_t i = 0; i < SF_COUNT_OF(lists); i++) {
        json_object *list = sf_json_get(report, lists[i]);
        if (count_having(list, "skipped"))
            fprintf(stream, " Skipped %s: %zu of %zu.", lists[i], count_having(list, "skipped"),
                    sf_json_length(list));
    }
    if (sf_json_get_text(sf_json_get(report, "crash"), "skipped"))
        fputs(" No core file was read.", stream);
    if (sf_json_get_text(report, "only"))
        fputs(" Runs that do not match --only were left out.", stream);
}

void sf_print_conclusion(FILE *stream, json_object *report)
{
    static const char *const diagnoses[][2] = {
        {"jdk", " The JDK looks broken."},
        {"surefoot", " Surefoot needs updating for this JDK."},
        {"guest", " The walker given by --walker is at fault."}};
    bool passed = json_object_get_boolean(sf_json_get(report, "passed"));
    if (!passed)
        fputs("Failed.", stream);
    else
        fprintf(stream, "Passed: %s, and every case that was run was reached.",
                sf_json_get_number(sf_counts_of(report, SF_GRADED_GUEST), "wrong")
                    ? "the guest was wrong only in position"
                    : "no walk was found wrong");
    if (passed)
        print_omissions(stream, report);
    for (size_t i = 0; i < SF_COUNT_OF(diagnoses); i++)
        if (has_fatal_finding(sf_json_get(report, "findings"), diagnoses[i][0]))
            fputs(diagnoses[i][1], stream);
}

void sf_print_validation(FILE *stream, json_object *report, const char *folder)
{
    json_object *jdk = sf_json_get(report, "jdk"), *baseline = sf_json_get(report, "baseline");
    sf_text_print(stream, sf_json_get_text_or(jdk, "name", ""));
    print_line(stream, " ", sf_json_get_text(jdk, "version"));
    if (baseline) {
        print_changes(stream, baseline);
    } else if (sf_json_get(report, "runs")) {
        print_survey(stream, report);
        enum sf_graded walkers[SF_GRADED_COUNT];
        size_t count = sf_order_walkers(report, walkers);
        for (size_t i = 0; folder && i < count; i++)
            if (walkers[i] != SF_GRADED_AGCT)
                print_runs(stream, report, walkers[i]);
        print_health(stream, report);
    }
    print_findings(stream, report);
    if (folder)
        print_replays(stream, sf_json_get(report, "runs"), folder);
}
