/* The report as one HTML page, with no script and nothing to fetch. */
#include "replay/show/markup.h"
#include "replay/validate/validation.h"
#include "walker/api/base.h"

#include <inttypes.h>
#include <stdlib.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Surefoot validation</title>\n<style>\n"
    "body { font: 15px system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 "
    "1rem; "
    "color: #1c1c1c; background: #fff }\n"
    "pre { overflow-x: auto; background: #f5f5f5; padding: .8rem; font-size: 13px }\n"
    ".row { display: grid; grid-template-columns: 19rem; grid-auto-flow: column; "
    "grid-auto-columns: 1fr; gap: 2px; margin-bottom: 2px }\n"
    ".row > * { padding: .3rem .6rem } .row small { display: block; color: #555 }\n"
    "summary.row { cursor: pointer } summary.row > :first-child { text-decoration: underline }\n"
    "details > :not(summary) { margin-left: 1rem }\n"
    ".good { background: #dcf2dc } .partial { background: #fbf0cc } .bad { background: #f8d4d4 }\n"
    ".none { background: #f0f0f0; color: #555 } h1 { font-size: 1.3rem; padding: .8rem }\n"
    "</style>\n";

static const char *const walkers[] = {"surefoot", "guest", "agct"};

static void write_cell(FILE *file, json_object *counts, bool run_failed)
{
    uint64_t wrong = sf_json_get_number(counts, "wrong");
    uint64_t incomplete = sf_json_get_number(counts, "incomplete");
    const char *look = incomplete ? "partial" : "good";
    if (!sf_verdict_total(counts))
        look = "none";
    fprintf(file,
            "<span class=\"%s\">%" PRIu64 " wrong, %" PRIu64 " incomplete<small>%" PRIu64
            " exact of %" PRIu64 "</small></span>",
            wrong || run_failed ? "bad" : look, wrong, incomplete,
            sf_json_get_number(counts, "exact"), sf_verdict_total(counts));
}

static void write_part(FILE *file, json_object *run, const char *key, const char *title)
{
    if (!sf_json_get_text(run, key))
        return;
    fprintf(file, "<h3>%s</h3><pre>", title);
    sf_markup_print(file, sf_json_get_text(run, key));
    fputs("</pre>\n", file);
}

static void write_run(FILE *file, json_object *run, json_object *totals)
{
    bool opens = sf_json_get_text(run, "folder");
    const char *skipped = sf_json_get_text(run, "skipped");
    json_object *scores = sf_json_get(run, "walkers");
    bool failed_otherwise = sf_json_get_text(run, "failure") &&
                            !sf_json_get_number(sf_json_get(scores, "guest"), "wrong");
    fputs(opens ? "<details><summary class=\"row\"><span>" : "<div class=\"row\"><span>", file);
    sf_markup_print(file, sf_json_get_text(run, "name"));
    fputs("<small>", file);
    sf_markup_print(file, sf_json_get_text(run, "cases"));
    fputs("</small></span>", file);
    if (skipped)
        fprintf(file, "<span class=\"none\">Skipped: %s</span>", skipped);
    for (size_t i = 0; !skipped && i < SF_COUNT_OF(walkers); i++)
        if (sf_json_get(totals, walkers[i]))
            write_cell(file, sf_json_get(scores, walkers[i]), i == 0 && failed_otherwise);
    fputs(opens ? "</summary>\n" : "</div>\n", file);
    write_part(file, run, "failure", "Failure");
    write_part(file, run, "folder", "Logs");
    write_part(file, run, "replay", "Replay");
    write_part(file, run, "stacks", "The walk beside the truth");
    write_part(file, run, "explanation", "The code");
    fputs(opens ? "</details>\n" : "", file);
}

static void write_grid(FILE *file, json_object *report)
{
    json_object *runs = sf_json_get(report, "runs"), *totals = sf_json_get(report, "walkers");
    if (!sf_json_length(runs))
        return;
    fputs(
        "<h2>Hard cases</h2>\n<p>An underlined run opens to its stacks and code. AGCT's faults do "
        "not fail a run.</p>\n<div class=\"row\"><b>Run</b>",
        file);
    for (size_t i = 0; i < SF_COUNT_OF(walkers); i++)
        if (sf_json_get(totals, walkers[i]))
            fprintf(file, "<b>%s</b>", walkers[i]);
    fputs("</div>\n", file);
    for (size_t i = 0; i < sf_json_length(runs); i++)
        write_run(file, json_object_array_get_idx(runs, i), totals);
}

bool sf_write_validation_page(json_object *report, const char *path, struct sf_error *error)
{
    char *summary = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&summary, &size);
    if (!memory)
        return sf_fail_no_memory(error);
    sf_print_validation(memory, report, false);
    fclose(memory);

    FILE *file = sf_report_open(path, error);
    if (file) {
        fprintf(file, "%s<h1 class=\"%s\">", head,
                json_object_get_boolean(sf_json_get(report, "passed")) ? "good" : "bad");
        sf_print_conclusion(file, report);
        fputs("</h1>\n<pre>", file);
        sf_markup_print(file, summary);
        fputs("</pre>\n", file);
        write_grid(file, report);
    }
    free(summary);
    return file && sf_report_close(file, path, error);
}
