/* Prints an input's stacks, and then its notes. */
#ifndef SF_REPLAY_SHOW_INPUT_H
#define SF_REPLAY_SHOW_INPUT_H

#include "replay/read/input/selection.h"
#include "replay/show/format.h"
#include "replay/show/message.h"

/* Walks the selected threads and prints them. Clears `complete` if a stack is not. False if memory
 * ran out. */
bool sf_show_threads(const struct sf_selection *selection, struct sf_input *input,
                     const struct sf_format *format, FILE *stream, bool has_colour, bool *complete);

/* Walks the selected threads, prints them to standard output, and closes the input. */
enum sf_result sf_show_and_close(struct sf_input *input, const struct sf_selection *selection,
                                 const struct sf_format *format);

/* Takes NULL. Returns `status`, or SF_RESULT_UNUSABLE if the input's file was truncated. */
enum sf_result sf_close_and_print_notes(struct sf_input *input, enum sf_result status);

#endif
