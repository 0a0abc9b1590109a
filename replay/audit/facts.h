/* What holds at one instruction on every path to it: which registers and stack slots differ by a
 * constant. Only values that a rule has named, and constants, are followed. */
#ifndef SF_REPLAY_AUDIT_FACTS_H
#define SF_REPLAY_AUDIT_FACTS_H

#include "replay/audit/operation.h"

#define SF_KNOWN_SLOTS 16

enum {
    SF_SYMBOL_NONE, /* equal to nothing, not even itself */
    SF_SYMBOL_ZERO, /* so the offset is the value */
};

struct sf_term {
    uint32_t symbol;
    uint64_t offset;
};

/* Zero-initialise one to know nothing. */
struct sf_facts {
    uint32_t symbols_made;
    uint32_t slot_count;
    struct sf_term registers[SF_TEMPORARY + 1];
    struct sf_known_slot {
        struct sf_term address, value;
    } slots[SF_KNOWN_SLOTS]; /* the one that was used longest ago comes first */
};

static inline struct sf_term sf_constant_term(uint64_t value)
{
    return (struct sf_term){SF_SYMBOL_ZERO, value};
}

static inline bool sf_terms_related(struct sf_term a, struct sf_term b)
{
    return a.symbol != SF_SYMBOL_NONE && a.symbol == b.symbol;
}

static inline bool sf_terms_equal(struct sf_term a, struct sf_term b)
{
    return sf_terms_related(a, b) && a.offset == b.offset;
}

static inline struct sf_term sf_term_plus(struct sf_term term, int64_t offset)
{
    return (struct sf_term){term.symbol, sf_offset(term.offset, offset)};
}

/* These give what is there, and make a new symbol for it if nothing was known. */
struct sf_term sf_name_register(struct sf_facts *facts, unsigned reg);
struct sf_term sf_name_slot(struct sf_facts *facts, struct sf_term address);

void sf_facts_store(struct sf_facts *facts, struct sf_term address, unsigned size,
                    struct sf_term value);

/* All but the instruction's control: a call is left to sf_facts_after_call(). */
void sf_facts_apply(struct sf_facts *facts, const struct sf_arch_info *arch,
                    const struct sf_operation *operation);

/* A callee may change the stack below sp, and the registers that C does not preserve. */
void sf_facts_after_call(struct sf_facts *facts, const struct sf_arch_info *arch);

/* Keeps only what also holds in `other`. True if that is less, which can happen only so often. */
bool sf_facts_join(struct sf_facts *facts, const struct sf_facts *other);

#endif
