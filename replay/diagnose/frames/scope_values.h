/* The locals and monitors that a ScopeDesc lists, and their values in a compiled frame. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_SCOPE_VALUES_H
#define SF_REPLAY_DIAGNOSE_FRAMES_SCOPE_VALUES_H

#include "replay/diagnose/frames/activation.h"

/* In the order of their offsets in a ScopeDesc. */
enum sf_scope_list {
    SF_SCOPE_LOCALS,
    SF_SCOPE_EXPRESSIONS,
    SF_SCOPE_MONITORS,
};

enum sf_value_kind {
    SF_VALUE_32_BITS,
    SF_VALUE_64_BITS,
    SF_VALUE_REFERENCE,
};

struct sf_value {
    enum sf_missing missing;
    enum sf_value_kind kind;
    uint64_t bits; /* of a reference: its object's address, or 0 */
};

/* Sets a stream to the list's first item, and gives the number of items. Check stream->failed. */
uint32_t sf_scope_list_open(const struct sf_vm *vm, const struct sf_nmethod *nmethod,
                            uint32_t scope, enum sf_scope_list list, struct sf_stream *stream);

/* Reads a ScopeValue. */
struct sf_value sf_scope_value_next(const struct sf_inspector *inspector,
                                    const struct sf_activation *activation,
                                    struct sf_stream *stream);

#endif
