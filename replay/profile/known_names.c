#include "replay/profile/known_names.h"

#include <stdlib.h>
#include <string.h>

static void forget(struct sf_map *by_key)
{
    for (size_t i = 0; i < by_key->capacity; i++)
        if (by_key->entries[i].used)
            free((void *)by_key->entries[i].value);
    sf_map_deinit(by_key);
    *by_key = (struct sf_map){0};
}

void sf_known_names_deinit(struct sf_known_names *known)
{
    for (size_t i = 0; i < SF_COUNT_OF(known->epochs); i++)
        forget(&known->epochs[i].by_key);
}

/* NULL for an epoch whose names have been forgotten. */
static struct sf_map *names_of(struct sf_known_names *known, uint16_t epoch)
{
    struct sf_names_of_epoch *names = &known->epochs[epoch % SF_COUNT_OF(known->epochs)];
    if (names->by_key.count == 0 || (int16_t)(epoch - names->epoch) > 0) {
        forget(&names->by_key);
        names->epoch = epoch;
    }
    return names->epoch == epoch ? &names->by_key : NULL;
}

/* A key always has the same names, so the first are kept. */
static bool keep(struct sf_map *by_key, uint64_t key, struct sf_description names)
{
    const char **parts[] = {&names.class_name, &names.name, &names.signature, &names.file,
                            &names.module};
    if (!by_key || !key || sf_map_find(by_key, key))
        return true;
    size_t size = sizeof names;
    for (size_t i = 0; i < SF_COUNT_OF(parts); i++)
        size += strlen(*parts[i]) + 1;
    struct sf_description *copy = malloc(size);
    if (!copy || !sf_map_put(by_key, key, (uint64_t)copy)) {
        free(copy);
        return false;
    }
    char *text = (char *)(copy + 1);
    for (size_t i = 0; i < SF_COUNT_OF(parts); i++) {
        const char *original = *parts[i];
        *parts[i] = text;
        text = stpcpy(text, original) + 1;
    }
    *copy = names;
    return true;
}

bool sf_known_names_expand(struct sf_known_names *known, const struct sf_trace_message *message,
                           struct surefoot_trace *trace)
{
    *trace = message->trace;
    if (message->brief_count == 0)
        return true;
    struct sf_map *by_key = names_of(known, message->epoch);
    const struct sf_brief_frame *brief = sf_brief_frames(message);
    const struct surefoot_frame *named = message->trace.frames;
    trace->frames = known->frames;
    for (trace->count = 0; trace->count < message->brief_count; trace->count++, brief++) {
        const struct sf_description *names = brief->is_named ? &named++->names : NULL;
        const uint64_t *found = names || !by_key ? NULL : sf_map_find(by_key, brief->key);
        if (names && !keep(by_key, brief->key, *names))
            return false;
        /* Only a handler that was held up for a whole epoch can have sent this. */
        if (!names && !found) {
            trace->end = SF_END_BAD_METADATA;
            trace->outcome = SUREFOOT_INCOMPLETE;
            break;
        }
        struct surefoot_frame *frame = &known->frames[trace->count];
        frame->frame = (struct sf_frame){.bci = brief->bci_plus_one - 1,
                                         .compiler = brief->compiler,
                                         .kind = brief->kind,
                                         .flags = brief->flags,
                                         .cause = brief->cause};
        frame->names = names ? *names : *(const struct sf_description *)*found;
        frame->names.line = brief->line;
    }
    return true;
}
