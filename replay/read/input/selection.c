#include "replay/read/input/selection.h"

#include "walker/api/base.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_wanted(const struct sf_selection *selection, const struct sf_input_thread *thread)
{
    if (selection->crashed_only && !thread->crashed)
        return false;
    if (!selection->thread)
        return true;
    /* A name may itself hold brackets. */
    if (thread->name && (strcmp(thread->name, selection->thread) == 0 ||
                         fnmatch(selection->thread, thread->name, 0) == 0))
        return true;
    char *end = NULL;
    return thread->tid && strtoull(selection->thread, &end, 0) == thread->tid && *end == '\0';
}

const struct sf_input_thread *sf_selection_next(const struct sf_selection *selection,
                                                struct sf_input *input, size_t *index)
{
    if (selection->has_snapshot && *index < selection->snapshot)
        *index = selection->snapshot;
    for (; *index < input->thread_count; ++*index) {
        if (selection->has_snapshot && *index > selection->snapshot)
            break;
        const struct sf_input_thread *thread = input->ops->thread(input, *index);
        if (is_wanted(selection, thread))
            return thread;
    }
    return NULL;
}

bool sf_selection_check(const struct sf_selection *selection, struct sf_input *input,
                        struct sf_error *error)
{
    size_t index = 0;
    if (selection->has_snapshot && !input->numbered)
        return sf_fail(error, "only a pack has snapshots: --thread picks a thread");
    if (selection->has_snapshot && selection->snapshot >= input->thread_count)
        return sf_fail(error, "there is no snapshot %" PRIu64 ": the last is %zu",
                       selection->snapshot, input->thread_count - 1);
    if ((!selection->thread && !selection->crashed_only) ||
        sf_selection_next(selection, input, &index))
        return true;
    return selection->thread
               ? sf_fail(error, "no thread has the name or id '%s'", selection->thread)
               : sf_fail(error, "no thread has crashed");
}
