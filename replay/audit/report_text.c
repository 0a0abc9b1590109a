#include "replay/audit/report.h"
#include "replay/read/base/clean_text.h"

#include <inttypes.h>

/* How many are shown for each kind of code. */
static const unsigned shown_findings[] = {
    [SF_INCONSISTENT] = 10, [SF_NO_RULE] = 10, [SF_UNDECODED] = 3, [SF_UNREACHED] = 1};

static const struct column {
    const char *member, *title;
} columns[] = {
    {"blobs", "Blobs"},
    {"instructions", "Instructions"},
    {"no_rule", "No rule"},
    {"edges", "   Edges"},
    {"inconsistent", "Inconsistent"},
    {"unchecked", "Unchecked"},
    {"unreached", "Bytes unreached"},
    {"undecoded", "Undecoded"},
};

static bool has_text(json_object *object, const char *key, const char *text)
{
    return strcmp(sf_json_get_text_or(object, key, ""), text) == 0;
}

static const char *comparison_text(json_object *finding)
{
    static const char *const texts[][2] = {
        {"next_rule", "across the marked edge"},
        {"return_rule", "between the call and its return address"},
        {"entry", "from what this entry declares"},
        {"frame_size", "from what the declared frame size gives"},
        {"return", "from what the return uses"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(texts); i++)
        if (has_text(finding, "compared_with", texts[i][0]))
            return texts[i][1];
    return "";
}

static void print_title(FILE *stream, json_object *finding)
{
    for (unsigned type = 0; type < SF_FIRST_UNCHECKED; type++)
        if (has_text(finding, "type", sf_finding_words[type].name))
            fputs(sf_finding_words[type].meaning, stream);
    fprintf(stream, " in %s code, ", sf_json_get_text_or(finding, "kind", ""));
    sf_text_print(stream, sf_json_get_text_or(finding, "name", "with no name"));
    uint64_t count = sf_json_get_number(finding, "count");
    if (sf_json_get_text(finding, "differs"))
        fprintf(stream, ": %s differs %s\n", sf_json_get_text(finding, "differs"),
                comparison_text(finding));
    else if (sf_json_get_text(finding, "compared_with"))
        fputs(": a call's return address\n", stream);
    else
        fprintf(stream, ": %" PRIu64 " %s%s\n", count,
                has_text(finding, "type", "no_rule") ? "instruction" : "byte",
                count == 1 ? "" : "s");
}

void sf_print_audit_finding(FILE *stream, json_object *finding)
{
    print_title(stream, finding);
    json_object *code = sf_json_get(finding, "code");
    for (size_t i = 0; i < sf_json_length(code); i++) {
        json_object *line = json_object_array_get_idx(code, i);
        uint64_t pc = sf_json_get_address(line, "pc");
        const char *mark = pc == sf_json_get_address(finding, "target") ? "->" : "";
        fprintf(stream, "  %2s 0x%" PRIx64 "  %-44s %s\n",
                pc == sf_json_get_address(finding, "pc") ? "=>" : mark, pc,
                sf_json_get_text_or(line, "text", ""), sf_json_get_text_or(line, "rule", ""));
    }
    fputc('\n', stream);
}

static void print_findings(FILE *stream, json_object *findings, enum sf_finding_type type)
{
    const char *kind = "";
    unsigned shown = 0;
    for (size_t i = 0; i < sf_json_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        if (!has_text(finding, "type", sf_finding_words[type].name))
            continue;
        shown = has_text(finding, "kind", kind) ? shown + 1 : 1;
        kind = sf_json_get_text_or(finding, "kind", "");
        if (shown <= shown_findings[type])
            sf_print_audit_finding(stream, finding);
    }
}

/* With no counts, the titles. */
static void print_row(FILE *stream, const char *name, json_object *counts)
{
    fprintf(stream, "%-14s", name);
    for (size_t i = 0; i < SF_COUNT_OF(columns); i++) {
        if (counts)
            fprintf(stream, "  %*" PRIu64, (int)strlen(columns[i].title),
                    sf_json_get_number(counts, columns[i].member));
        else
            fprintf(stream, "  %s", columns[i].title);
    }
    fputc('\n', stream);
}

static void print_unchecked(FILE *stream, json_object *report)
{
    if (sf_json_get_number(report, "unchecked"))
        fputs("\nEdges that could not be checked, because\n", stream);
    for (unsigned type = SF_FIRST_UNCHECKED; type < SF_FINDING_TYPE_COUNT; type++) {
        uint64_t count = sf_json_get_number(sf_json_get(report, "unchecked_by_reason"),
                                            sf_finding_words[type].name);
        if (count)
            fprintf(stream, "%8" PRIu64 "  %s\n", count, sf_finding_words[type].meaning);
    }
}

void sf_print_audit(FILE *stream, json_object *report)
{
    for (unsigned type = SF_FIRST_UNCHECKED; type-- > 0;)
        print_findings(stream, sf_json_get(report, "findings"), type);
    print_row(stream, "Code", NULL);
    json_object_object_foreach(sf_json_get(report, "kinds"), kind, counts)
        print_row(stream, kind, counts);
    print_row(stream, "all", report);
    print_unchecked(stream, report);
    if (sf_json_get_number(report, "lost"))
        fprintf(stream, "\n%" PRIu64 " bytes of the code cache are missing or damaged.\n",
                sf_json_get_number(report, "lost"));
    json_object *vm = sf_json_get(report, "vm");
    fprintf(stream, "\n%s: JDK ",
            json_object_get_boolean(sf_json_get(report, "passed")) ? "Passed" : "FAILED");
    sf_text_print(stream, sf_json_get_text_or(vm, "version", "of unknown version"));
    fprintf(stream,
            " on %s has %" PRIu64 " inconsistent edges, and no rule for %" PRIu64 " of %" PRIu64
            " instructions.\n",
            sf_json_get_text_or(vm, "arch", ""), sf_json_get_number(report, "inconsistent"),
            sf_json_get_number(report, "no_rule"), sf_json_get_number(report, "instructions"));
}
