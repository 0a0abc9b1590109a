#include "replay/check/side_by_side.h"

#include "replay/read/base/clean_text.h"
#include "replay/read/stack/frame_text.h"

#include <inttypes.h>
#include <string.h>

#define COLUMN_WIDTH 64
/* Rows on each side of the first difference. */
#define CONTEXT_ROWS 12
#define TEXT_SIZE 1024

struct column {
    const struct sf_shown_walk *walk;
    size_t count;
    size_t first_difference; /* the first frame that differs */
};

static void append_bci(char *text, int32_t bci, int32_t line)
{
    size_t size = strlen(text);
    if (bci != SF_NO_BCI)
        snprintf(text + size, TEXT_SIZE - size, " @%" PRId32, bci);
    else if (line)
        snprintf(text + size, TEXT_SIZE - size, " line %" PRId32, line);
}

static void answer_text(const struct sf_answer_frame *frame, char *text)
{
    if (frame->flags & SF_CLAIM_HOLE)
        snprintf(text, TEXT_SIZE, "(unknown frames)");
    else if (frame->name)
        snprintf(text, TEXT_SIZE, "%.*s", (int)strcspn(frame->name, "("), frame->name);
    else if (frame->pc)
        snprintf(text, TEXT_SIZE, "pc 0x%" PRIx64 " sp 0x%" PRIx64, frame->pc, frame->sp);
    else
        snprintf(text, TEXT_SIZE, "(unnamed method)");
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
    append_bci(text, frame->bci, frame->line);
}

static void frame_text(struct sf_walker *walker, const struct sf_frame *frame, bool with_address,
                       char *text)
{
    struct sf_description names;
    sf_describe(walker, frame, &names);
    sf_frame_name(frame, &names, text, TEXT_SIZE / 2);
    append_bci(text, frame->bci, 0);
    size_t size = strlen(text);
    if (with_address)
        snprintf(text + size, TEXT_SIZE - size, " pc 0x%" PRIx64 " sp 0x%" PRIx64, frame->pc,
                 frame->sp);
    else
        snprintf(text + size, TEXT_SIZE - size, " [%s]", sf_frame_label(frame));
}

/* A long name keeps its end, which is the part that tells frames apart. */
static void print_cell(const char *text, bool pad)
{
    char clean[TEXT_SIZE];
    size_t size = strlen(sf_text_clean(text, clean, sizeof clean));
    const char *shown = size > COLUMN_WIDTH ? clean + size - (COLUMN_WIDTH - 2) : clean;
    while ((*shown & 0xc0) == 0x80)
        shown++;
    const char *dots = shown == clean ? "" : "..";
    printf("%s%-*s", dots, pad ? COLUMN_WIDTH - (int)strlen(dots) : 0, shown);
}

/* Rows are numbered from the first difference, so that the two columns meet there. */
static bool cell_text(const struct column *column, long row, bool with_address, char *text)
{
    size_t index = column->first_difference + (size_t)row;
    const struct sf_shown_walk *walk = column->walk;
    text[0] = '\0';
    if (index >= column->count)
        return false;
    if (walk->answer)
        answer_text(&walk->answer->frames[index], text);
    else if (index < walk->trace->count)
        frame_text(walk->walker, &walk->trace->frames[index], with_address, text);
    else
        snprintf(text, TEXT_SIZE, "(%s)", sf_end_name(walk->trace->end));
    return true;
}

static const struct sf_answer *truth_to_show(const struct sf_snapshot *snapshot,
                                             const struct sf_grade *grade)
{
    static const struct sf_answer none = {0};
    for (size_t i = 0; !grade->truth && i < snapshot->answer_count; i++)
        if (!(snapshot->answers[i].flags & (SF_ANSWER_GRADED | SF_LISTS_READING)))
            return &snapshot->answers[i];
    return grade->truth ? grade->truth : &none;
}

void sf_print_side_by_side(const struct sf_shown_walk *walk, const struct sf_snapshot *snapshot,
                           const struct sf_grade *grade)
{
    const struct sf_answer *answer = truth_to_show(snapshot, grade);
    struct sf_shown_walk truth = {.answer = answer};
    struct column left = {walk, walk->answer ? walk->answer->frame_count : walk->trace->count + 1,
                          grade->judgement.walk_index};
    struct column right = {&truth, answer->frame_count, grade->judgement.truth_index};
    bool with_address = grade->truth && right.first_difference < right.count &&
                        answer->frames[right.first_difference].pc;

    char text[TEXT_SIZE], other[TEXT_SIZE];
    printf("    %-*s  %s", COLUMN_WIDTH, walk->title, sf_source_name(answer->source));
    if (answer->note)
        printf(" (%s)", sf_text_clean(answer->note, text, sizeof text));
    putchar('\n');
    long rows = walk->in_full ? (long)(left.count + right.count) : CONTEXT_ROWS;
    for (long row = -rows; row <= rows; row++) {
        bool has_left = cell_text(&left, row, with_address && row == 0, text);
        if (!cell_text(&right, row, false, other) && !has_left)
            continue;
        fputs(row == 0 && grade->truth ? "  > " : "    ", stdout);
        print_cell(text, *other);
        fputs(*other ? "  " : "", stdout);
        print_cell(other, false);
        putchar('\n');
    }
    putchar('\n');
}
