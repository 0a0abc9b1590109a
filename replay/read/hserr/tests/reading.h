/* Reads logs for the tests, and shows their stacks as text. */
#ifndef SF_REPLAY_READ_HSERR_TESTS_READING_H
#define SF_REPLAY_READ_HSERR_TESTS_READING_H

#include "replay/read/hserr/hserr.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The caller frees it. */
char *read_text(const char *path);

/* NULL, with the error, if the reader refuses it. */
struct sf_input *try_log(const char *text, size_t size, struct sf_error *error);
struct sf_input *open_log(const char *text);

/* A line for each frame, as "WR C2 a.B.run:12", then "end CAUSE". W is for walked and R for
 * reported; "(not X)" is a disagreement. The text lasts until the next call. */
const char *show_stack(struct sf_input *input, size_t thread);
const char *show_log(const char *text);

void assert_contains(const char *text, const char *part);

/* Asserts that the log gives the same stack with loggers' prefixes, CRLF and colours, and that
 * truncated copies of it are safe to read. */
void assert_forms_agree(const char *text);

/* The caller frees it. */
char *thread_section(const char *text);

#endif
