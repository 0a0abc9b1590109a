/* The native modules of a pack that is being read. */
#ifndef SF_CORPUS_PACK_MODULES_H
#define SF_CORPUS_PACK_MODULES_H

#include "corpus/pack/id_set.h"
#include "walker/api/base.h"

struct sf_pack_module {
    struct sf_module module;
    SF_ARRAY(struct sf_unwind_row) rows;
    SF_ARRAY(struct sf_symbol) functions;
    SF_ARRAY(struct sf_symbol) variables;
};

/* Zero-initialise one. */
struct sf_pack_modules {
    SF_ARRAY(struct sf_pack_module) all;
    SF_ARRAY(struct sf_rule) rules;
    uint64_t row_end;
    struct sf_id_set selected, wanted;
    struct sf_module *loaded_items;
    struct sf_modules loaded; /* in the current snapshot */
};

void sf_pack_modules_deinit(struct sf_pack_modules *modules);

/* Takes in a module, rule, row or function entry. False if memory ran out. */
bool sf_pack_modules_decode(struct sf_pack_modules *modules, uint64_t tag,
                            struct sf_byte_reader *body, const struct sf_strings *strings);
/* Call once, after the last entry. False if memory ran out. */
bool sf_pack_modules_index(struct sf_pack_modules *modules);

/* Makes the set at the cursor the loaded modules. */
void sf_pack_modules_select(struct sf_pack_modules *modules, struct sf_byte_reader *cursor);

#endif
