/* A cursor in a line of text. Each function skips spaces first, and moves only if it succeeds. */
#ifndef SF_REPLAY_READ_HSERR_SCAN_H
#define SF_REPLAY_READ_HSERR_SCAN_H

#include <stdbool.h>
#include <stdint.h>

/* A space in `text` stands for any number of them: pasting changes their number. */
bool sf_scan(char **at, const char *text);

/* Moves past the next place in the line where sf_scan() would succeed. */
bool sf_scan_past(char **at, const char *text);

/* With "0x" before it. */
bool sf_scan_hex(char **at, uint64_t *value);

bool sf_scan_decimal(char **at, int32_t *value);

/* "[0x1000, 0x2000", with an end that is not below the start. */
bool sf_scan_range(char **at, uint64_t *start, uint64_t *end);

/* Ends the text from `start` at `end`, and returns it with no space at either side. */
char *sf_scan_cut(char *start, char *end);

/* Cuts out the text up to `delimiter` and moves past that. NULL if there is none. */
char *sf_scan_until(char **at, const char *delimiter);

#endif
