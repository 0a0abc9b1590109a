/* Findings, waits and the contents of frames as text. */
#ifndef SF_REPLAY_SHOW_FINDINGS_TEXT_H
#define SF_REPLAY_SHOW_FINDINGS_TEXT_H

#include "replay/read/input/findings.h"

#include <stdio.h>

/* A few lines for each of the first findings of each kind; nothing if there are none. */
void sf_print_findings(FILE *stream, const struct sf_findings *findings);

/* A line for below a thread's title. Takes NULL. */
void sf_print_wait(FILE *stream, const struct sf_wait *wait);

/* Lines for below a frame. Takes NULL. */
void sf_print_frame_contents(FILE *stream, const struct sf_frame_contents *contents);

#endif
