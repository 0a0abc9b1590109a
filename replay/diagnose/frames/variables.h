/* The variables that a method has at one bci, whatever frame runs it. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_VARIABLES_H
#define SF_REPLAY_DIAGNOSE_FRAMES_VARIABLES_H

#include "replay/diagnose/frames/bytecodes.h"

struct sf_variable {
    const char *name; /* NULL where the class has none */
    const char *type; /* as Java source has it */
    char letter;      /* the first of its descriptor, with L for an array too */
    uint16_t slot;
    bool is_argument;
    bool is_live; /* some path from here reads it */
};

struct sf_variables {
    const struct sf_variable *items; /* by slot */
    size_t count;
};

/* A cache, so that a recursion is analysed once. Zero-initialise one to start. */
struct sf_variable_cache {
    struct sf_map by_place; /* to an index of `lists` */
    SF_ARRAY(struct sf_variables) lists;
};

void sf_variable_cache_deinit(struct sf_variable_cache *cache);

/* They last as long as the inspector. None if the method cannot be read. */
struct sf_variables sf_variables_at(struct sf_inspector *inspector, struct sf_variable_cache *cache,
                                    uint64_t method, uint16_t bci);

enum sf_slot_type sf_slot_type_of(char letter);

#endif
