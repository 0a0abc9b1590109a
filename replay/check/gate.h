/* Decides which of one walker's walks in a pack fail, from its limits and its baseline. */
#ifndef SF_REPLAY_CHECK_GATE_H
#define SF_REPLAY_CHECK_GATE_H

#include "replay/check/baseline.h"

struct sf_gate {
    enum sf_rank *allowed, *found; /* by snapshot */
    size_t count;
    bool has_baseline;
};

/* Deinitialise it whatever the result. */
bool sf_gate_init(struct sf_gate *gate, size_t count, enum sf_rank allowed, struct sf_error *error);
void sf_gate_deinit(struct sf_gate *gate);

/* If there is a baseline, it replaces what is allowed, but allows nothing worse than `worst`. */
bool sf_gate_load(struct sf_gate *gate, struct sf_baseline_place place, enum sf_rank worst,
                  struct sf_error *error);

/* Also notes the rank in `found`. */
bool sf_gate_fails(struct sf_gate *gate, size_t index, const struct sf_judgement *judgement);

/* Prints what the baseline has, if the snapshot has done worse than that. */
void sf_gate_print_regression(const struct sf_gate *gate, size_t index);

#endif
