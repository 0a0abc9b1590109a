/* Makes bytes from a target safe to show. */
#ifndef SF_REPLAY_READ_BASE_CLEAN_TEXT_H
#define SF_REPLAY_READ_BASE_CLEAN_TEXT_H

#include <stddef.h>
#include <stdio.h>

/* Copies UTF-8 or Java's modified UTF-8 to `out` as valid UTF-8. What is neither becomes U+FFFD.
 * Control characters, and those that reorder or break a line, become \uNNNN, so JSON stays JSON.
 * Cuts between characters if `out` is too small. Returns `out`. */
char *sf_text_clean(const char *text, char *out, size_t size);

/* Prints the whole text in the same way. */
void sf_text_print(FILE *stream, const char *text);

/* How many bytes at the start are printable ASCII. */
size_t sf_text_plain_length(const char *text);

#endif
