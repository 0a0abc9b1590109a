/* Colour, for a terminal. */
#ifndef SF_REPLAY_SHOW_STYLE_H
#define SF_REPLAY_SHOW_STYLE_H

#include <stdbool.h>
#include <stdio.h>

enum sf_style {
    SF_STYLE_PLAIN,
    SF_STYLE_FINDING,
    SF_STYLE_TITLE,
    SF_STYLE_JAVA,
    SF_STYLE_FAINT,
};

/* Whether standard output is a terminal whose user has not asked for plain text. */
bool sf_output_has_colour(void);

/* It holds until the next call. Prints nothing without colour. */
void sf_set_style(FILE *stream, bool has_colour, enum sf_style style);

#endif
