/* The output formats of `walk`. Each function returns false if memory ran out. */
#ifndef SF_REPLAY_SHOW_FORMAT_H
#define SF_REPLAY_SHOW_FORMAT_H

#include "replay/diagnose/cause.h"
#include "replay/read/base/json.h"

#include <stdio.h>

struct sf_output {
    FILE *stream;
    const struct sf_input *input;
    size_t shown;                 /* threads so far */
    const struct sf_cause *cause; /* of the input's crash; or NULL */
    bool has_colour;
    void *state; /* the format's own */
};

struct sf_walked_thread {
    size_t index;
    const struct sf_input_thread *thread;
    struct sf_stack stack;
};

struct sf_format {
    bool (*begin)(struct sf_output *output);
    bool (*thread)(const struct sf_output *output, const struct sf_walked_thread *walked);
    bool (*end)(const struct sf_output *output); /* or NULL */
    void (*destroy)(void *state);                /* or NULL */
};

extern const struct sf_format sf_folded_format;
extern const struct sf_format
    sf_text_format; /* every frame of every thread, and how it was found */
extern const struct sf_format sf_jstack_format;
extern const struct sf_format sf_json_format;

struct sf_json sf_frame_to_json(const struct sf_stack_frame *shown);

/* The text format, with the code and the rules around each pc. */
extern const struct sf_format sf_explain_format;

#endif
