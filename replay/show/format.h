/* The output formats of `walk`. Each function returns false if memory ran out. */
#ifndef SF_REPLAY_SHOW_FORMAT_H
#define SF_REPLAY_SHOW_FORMAT_H

#include "replay/read/input/input.h"

#include <stdio.h>

struct sf_output {
    FILE *stream;
    const struct sf_input *input;
    size_t shown; /* threads so far */
};

struct sf_walked_thread {
    size_t index;
    const struct sf_input_thread *thread;
    struct sf_stack stack;
};

struct sf_format {
    bool (*begin)(const struct sf_output *output);
    bool (*thread)(const struct sf_output *output, const struct sf_walked_thread *walked);
    bool (*end)(const struct sf_output *output); /* or NULL */
};

extern const struct sf_format sf_text_format;
extern const struct sf_format sf_json_format;

/* The text format, with the code and the rules around each pc. */
extern const struct sf_format sf_explain_format;

#endif
