/* The parts of the text format. */
#ifndef SF_REPLAY_SHOW_STACK_TEXT_H
#define SF_REPLAY_SHOW_STACK_TEXT_H

#include "replay/show/format.h"

bool sf_print_summary(struct sf_output *output);
void sf_print_thread_title(const struct sf_output *output, const struct sf_walked_thread *walked);

/* A separator where a carrier thread's frames begin or a signal interrupted, above any frames that
 * are inlined there. */
void sf_print_boundary(FILE *stream, const struct sf_stack *stack, size_t number);

const char *sf_shown_label(const struct sf_stack_frame *frame);
void sf_print_frame(FILE *stream, const struct sf_stack *stack, size_t number);
void sf_print_end(FILE *stream, const struct sf_stack *stack);

/* Prints nothing if there is no text. */
void sf_print_between(FILE *stream, const char *before, const char *text, const char *after);

#endif
