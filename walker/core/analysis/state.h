/* Registers and stack slots along one path through code, in terms of their values at its start. */
#ifndef SF_CORE_STATE_H
#define SF_CORE_STATE_H

#include "walker/core/analysis/instruction.h"
#include "walker/core/base/rule.h"

#define SF_MAX_STORES 48

/* A value is relative to a root. Those below SF_REGISTER_COUNT are the initial registers. */
enum {
    SF_ROOT_UNKNOWN = SF_REGISTER_COUNT,
    SF_ROOT_NUMBER, /* zero, so that the offset is the value */
    SF_ROOT_ADDRESS,
    SF_ROOT_FIRST_OPAQUE, /* a stack pointer that was computed in a way we cannot follow */
};

/* (is_loaded ? *(root + slot) : root) + offset */
struct sf_value {
    uint8_t root;
    bool is_loaded;
    int32_t slot;
    int32_t offset;
};

struct sf_store {
    struct sf_value address;
    struct sf_value value;
};

struct sf_state {
    const struct sf_arch_info *arch;
    uint8_t thread_register; /* or SF_NO_REGISTER */
    uint8_t next_opaque;
    uint8_t store_count;
    struct sf_value registers[SF_REGISTER_COUNT];
    struct sf_store stores[SF_MAX_STORES];
};

static inline struct sf_value sf_initial_value(unsigned reg)
{
    return (struct sf_value){.root = (uint8_t)reg};
}

static inline struct sf_value sf_unknown_value(void)
{
    return (struct sf_value){.root = SF_ROOT_UNKNOWN};
}

static inline bool sf_value_is_constant(struct sf_value value)
{
    return value.root == SF_ROOT_NUMBER || value.root == SF_ROOT_ADDRESS;
}

struct sf_value sf_value_plus(struct sf_value value, int32_t offset);

/* Whether they differ by a constant, at most. */
bool sf_values_related(struct sf_value a, struct sf_value b);
bool sf_values_equal(struct sf_value a, struct sf_value b);

void sf_state_init(struct sf_state *state, const struct sf_arch_info *arch,
                   uint8_t thread_register);

struct sf_value sf_state_load(const struct sf_state *state, struct sf_value address);
bool sf_state_has_stored(const struct sf_state *state, struct sf_value address);
void sf_state_clobber(struct sf_state *state, uint32_t registers);
void sf_state_apply(struct sf_state *state, struct sf_effect effect);

/* Forgets what a C function may change: scratch registers, and the stack below sp. */
void sf_state_after_call(struct sf_state *state);

/* Where the value was at the start of the path. */
struct sf_location sf_location_at_start(struct sf_value value);

/* Where the value is at the end of the path. Each gives SF_LOCATION_UNKNOWN if it is not there. */
struct sf_location sf_state_find_in_register(const struct sf_state *state, struct sf_value value);
struct sf_location sf_state_find_in_frame(const struct sf_state *state, struct sf_value value);
struct sf_location sf_state_find_outside_frame(const struct sf_state *state, struct sf_value value);

/* The slot at this address, whatever it holds. */
struct sf_location sf_state_slot_at(const struct sf_state *state, struct sf_value address);

#endif
