#include "replay/check/gate.h"

#include "replay/check/score_report.h"
#include "walker/api/base.h"

#include <stdio.h>
#include <stdlib.h>

bool sf_gate_init(struct sf_gate *gate, size_t count, enum sf_rank allowed, struct sf_error *error)
{
    enum sf_rank *ranks = calloc(2 * count, sizeof *ranks);
    *gate = (struct sf_gate){0};
    if (!ranks)
        return sf_fail_no_memory(error);
    *gate = (struct sf_gate){ranks, ranks + count, count, false};
    for (size_t i = 0; i < 2 * count; i++)
        ranks[i] = allowed;
    return true;
}

void sf_gate_deinit(struct sf_gate *gate)
{
    free(gate->allowed);
}

bool sf_gate_load(struct sf_gate *gate, struct sf_baseline_place place, enum sf_rank worst,
                  struct sf_error *error)
{
    if (!sf_baseline_read(place, gate->allowed, gate->count, &gate->has_baseline, error))
        return false;
    for (size_t i = 0; i < gate->count; i++)
        if (gate->allowed[i] > worst)
            gate->allowed[i] = worst;
    return true;
}

bool sf_gate_fails(struct sf_gate *gate, size_t index, const struct sf_judgement *judgement)
{
    gate->found[index] = sf_rank_of(judgement);
    return gate->found[index] > gate->allowed[index];
}

void sf_gate_print_regression(const struct sf_gate *gate, size_t index)
{
    if (gate->has_baseline && gate->found[index] > gate->allowed[index])
        printf(" (%s in the baseline)", sf_rank_title(gate->allowed[index]));
}
