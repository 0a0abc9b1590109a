/* Does to a file what `surefoot walk` and `explain` do, and checks what they print. */
#ifndef SF_FUZZ_TARGETS_SHOW_H
#define SF_FUZZ_TARGETS_SHOW_H

#include <stddef.h>
#include <stdint.h>

/* A file in memory, which lasts until the next call. */
char *sf_file_of(const uint8_t *data, size_t size);

/* No file that the input names is ever opened. */
void sf_show_file(char *path);

#endif
