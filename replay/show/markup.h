/* Report files, and text inside XML and HTML. */
#ifndef SF_REPLAY_SHOW_MARKUP_H
#define SF_REPLAY_SHOW_MARKUP_H

#include "surefoot.h"

#include <stdio.h>

FILE *sf_report_open(const char *path, struct sf_error *error);

/* Fails if any write to the file has failed. */
bool sf_report_close(FILE *file, const char *path, struct sf_error *error);

/* Safe in an element or a quoted attribute. Keeps line breaks, and prints nothing for NULL. */
void sf_markup_print(FILE *file, const char *text);

#endif
