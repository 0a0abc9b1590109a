/* What a method's bytecodes say of its local slots at one bci: their types, for a class that has
 * no table of variables, and whether they will be read again. */
#ifndef SF_REPLAY_DIAGNOSE_FRAMES_SLOT_FLOW_H
#define SF_REPLAY_DIAGNOSE_FRAMES_SLOT_FLOW_H

#include "replay/diagnose/frames/bytecodes.h"

#define SF_MAX_SLOTS 256

struct sf_handler {
    uint16_t start, end, bci;
};

struct sf_method_body {
    struct sf_code code;
    const struct sf_handler *handlers;
    size_t handler_count;
    unsigned slot_count;
    uint8_t entry_types[SF_MAX_SLOTS]; /* enum sf_slot_type: those of the arguments */
};

struct sf_slot_facts {
    uint8_t types[SF_MAX_SLOTS]; /* SF_SLOT_NONE unless all paths agree */
    bool is_live[SF_MAX_SLOTS];
};

/* Where the code cannot be followed, no slot has a type or is live. False if memory ran out. */
bool sf_analyse_slots(const struct sf_method_body *body, uint32_t bci, struct sf_slot_facts *facts);

#endif
