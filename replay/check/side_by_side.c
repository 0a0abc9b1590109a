#include "replay/check/side_by_side.h"

#include "oracle/judge/comparison.h"
#include "oracle/judge/names.h"
#include "replay/check/alignment.h"
#include "replay/read/base/clean_text.h"
#include "replay/read/stack/frame_text.h"
#include "walker/api/image.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define COLUMN_WIDTH 64
#define TEXT_SIZE 1024
/* Unless it is shown in full, a stack has so many rows around each of its first differences. */
#define ROWS_BEFORE 4
#define ROWS_AFTER 8
#define DIFFERENCES_SHOWN 3

struct comparison {
    const struct sf_shown_walk *shown;
    const struct sf_answer *answer, *listings;
    const struct sf_grade *grade;
    enum sf_name_detail detail;
    struct sf_account walk, truth;
    struct sf_alignment alignment;
    size_t first_row; /* of the first difference, or SF_NO_CLAIM */
};

__attribute__((format(printf, 2, 3))) static void append(char *text, const char *format, ...)
{
    size_t size = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + size, TEXT_SIZE - size, format, arguments);
    va_end(arguments);
}

static void append_bci(char *text, int32_t bci, int32_t line)
{
    if (bci != SF_NO_BCI)
        append(text, " @%" PRId32, bci);
    else if (line)
        append(text, " line %" PRId32, line);
}

static void append_address(char *text, uint64_t pc, uint64_t sp)
{
    append(text, "%spc 0x%" PRIx64, *text ? " " : "", pc);
    if (sp)
        append(text, " sp 0x%" PRIx64, sp);
}

/* The oracles name the code at a top frame's pc, and that just before a caller's. */
static void append_listed_name(const struct sf_answer *listings, uint64_t pc, char *text)
{
    for (size_t i = 0; listings && i + SF_FRAMES_PER_LISTING <= listings->frame_count;
         i += SF_FRAMES_PER_LISTING) {
        struct sf_listing listing = sf_listing_load(&listings->frames[i]);
        if (listing.name && listing.address && pc - listing.address <= 1) {
            char symbol[TEXT_SIZE], demangled[TEXT_SIZE];
            snprintf(symbol, sizeof symbol, "%.*s", (int)strcspn(listing.name, "\n"), listing.name);
            const char *name = sf_demangle(symbol, demangled, sizeof demangled);
            append(text, "%.*s", (int)strcspn(name, "("), name);
            return;
        }
    }
}

static void answer_text(const struct comparison *c, const struct sf_answer_frame *frame,
                        bool with_address, char *text)
{
    if (frame->flags & SF_CLAIM_HOLE) {
        append(text,
               frame->flags & SF_CLAIM_JAVA ? "(unknown frames)" : "(unknown stub or C frames)");
        return;
    }
    if (frame->name)
        append(text, "%.*s", (int)strcspn(frame->name, "("), frame->name);
    else if (frame->flags & SF_CLAIM_JAVA)
        append(text, "(unnamed method)");
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
    append_bci(text, frame->bci, frame->line);
    if (!*text && frame->pc)
        append_listed_name(c->listings, frame->pc, text);
    if (!*text || (with_address && frame->pc))
        append_address(text, frame->pc, frame->sp);
}

static void walk_text(const struct comparison *c, size_t index, bool with_address, char *text)
{
    const struct sf_shown_walk *shown = c->shown;
    if (shown->answer) {
        answer_text(c, &shown->answer->frames[index], with_address, text);
        if (shown->answer->frames[index].flags & SF_CLAIM_HOLE && shown->answer->status)
            snprintf(text, TEXT_SIZE, "(error %" PRId32 ")", shown->answer->status);
        return;
    }
    if (index == shown->trace->count) {
        append(text, "(%s)", sf_end_name(shown->trace->end));
        return;
    }
    const struct sf_frame *frame = &shown->trace->frames[index];
    struct sf_description names;
    sf_describe(shown->walker, frame, &names);
    sf_frame_name(frame, &names, text, TEXT_SIZE / 2);
    append_bci(text, frame->bci, 0);
    if (with_address)
        append_address(text, frame->pc, frame->sp);
    else
        append(text, " [%s]", sf_frame_label(frame));
}

static const struct sf_answer *truth_to_show(const struct sf_snapshot *snapshot,
                                             const struct sf_grade *grade)
{
    static const struct sf_answer none = {0};
    for (size_t i = 0; !grade->truth && i < snapshot->answer_count; i++)
        if (!(snapshot->answers[i].flags & SF_ANSWER_GRADED) &&
            snapshot->answers[i].flags & SF_CLAIM_BOTH)
            return &snapshot->answers[i];
    return grade->truth ? grade->truth : &none;
}

static uint64_t key_of_frame(void *context, const struct sf_frame *frame)
{
    const struct comparison *c = context;
    struct sf_description names;
    sf_describe(c->shown->walker, frame, &names);
    return sf_key_of_description(&names, c->detail);
}

static struct sf_account account_of_walk(struct comparison *c, struct sf_claim *claims)
{
    const struct sf_trace *trace = c->shown->trace;
    if (c->shown->answer)
        return sf_account_of_answer(c->shown->answer, c->detail, claims);
    struct sf_account account = sf_account_of_trace(trace, key_of_frame, c, claims);
    account.lists = sf_lists_of_trace(trace);
    return account;
}

/* Where the judge stopped; or, in a walk that is only incomplete, its first gap. */
static size_t find_first_row(const struct comparison *c)
{
    const struct sf_judgement *judgement = &c->grade->judgement;
    size_t first_difference = SF_NO_CLAIM;
    for (size_t i = 0; i < c->alignment.rows.count; i++) {
        struct sf_aligned_row row = c->alignment.rows.items[i];
        bool is_gap = row.walk != SF_NO_CLAIM && !sf_is_frame(&c->walk.claims[row.walk]);
        if (judgement->verdict == SF_VERDICT_INCOMPLETE && is_gap)
            return i;
        if (judgement->verdict != SF_VERDICT_WRONG)
            continue;
        if (row.differs && c->grade->truth)
            return i;
        if (first_difference == SF_NO_CLAIM &&
            (row.walk == judgement->walk_index ||
             (c->grade->truth && row.truth == judgement->truth_index)))
            first_difference = i;
    }
    return first_difference;
}

static void write_description(char *text, const char *kind, const char *name, const char *file,
                              int32_t line, const struct sf_listing *code)
{
    text[0] = '\0';
    append(text, "%s %.*s", kind, name ? (int)strcspn(name, "\n") : 0, name ? name : "");
    if (file && *file)
        append(text, line ? " (%s:%" PRId32 ")" : " (%s)", file, line);
    if (code->tier || code->compiler)
        append(text, " %s tier %u", sf_compiler_name(code->compiler), code->tier);
}

/* For a frame that is in the right place, but is not what the listings say. */
static void misdescription_texts(const struct comparison *c, char *walk, char *truth)
{
    static const char *const kinds[] = {[SF_LISTED_INTERPRETER] = "interpreter",
                                        [SF_LISTED_NMETHOD] = "nmethod",
                                        [SF_LISTED_STUB] = "stub",
                                        [SF_LISTED_LIBRARY] = "native"};
    const struct sf_listing *code = &c->grade->misdescribed.code;
    const struct sf_listing *method = &c->grade->misdescribed.method;
    const struct sf_frame *frame = &c->shown->trace->frames[c->grade->misdescribed.frame];
    struct sf_description names;
    sf_describe(c->shown->walker, frame, &names);
    write_description(walk, sf_frame_kind_name(frame->kind), names.name,
                      frame->method ? names.file : names.module, names.line,
                      &(struct sf_listing){.tier = frame->tier, .compiler = frame->compiler});
    const char *kind = code->is < SF_COUNT_OF(kinds) && code->is ? kinds[code->is] : "listed";
    if (method->is == SF_NOT_LISTED)
        write_description(truth, kind, code->name, code->file, 0, code);
    else
        write_description(truth, kind,
                          method->is == SF_LISTED_NATIVE_METHOD ? "native method" : "method",
                          method->file, method->line, code);
}

static struct sf_json row_json(const struct comparison *c, size_t index)
{
    struct sf_aligned_row row = c->alignment.rows.items[index];
    const char *mark = row.differs ? "differs" : NULL;
    bool with_address =
        row.differs && row.walk != SF_NO_CLAIM && row.truth != SF_NO_CLAIM &&
        sf_claim_difference(&c->walk.claims[row.walk], &c->truth.claims[row.truth], true);
    char walk[TEXT_SIZE] = "", truth[TEXT_SIZE] = "";
    if (row.walk != SF_NO_CLAIM)
        walk_text(c, row.walk, with_address, walk);
    if (row.truth != SF_NO_CLAIM)
        answer_text(c, &c->answer->frames[row.truth], with_address, truth);
    const struct sf_misdescribed *misdescribed = &c->grade->misdescribed;
    if (misdescribed->cause && misdescribed->cause == c->grade->judgement.cause &&
        row.walk == misdescribed->frame)
        misdescription_texts(c, walk, truth);
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "walk", walk);
    sf_json_add_text(&json, "truth", truth);
    sf_json_add_text(&json, "mark", index == c->first_row ? "first" : mark);
    return json;
}

static void add_left_out(struct sf_json *rows, size_t count)
{
    if (!count)
        return;
    struct sf_json row = sf_json_object();
    sf_json_add_number(&row, "left_out", true, (int64_t)count);
    sf_json_add(rows, NULL, row);
}

/* A hole for frames of which the walk says nothing would only be in the way. */
static void drop_idle_holes(struct comparison *c)
{
    size_t kept = 0;
    for (size_t i = 0; i < c->alignment.rows.count; i++) {
        struct sf_aligned_row row = c->alignment.rows.items[i];
        const struct sf_claim *truth =
            row.truth == SF_NO_CLAIM ? NULL : &c->truth.claims[row.truth];
        if (!truth || sf_is_frame(truth) || truth->flags & c->walk.lists)
            c->alignment.rows.items[kept++] = row;
    }
    c->alignment.rows.count = kept;
}

static struct sf_json rows_json(const struct comparison *c)
{
    struct sf_json rows = sf_json_array();
    size_t count = c->alignment.rows.count, next = 0;
    size_t first = c->first_row == SF_NO_CLAIM || c->shown->in_full ? 0 : c->first_row;
    for (size_t i = first, shown = 0; i < count && shown < DIFFERENCES_SHOWN; i++) {
        if (i != first && (i < next || !c->alignment.rows.items[i].differs))
            continue;
        if (i > next + ROWS_BEFORE) {
            add_left_out(&rows, i - ROWS_BEFORE - next);
            next = i - ROWS_BEFORE;
        }
        for (; next < count && (c->shown->in_full || next <= i + ROWS_AFTER); next++)
            sf_json_add(&rows, NULL, row_json(c, next));
        shown++;
    }
    add_left_out(&rows, count - next);
    return rows;
}

struct sf_json sf_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                               const struct sf_grade *grade)
{
    struct comparison c = {walk, truth_to_show(snapshot, grade), sf_stored_listings(snapshot),
                           .grade = grade};
    c.detail = sf_detail_of_answer(c.answer);
    size_t walked = walk->answer ? walk->answer->frame_count : walk->trace->count + 1;
    struct sf_claim *claims = calloc(walked + c.answer->frame_count + 1, sizeof *claims);
    struct sf_json stacks = sf_json_object();
    sf_json_add_text(&stacks, "walker", walk->title);
    sf_json_add_text(&stacks, "source", sf_source_name(c.answer->source));
    sf_json_add_text(&stacks, "note", c.answer->note);
    if (claims) {
        c.walk = account_of_walk(&c, claims);
        c.truth = sf_account_of_answer(c.answer, c.detail, claims + walked);
    }
    if (claims && sf_align(&c.walk, &c.truth, sf_rank_of(&grade->judgement) == SF_RANK_POSITION,
                           &c.alignment)) {
        drop_idle_holes(&c);
        c.first_row = find_first_row(&c);
        sf_json_add(&stacks, "rows", rows_json(&c));
    } else {
        stacks.failed = true;
    }
    free(c.alignment.rows.items);
    free(claims);
    return stacks;
}

/* A long name keeps its end, which is the part that tells frames apart. */
static void write_cell(FILE *stream, const char *text, bool pad)
{
    char clean[TEXT_SIZE];
    size_t size = strlen(sf_text_clean(text, clean, sizeof clean));
    const char *shown = size > COLUMN_WIDTH ? clean + size - (COLUMN_WIDTH - 2) : clean;
    while ((*shown & 0xc0) == 0x80)
        shown++;
    const char *dots = shown == clean ? "" : "..";
    fprintf(stream, "%s%-*s", dots, pad ? COLUMN_WIDTH - (int)strlen(dots) + 2 : 0, shown);
}

void sf_write_side_by_side(FILE *stream, json_object *stacks)
{
    char note[TEXT_SIZE];
    fputs("    ", stream);
    write_cell(stream, sf_json_get_text_or(stacks, "walker", ""), true);
    write_cell(stream, sf_json_get_text_or(stacks, "source", ""), false);
    if (sf_json_get_text(stacks, "note"))
        fprintf(stream, " (%s)",
                sf_text_clean(sf_json_get_text(stacks, "note"), note, sizeof note));
    putc('\n', stream);
    json_object *rows = sf_json_get(stacks, "rows");
    for (size_t i = 0; i < sf_json_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        const char *mark = sf_json_get_text(row, "mark"),
                   *truth = sf_json_get_text_or(row, "truth", "");
        if (sf_json_get(row, "left_out")) {
            fprintf(stream, "    ... %" PRIu64 " more\n", sf_json_get_number(row, "left_out"));
            continue;
        }
        bool is_first = mark && strcmp(mark, "first") == 0;
        fputs(mark ? (is_first ? "  > " : "  ! ") : "    ", stream);
        write_cell(stream, sf_json_get_text_or(row, "walk", ""), *truth);
        write_cell(stream, truth, false);
        putc('\n', stream);
    }
    putc('\n', stream);
}

void sf_print_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                           const struct sf_grade *grade)
{
    struct sf_json stacks = sf_side_by_side(walk, snapshot, grade);
    sf_write_side_by_side(stdout, stacks.value);
    json_object_put(stacks.value);
}
