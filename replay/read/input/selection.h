/* Which of an input's threads a command works on. Zero-initialised, it takes them all. */
#ifndef SF_REPLAY_READ_INPUT_SELECTION_H
#define SF_REPLAY_READ_INPUT_SELECTION_H

#include "replay/read/input/input.h"

struct sf_selection {
    bool has_snapshot;
    uint64_t snapshot;
    const char *thread; /* a name, a pattern of names or a tid; or NULL */
    bool crashed_only;
};

/* Fails if the input has no such thread. */
bool sf_selection_check(const struct sf_selection *selection, struct sf_input *input,
                        struct sf_error *error);

/* Makes the first selected thread from *index on current, and moves *index to it. NULL at the end.
 */
const struct sf_input_thread *sf_selection_next(const struct sf_selection *selection,
                                                struct sf_input *input, size_t *index);

#endif
