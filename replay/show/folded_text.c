/* The default text of `walk`: the findings, a count of the threads, and each distinct stack once.
 */
#include "replay/read/base/clean_text.h"
#include "replay/show/folded_stack.h"
#include "replay/show/folding.h"
#include "replay/show/stack_text.h"
#include "replay/show/style.h"

#include <stdlib.h>
#include <string.h>

#define MEMBERS_NAMED 3
#define MEMBER_SIZE 80

static const char *const states[] = {"RUNNABLE", "BLOCKED",    "WAITING", "TIMED_WAITING",
                                     "NEW",      "TERMINATED", NULL};

struct thread_group {
    char *text; /* the first thread's title and stack */
    size_t count;
    char members[MEMBERS_NAMED][MEMBER_SIZE];
};

struct folded_threads {
    SF_ARRAY(struct thread_group) groups;
    struct sf_map by_likeness;
    size_t in_state[SF_COUNT_OF(states)];
};

static bool begin(struct sf_output *output)
{
    output->state = calloc(1, sizeof(struct folded_threads));
    return output->state;
}

typedef bool printer(struct sf_output *output, const struct sf_walked_thread *walked);

/* What it would print. NULL if memory ran out. */
static char *capture(printer *print, struct sf_output output, const struct sf_walked_thread *walked)
{
    char *text = NULL;
    size_t size = 0;
    output.stream = open_memstream(&text, &size);
    bool printed = output.stream && print(&output, walked);
    if (output.stream && fclose(output.stream) == 0 && printed)
        return text;
    free(text);
    return NULL;
}

static bool print_thread(struct sf_output *output, const struct sf_walked_thread *walked)
{
    sf_print_thread_title(output, walked);
    return sf_print_folded_stack(output, walked);
}

static void name_member(const struct sf_input *input, const struct sf_walked_thread *walked,
                        char *member)
{
    char name[MEMBER_SIZE - 2];
    if (input->numbered)
        snprintf(member, MEMBER_SIZE, "%zu", walked->index);
    else if (walked->thread->name)
        snprintf(member, MEMBER_SIZE, "\"%s\"",
                 sf_text_clean(walked->thread->name, name, sizeof name));
    else
        snprintf(member, MEMBER_SIZE, "(unnamed)");
}

static bool add_thread(const struct sf_output *output, const struct sf_walked_thread *walked)
{
    struct folded_threads *folded = output->state;
    const char *state = walked->thread->state;
    size_t index = 0;
    while (states[index] && !(state && strcmp(state, states[index]) == 0))
        index++;
    folded->in_state[index]++;

    uint64_t likeness = sf_thread_likeness(walked);
    if (!sf_map_find(&folded->by_likeness, likeness)) {
        char *text = capture(print_thread, *output, walked);
        if (!text || !sf_map_put(&folded->by_likeness, likeness, folded->groups.count) ||
            !sf_array_push(&folded->groups, (struct thread_group){.text = text})) {
            free(text);
            return false;
        }
    }
    struct thread_group *group =
        &folded->groups.items[*sf_map_find(&folded->by_likeness, likeness)];
    if (group->count < MEMBERS_NAMED)
        name_member(output->input, walked, group->members[group->count]);
    group->count++;
    return true;
}

static bool print_plain_summary(struct sf_output *output, const struct sf_walked_thread *none)
{
    (void)none;
    return sf_print_summary(output);
}

/* Each line after the first that is not indented heads a finding. */
static bool print_summary(const struct sf_output *output)
{
    char *text = capture(print_plain_summary, *output, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        bool is_headline = line != text && line[0] != ' ';
        sf_set_style(output->stream, output->has_colour && is_headline, SF_STYLE_FINDING);
        fputs(line, output->stream);
        sf_set_style(output->stream, output->has_colour && is_headline, SF_STYLE_PLAIN);
        fputc('\n', output->stream);
    }
    bool printed = text;
    free(text);
    return printed;
}

/* A log and a pack of samples know no states. */
static void print_states(const struct sf_output *output, const struct folded_threads *folded)
{
    size_t stateless = folded->in_state[SF_COUNT_OF(states) - 1];
    if (stateless == output->shown)
        return;
    const char *separator = "Threads: ";
    for (size_t i = 0; i < SF_COUNT_OF(states); i++) {
        if (!folded->in_state[i])
            continue;
        fprintf(output->stream, "%s%zu %s", separator, folded->in_state[i],
                states[i] ? states[i] : "without a Java state");
        separator = ", ";
    }
    fputc('\n', output->stream);
}

static void print_group(const struct sf_output *output, const struct thread_group *group)
{
    FILE *stream = output->stream;
    fputc('\n', stream);
    if (group->count > 1) {
        fprintf(stream, "%zu %s have this stack", group->count,
                output->input->numbered ? "snapshots" : "threads");
        for (size_t i = 0; i < group->count && i < MEMBERS_NAMED; i++)
            fprintf(stream, "%s%s", i ? ", " : ": ", group->members[i]);
        if (group->count > MEMBERS_NAMED)
            fprintf(stream, " and %zu more", group->count - MEMBERS_NAMED);
        fputs(". The first is\n", stream);
    }
    fputs(group->text, stream);
}

static bool end(const struct sf_output *output)
{
    const struct folded_threads *folded = output->state;
    if (!print_summary(output))
        return false;
    print_states(output, folded);
    for (size_t i = 0; i < folded->groups.count; i++)
        print_group(output, &folded->groups.items[i]);
    return true;
}

static void destroy(void *state)
{
    struct folded_threads *folded = state;
    for (size_t i = 0; i < folded->groups.count; i++)
        free(folded->groups.items[i].text);
    free(folded->groups.items);
    sf_map_deinit(&folded->by_likeness);
    free(folded);
}

const struct sf_format sf_folded_format = {begin, add_thread, end, destroy};
