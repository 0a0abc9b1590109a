/* The report as one HTML page, with no script and nothing to fetch. */
#include "replay/check/score_report.h"
#include "replay/show/markup.h"
#include "replay/validate/validation.h"
#include "walker/api/base.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Surefoot validation</title>\n<style>\n"
    "body { font: 15px system-ui, sans-serif; max-width: 76rem; margin: 1rem auto;\n"
    "  padding: 0 .7rem; color: #1c1c1c; background: #fff; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.2rem; padding: .7rem; margin: 0 } h2 { font-size: 1.1rem }\n"
    "h3 { font-size: 1rem; margin: .8rem 0 .3rem } p { margin: .4rem 0 }\n"
    "pre { overflow-x: auto; background: #f5f5f5; padding: .6rem; margin: .4rem 0; font-size: 13px "
    "}\n"
    "pre.wraps { white-space: pre-wrap }\n"
    ".stacks { width: 100%; table-layout: fixed; border-collapse: collapse; font: 13px monospace "
    "}\n"
    ".stacks th { text-align: left; font: bold 14px system-ui, sans-serif }\n"
    ".stacks td, .stacks th { padding: .2rem .4rem; border: 1px solid #ddd; vertical-align: top }\n"
    ".differs { background: #fdeaea } .left-out { color: #555; text-align: center }\n"
    ".first { background: #f8c4c4; font-weight: bold; outline: 2px solid #b00020 }\n"
    ".row { display: grid; grid-template-columns: 17rem repeat(var(--walkers), minmax(0, 1fr));\n"
    "  gap: 2px; margin-bottom: 2px }\n"
    ".row > * { padding: .3rem .5rem } .row small { display: block; color: #444 }\n"
    ".row i { font-style: normal; display: inline-block } .row .who { display: none }\n"
    "summary.row { cursor: pointer } summary.row .name { text-decoration: underline }\n"
    "details > div { margin: 0 0 1rem .5rem } .skipped { grid-column: 2 / -1 }\n"
    ".good { background: #dcf2dc } .partial { background: #fbf0cc } .bad { background: #f8d4d4 }\n"
    ".none { background: #f0f0f0; color: #555 } .failed { color: #b00020 }\n"
    "@media (max-width: 44rem) {\n"
    "  .row { grid-template-columns: repeat(var(--walkers), minmax(0, 1fr)); font-size: 13px }\n"
    "  .row > :first-child, .skipped { grid-column: 1 / -1 } .row .who { display: block }\n"
    "  .row.titles { display: none } .stacks { font-size: 12px }\n"
    "}\n"
    "</style>\n";

struct page {
    FILE *file;
    json_object *report;
    enum sf_graded walkers[SF_GRADED_COUNT];
    size_t walker_count;
};

static void write_text(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    sf_markup_print(file, text);
    fputs(after, file);
}

static void write_title(const struct page *page, enum sf_graded walker)
{
    write_text(page->file, "", sf_walker_title(page->report, walker),
               walker == SF_GRADED_GUEST ? " (guest)" : "");
}

static enum sf_graded walker_of(json_object *evidence)
{
    bool is_guest =
        strcmp(sf_json_get_text_or(evidence, "walker", ""), sf_graded_name(SF_GRADED_GUEST)) == 0;
    return is_guest ? SF_GRADED_GUEST : SF_GRADED_SUREFOOT;
}

static enum sf_rank rank_of(json_object *evidence)
{
    const char *name =
        sf_json_get_text_or(evidence, "kind", sf_json_get_text_or(evidence, "verdict", ""));
    enum sf_rank rank = SF_RANK_FALSE_FRAME;
    while (rank > SF_RANK_EXACT && strcmp(sf_rank_name(rank), name) != 0)
        rank--;
    return rank;
}

static void write_stacks(const struct page *page, json_object *evidence)
{
    FILE *file = page->file;
    fputs("<table class=\"stacks\"><tr><th>", file);
    write_title(page, walker_of(evidence));
    write_text(file, "<th>The truth, from ", sf_json_get_text(evidence, "source"), "");
    if (sf_json_get_text(evidence, "note"))
        write_text(file, " (", sf_json_get_text(evidence, "note"), ")");
    json_object *rows = sf_json_get(evidence, "rows");
    for (size_t i = 0; i < sf_json_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        const char *mark = sf_json_get_text(row, "mark"),
                   *absent = mark && sf_json_get_text(evidence, "kind") ? "(no frame)" : "";
        if (sf_json_get(row, "left_out")) {
            fprintf(file, "\n<tr><td class=\"left-out\" colspan=\"2\">%" PRIu64 " more",
                    sf_json_get_number(row, "left_out"));
            continue;
        }
        write_text(file, "\n<tr class=\"", mark, "\">");
        write_text(file, "<td>", sf_json_get_text_or(row, "walk", absent), "");
        write_text(file, "<td>", sf_json_get_text_or(row, "truth", absent), "");
    }
    fputs("</table>\n", file);
}

static void write_snapshot(const struct page *page, json_object *evidence)
{
    FILE *file = page->file;
    write_stacks(page, evidence);
    fprintf(file, "<p>Snapshot %" PRIu64, sf_json_get_number(evidence, "snapshot"));
    write_text(file, ", in ", sf_json_get_text(evidence, "code"), ": ");
    write_text(file, "", sf_json_get_text(evidence, "cause"),
               ". To replay it, in this report's folder:</p>\n");
    write_text(file, "<pre class=\"wraps replay\">", sf_json_get_text(evidence, "replay"),
               "</pre>\n");
}

/* The worst snapshot of the walker in the first column. */
static json_object *find_lead(const struct page *page, json_object **its_run)
{
    json_object *runs = sf_json_get(page->report, "runs"), *lead = NULL;
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        json_object *run = json_object_array_get_idx(runs, i), *all = sf_json_get(run, "evidence");
        for (size_t j = 0; sf_is_blamed(run, page->walkers[0]) && j < sf_json_length(all); j++) {
            json_object *evidence = json_object_array_get_idx(all, j);
            if (walker_of(evidence) == page->walkers[0] &&
                (!lead || rank_of(evidence) > rank_of(lead))) {
                lead = evidence;
                *its_run = run;
            }
        }
    }
    return lead;
}

/* What has failed, before anything else: a snapshot if there is one, or else the first fatal
 * finding. */
static void write_lead(const struct page *page)
{
    json_object *run = NULL, *lead = find_lead(page, &run);
    if (lead) {
        fputs("<section id=\"failure\"><h2>", page->file);
        write_title(page, walker_of(lead));
        write_text(page->file, ": ", sf_rank_title(rank_of(lead)), "");
        write_text(page->file, " in ", sf_json_get_text(run, "name"), "</h2>\n");
        write_snapshot(page, lead);
        write_text(page->file, "<p>", sf_json_get_text(run, "failure"), "</p></section>\n");
        return;
    }
    const char *finding = sf_first_fatal_finding(page->report);
    if (finding)
        write_text(page->file, "<section id=\"failure\"><h2>", finding, "</h2></section>\n");
}

/* Only a walker that fails the run is red. */
static void write_cell(const struct page *page, json_object *run, enum sf_graded walker)
{
    json_object *counts = sf_counts_of(run, walker);
    bool is_clean =
        !sf_json_get_number(counts, "wrong") && !sf_json_get_number(counts, "incomplete");
    const char *look = is_clean ? "good" : "partial";
    if (!sf_verdict_total(counts))
        look = "none";
    fprintf(page->file, "<span class=\"%s\" data-walker=\"%s\"><b class=\"who\">",
            sf_is_blamed(run, walker) ? "bad" : look, sf_graded_name(walker));
    write_title(page, walker);
    fputs("</b>", page->file);
    for (enum sf_rank rank = SF_RANK_COUNT; rank-- > 0;)
        fprintf(page->file, "%s<i>%" PRIu64 " %s%s</i> ", rank == SF_RANK_POSITION ? "<small>" : "",
                sf_json_count(counts, rank), sf_rank_title(rank), rank == SF_RANK_EXACT ? "" : ",");
    fprintf(page->file, "<i>of %" PRIu64 "</i></small></span>", sf_verdict_total(counts));
}

static void write_details(const struct page *page, json_object *run)
{
    FILE *file = page->file;
    json_object *evidence = sf_json_get(run, "evidence");
    fputs("<div>", file);
    if (sf_json_get_text(run, "failure"))
        write_text(file, "<h3>Failure</h3><p>", sf_json_get_text(run, "failure"), "</p>\n");
    if (sf_json_length(sf_json_get(run, "failing_walkers")) && !sf_json_length(evidence))
        fputs("<p>No snapshot shows it.</p>\n", file);
    for (size_t i = 0; i < sf_json_length(evidence); i++) {
        fputs("<h3>The walk beside the truth</h3>", file);
        write_snapshot(page, json_object_array_get_idx(evidence, i));
    }
    if (sf_json_get_text(run, "explanation"))
        write_text(file, "<h3>The code, as Surefoot reads it</h3><pre>",
                   sf_json_get_text(run, "explanation"), "</pre>\n");
    write_text(file, "<p>Its log is <a href=\"", sf_json_get_text(run, "name"), "/log\">");
    write_text(file, "", sf_json_get_text(run, "name"), "/log</a>.</p></div>\n");
}

/* The run's own cell is red if it has failed through no walker's fault. */
static void write_run(const struct page *page, json_object *run)
{
    FILE *file = page->file;
    bool opens = sf_json_get_text(run, "folder"), has_failed = sf_json_get_text(run, "failure");
    const char *skipped = sf_json_get_text(run, "skipped");
    fputs(opens ? "<details><summary class=\"row\">" : "<div class=\"row\">", file);
    fputs(has_failed && !sf_json_length(sf_json_get(run, "failing_walkers"))
              ? "<span class=\"bad\">"
              : "<span>",
          file);
    write_text(file, "<span class=\"name\">", sf_json_get_text(run, "name"), "</span>");
    fputs(has_failed ? " <b class=\"failed\">failed</b>" : "", file);
    write_text(file, "<small>", sf_json_get_text(run, "cases"), "</small></span>");
    if (skipped)
        write_text(file, "<span class=\"none skipped\">Skipped: ", skipped, "</span>");
    for (size_t i = 0; !skipped && i < page->walker_count; i++)
        write_cell(page, run, page->walkers[i]);
    fputs(opens ? "</summary>\n" : "</div>\n", file);
    if (!opens)
        return;
    write_details(page, run);
    fputs("</details>\n", file);
}

static void write_runs(const struct page *page, json_object *runs, bool those_that_failed)
{
    for (size_t i = 0; i < sf_json_length(runs); i++) {
        json_object *run = json_object_array_get_idx(runs, i);
        if ((sf_json_get_text(run, "failure") != NULL) == those_that_failed)
            write_run(page, run);
    }
}

static void write_grid(const struct page *page)
{
    json_object *runs = sf_json_get(page->report, "runs");
    if (!sf_json_length(runs))
        return;
    fprintf(
        page->file,
        "<section style=\"--walkers: %zu\"><h2>Hard cases</h2>\n<p>Red is what fails a run; amber "
        "is a fault that does not. An underlined run opens to its stacks and code.</p>\n"
        "<div class=\"row titles\"><b>Run</b>",
        page->walker_count);
    for (size_t i = 0; i < page->walker_count; i++) {
        fputs("<b>", page->file);
        write_title(page, page->walkers[i]);
        fputs("</b>", page->file);
    }
    fputs("</div>\n", page->file);
    write_runs(page, runs, true);
    write_runs(page, runs, false);
    fputs("</section>\n", page->file);
}

bool sf_write_validation_page(json_object *report, const char *path, struct sf_error *error)
{
    char *summary = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&summary, &size);
    if (!memory)
        return sf_fail_no_memory(error);
    sf_print_validation(memory, report, NULL);
    fclose(memory);

    struct page page = {sf_report_open(path, error), .report = report};
    page.walker_count = sf_order_walkers(report, page.walkers);
    if (page.file) {
        fprintf(page.file, "%s<h1 class=\"%s\">", head,
                json_object_get_boolean(sf_json_get(report, "passed")) ? "good" : "bad");
        sf_print_conclusion(page.file, report);
        fputs("</h1>\n", page.file);
        write_lead(&page);
        write_grid(&page);
        write_text(page.file, "<h2>Summary</h2>\n<pre class=\"wraps\">", summary, "</pre>\n");
    }
    free(summary);
    return page.file && sf_report_close(page.file, path, error);
}
