/* Does to a file what `surefoot walk` and `explain` do, and checks what they print. */
#ifndef SF_FUZZ_TARGETS_SHOW_H
#define SF_FUZZ_TARGETS_SHOW_H

#include "replay/read/input/input.h"

/* A file in memory, which lasts until the next call. */
char *sf_file_of(const uint8_t *data, size_t size);

/* NULL if the file is refused. No file that it names is ever opened. */
struct sf_input *sf_open_to_show(char *path);

/* As `walk` does, in text and JSON. */
void sf_show_thread(struct sf_input *input, size_t index);

void sf_show_audit(struct sf_input *input);

/* Shows all threads if they are few, and otherwise the first. */
void sf_show_file(char *path);

#endif
