#include "replay/show/input.h"

#include "replay/read/input/thread_walk.h"
#include "replay/show/style.h"

#include <stdlib.h>
#include <string.h>

enum sf_result sf_close_and_print_notes(struct sf_input *input, enum sf_result status)
{
    if (!input)
        return status;
    struct sf_input notes_holder = {.notes = input->notes};
    if (input->cut_off)
        status = SF_RESULT_UNUSABLE;
    memset(&input->notes, 0, sizeof input->notes);
    sf_input_close(input);
    for (size_t i = 0; i < notes_holder.notes.count; i++) {
        sf_print_message("%s", notes_holder.notes.items[i]);
        free(notes_holder.notes.items[i]);
    }
    free((void *)notes_holder.notes.items);
    return status;
}

bool sf_show_threads(const struct sf_selection *selection, struct sf_input *input,
                     const struct sf_format *format, FILE *stream, bool has_colour, bool *complete)
{
    struct sf_cause cause = {0};
    struct sf_output output = {.stream = stream,
                               .input = input,
                               .cause = input->crash ? &cause : NULL,
                               .has_colour = has_colour};
    struct sf_walked_thread walked = {0};
    bool shown = (!input->crash || sf_cause_init(&cause, input)) && format->begin(&output);
    while (shown && !ferror(stream) &&
           (walked.thread = sf_selection_next(selection, input, &walked.index))) {
        shown =
            sf_input_walk(input, walked.thread, &walked.stack) && format->thread(&output, &walked);
        *complete &= sf_stack_is_complete(&walked.stack);
        sf_stack_deinit(&walked.stack);
        output.shown++;
        walked.index++;
    }
    *complete &= output.shown > 0;
    shown = shown && (!format->end || format->end(&output));
    if (output.state)
        format->destroy(output.state);
    sf_cause_deinit(&cause);
    return shown;
}

enum sf_result sf_show_and_close(struct sf_input *input, const struct sf_selection *selection,
                                 const struct sf_format *format)
{
    /* For --pid the output is buffered, so that a slow reader of it cannot keep the JVM stopped. */
    char *buffered = NULL;
    size_t buffered_size = 0;
    FILE *stream =
        strcmp(input->kind, "process") == 0 ? open_memstream(&buffered, &buffered_size) : stdout;
    bool complete = true;
    bool shown = stream && sf_show_threads(selection, input, format, stream, sf_output_has_colour(),
                                           &complete);
    if (stream && stream != stdout)
        shown &= fclose(stream) == 0;
    enum sf_result status =
        sf_close_and_print_notes(input, complete ? SF_RESULT_OK : SF_RESULT_PARTIAL);
    if (buffered)
        fwrite(buffered, 1, buffered_size, stdout);
    free(buffered);
    if (!shown)
        sf_print_message("out of memory");
    return shown ? status : SF_RESULT_UNUSABLE;
}
