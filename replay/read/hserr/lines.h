/* The lines of one hs_err log, recovered from a file that may be UTF-16, console output or a
 * container's log. */
#ifndef SF_REPLAY_READ_HSERR_LINES_H
#define SF_REPLAY_READ_HSERR_LINES_H

#include "surefoot.h"
#include "walker/api/base.h"

struct sf_lines {
    char *text;
    SF_ARRAY(char *) list; /* into `text`; trimmed, not empty, and without a logger's prefix */
    bool more_logs;        /* the file goes on with another crash */
};

/* Fails if the file holds no part of a log. Call sf_lines_deinit() either way. */
bool sf_lines_read(struct sf_lines *lines, const char *path, struct sf_error *error);
void sf_lines_deinit(struct sf_lines *lines);

#endif
