/* Rules: small values that say how to get from one frame to its caller. Machine-code analysis
 * and native CFI both produce them, and one executor applies them. */
#ifndef SF_CORE_RULE_H
#define SF_CORE_RULE_H

#include "walker/core/base/arch.h"

#include <string.h>

enum sf_location_kind {
    SF_LOCATION_UNKNOWN,
    SF_LOCATION_SAME,     /* value = the same register in this frame */
    SF_LOCATION_REGISTER, /* value = base + offset */
    SF_LOCATION_SLOT,     /* value = *(base + offset) + addend */
};

/* A base that stands for the value of the rule's `caller_sp`: DWARF's CFA. */
#define SF_BASE_CALLER_SP SF_REGISTER_COUNT

struct sf_location {
    uint8_t kind; /* enum sf_location_kind */
    uint8_t base; /* a DWARF register number, or SF_BASE_CALLER_SP */
    int16_t addend;
    int32_t offset;
};

enum sf_rule_kind {
    SF_RULE_NONE,   /* nothing is known */
    SF_RULE_CALLER, /* the locations lead to the caller */
    SF_RULE_ROOT,   /* there is no caller */
    SF_RULE_SIGNAL, /* a signal trampoline: the kernel's context at sp holds every register */
};

/* Has no padding, so rules can be compared and hashed as bytes. */
struct sf_rule {
    uint32_t kind; /* enum sf_rule_kind */
    struct sf_location caller_sp;
    struct sf_location return_address;
    struct sf_location preserved[SF_MAX_PRESERVED]; /* in the order of sf_arch_info.preserved */
};

static inline struct sf_location sf_in_register(unsigned base, int32_t offset)
{
    return (struct sf_location){SF_LOCATION_REGISTER, (uint8_t)base, 0, offset};
}

static inline struct sf_location sf_in_slot(unsigned base, int32_t offset)
{
    return (struct sf_location){SF_LOCATION_SLOT, (uint8_t)base, 0, offset};
}

/* A frame whose registers are all still the caller's, `depth` bytes below where it began. */
struct sf_rule sf_rule_of_leaf(enum sf_arch arch, int32_t depth);

/* Whether both lead to one caller, whatever they say of its preserved registers. */
static inline bool sf_rules_share_caller(const struct sf_rule *a, const struct sf_rule *b)
{
    return memcmp(&a->caller_sp, &b->caller_sp, sizeof a->caller_sp) == 0 &&
           memcmp(&a->return_address, &b->return_address, sizeof a->return_address) == 0;
}

/* Why a rule could not be applied. */
struct sf_fault {
    enum sf_end end;
    uint64_t address;
};

/* `caller_sp` may be NULL if the location does not use it. */
bool sf_location_value(const struct sf_memory *memory, const struct sf_registers *registers,
                       const uint64_t *caller_sp, struct sf_location location, uint64_t *value);

/* Applies a CALLER or SIGNAL rule. A preserved register that cannot be read becomes unknown. */
bool sf_rule_apply(const struct sf_arch_info *arch, const struct sf_memory *memory,
                   const struct sf_rule *rule, const struct sf_registers *callee,
                   struct sf_registers *caller, struct sf_fault *fault);

#endif
