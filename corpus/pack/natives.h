/* The native modules of a pack that is being read. */
#ifndef SF_CORPUS_PACK_NATIVES_H
#define SF_CORPUS_PACK_NATIVES_H

#include "core/walk/modules.h"
#include "corpus/pack/id_set.h"

struct sf_pack_module {
    struct sf_module module;
    SF_ARRAY(struct sf_unwind_row) rows;
    SF_ARRAY(struct sf_symbol) functions;
    SF_ARRAY(struct sf_symbol) variables;
};

/* Zero-initialise one. */
struct sf_natives {
    SF_ARRAY(struct sf_pack_module) all;
    SF_ARRAY(struct sf_rule) rules;
    uint64_t row_end;
    struct sf_id_set shown, wanted;
    struct sf_module *loaded_items;
    struct sf_modules loaded; /* in the current snapshot */
};

void sf_natives_deinit(struct sf_natives *natives);

/* Takes in a module, rule, row or function entry. False if memory ran out. */
bool sf_natives_decode(struct sf_natives *natives, uint64_t tag, struct sf_cursor *body,
                       const struct sf_strings *strings);
/* Call once, after the last entry. False if memory ran out. */
bool sf_natives_index(struct sf_natives *natives);

/* Makes the set at the cursor the loaded modules. */
void sf_natives_show(struct sf_natives *natives, struct sf_cursor *cursor);

#endif
