#include "replay/audit/facts.h"

static const struct sf_term unknown = {SF_SYMBOL_NONE, 0};

static struct sf_term new_symbol(struct sf_facts *facts)
{
    return (struct sf_term){SF_SYMBOL_ZERO + ++facts->symbols_made, 0};
}

struct sf_term sf_name_register(struct sf_facts *facts, unsigned reg)
{
    if (facts->registers[reg].symbol == SF_SYMBOL_NONE)
        facts->registers[reg] = new_symbol(facts);
    return facts->registers[reg];
}

static unsigned find_slot(const struct sf_facts *facts, struct sf_term address)
{
    unsigned index = 0;
    while (index < facts->slot_count && !sf_terms_equal(facts->slots[index].address, address))
        index++;
    return index;
}

static struct sf_term load(const struct sf_facts *facts, struct sf_term address)
{
    unsigned index = find_slot(facts, address);
    return index < facts->slot_count ? facts->slots[index].value : unknown;
}

/* Forgets the slots that start from `from` bytes off the address, up to `to`. */
static void forget_slots(struct sf_facts *facts, struct sf_term address, int64_t from, int64_t to)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < facts->slot_count; i++) {
        int64_t distance = (int64_t)(facts->slots[i].address.offset - address.offset);
        if (!sf_terms_related(facts->slots[i].address, address) || distance < from ||
            distance >= to)
            facts->slots[kept++] = facts->slots[i];
    }
    facts->slot_count = kept;
}

static void make_room(struct sf_facts *facts)
{
    unsigned victim = 0;
    for (unsigned i = facts->slot_count; i-- > 0;)
        if (facts->slots[i].value.symbol == SF_SYMBOL_ZERO)
            victim = i;
    forget_slots(facts, facts->slots[victim].address, 0, 1);
}

void sf_facts_store(struct sf_facts *facts, struct sf_term address, unsigned size,
                    struct sf_term value)
{
    if (address.symbol <= SF_SYMBOL_ZERO)
        return;
    forget_slots(facts, address, 1 - SF_WORD_SIZE, size);
    if (value.symbol == SF_SYMBOL_NONE)
        return;
    if (facts->slot_count == SF_KNOWN_SLOTS)
        make_room(facts);
    facts->slots[facts->slot_count++] = (struct sf_known_slot){address, value};
}

struct sf_term sf_name_slot(struct sf_facts *facts, struct sf_term address)
{
    struct sf_term value = load(facts, address);
    if (value.symbol == SF_SYMBOL_NONE)
        value = new_symbol(facts);
    sf_facts_store(facts, address, SF_WORD_SIZE, value);
    return value;
}

static struct sf_term result_of(const struct sf_facts *facts, struct sf_transfer transfer)
{
    struct sf_term base =
        transfer.base == SF_NO_REGISTER ? sf_constant_term(0) : facts->registers[transfer.base];
    struct sf_term sum = {base.symbol, base.offset + transfer.number};
    switch (transfer.kind) {
    case SF_LOAD:
        return load(facts, sum);
    case SF_ADD:
    case SF_SUBTRACT: {
        struct sf_term other = facts->registers[transfer.number];
        base.offset += transfer.kind == SF_ADD ? other.offset : -other.offset;
        return other.symbol == SF_SYMBOL_ZERO ? base : unknown;
    }
    case SF_MASK:
        return unknown;
    case SF_INSERT:
        base.offset &= ~((uint64_t)UINT16_MAX << transfer.size);
        base.offset |= transfer.number << transfer.size;
        return base.symbol == SF_SYMBOL_ZERO ? base : unknown;
    default:
        return sum;
    }
}

void sf_facts_apply(struct sf_facts *facts, const struct sf_arch_info *arch,
                    const struct sf_operation *operation)
{
    for (unsigned i = 0; i < operation->transfer_count; i++) {
        struct sf_transfer transfer = operation->transfers[i];
        struct sf_term result = result_of(facts, transfer);
        if (transfer.kind == SF_STORE)
            sf_facts_store(facts, result, transfer.size,
                           transfer.reg == SF_NO_REGISTER ? unknown
                                                          : facts->registers[transfer.reg]);
        else
            facts->registers[transfer.reg] = result;
    }
    for (uint32_t left = operation->overwritten; left; left &= left - 1)
        facts->registers[__builtin_ctz(left)] = unknown;
    /* A signal may arrive now, and use the stack. */
    forget_slots(facts, sf_name_register(facts, arch->sp), INT64_MIN, -arch->red_zone);
}

void sf_facts_after_call(struct sf_facts *facts, const struct sf_arch_info *arch)
{
    for (unsigned reg = 0; reg < arch->register_count; reg++)
        if (reg != arch->sp && !memchr(arch->preserved, (int)reg, arch->preserved_count))
            facts->registers[reg] = unknown;
    forget_slots(facts, facts->registers[arch->sp], INT64_MIN, 0);
}

/* Terms stay related in a join if they are related on both sides, by the same constant. So each
 * pair of symbols, with the distance between their offsets, becomes one symbol. */
struct join {
    struct sf_facts *facts;
    bool has_lost;
    unsigned count;
    struct pairing {
        uint32_t ours, theirs, joined;
        uint64_t distance;
    } pairings[SF_REGISTER_COUNT + SF_KNOWN_SLOTS];
};

static struct sf_term join_terms(struct join *join, struct sf_term ours, struct sf_term theirs)
{
    if (ours.symbol == SF_SYMBOL_NONE ||
        (ours.symbol == SF_SYMBOL_ZERO && sf_terms_equal(ours, theirs)))
        return ours;
    if (ours.symbol == SF_SYMBOL_ZERO || theirs.symbol == SF_SYMBOL_NONE) {
        join->has_lost = true;
        return unknown;
    }
    struct pairing pairing = {ours.symbol, theirs.symbol, ours.symbol, theirs.offset - ours.offset};
    bool splits = false;
    for (const struct pairing *old = join->pairings; old < join->pairings + join->count; old++) {
        if (old->ours == ours.symbol && old->theirs == theirs.symbol &&
            old->distance == pairing.distance)
            return (struct sf_term){old->joined, ours.offset};
        splits |= old->ours == ours.symbol;
    }
    if (splits)
        pairing.joined = new_symbol(join->facts).symbol;
    join->has_lost |= splits;
    join->pairings[join->count++] = pairing;
    return (struct sf_term){pairing.joined, ours.offset};
}

static bool join_slot(struct join *join, struct sf_known_slot *slot, const struct sf_facts *other)
{
    for (unsigned i = 0; i < join->count; i++) {
        struct pairing pairing = join->pairings[i];
        if (pairing.ours != slot->address.symbol)
            continue;
        struct sf_term theirs =
            load(other, (struct sf_term){pairing.theirs, slot->address.offset + pairing.distance});
        if (theirs.symbol == SF_SYMBOL_NONE)
            continue;
        slot->address.symbol = pairing.joined;
        slot->value = join_terms(join, slot->value, theirs);
        return slot->value.symbol != SF_SYMBOL_NONE;
    }
    return false;
}

bool sf_facts_join(struct sf_facts *facts, const struct sf_facts *other)
{
    struct join join;
    join.facts = facts;
    join.has_lost = false;
    join.count = 0;
    for (unsigned reg = 0; reg < SF_REGISTER_COUNT; reg++)
        facts->registers[reg] = join_terms(&join, facts->registers[reg], other->registers[reg]);
    unsigned kept = 0;
    for (unsigned i = 0; i < facts->slot_count; i++)
        if (join_slot(&join, &facts->slots[i], other))
            facts->slots[kept++] = facts->slots[i];
    join.has_lost |= kept < facts->slot_count;
    facts->slot_count = kept;
    return join.has_lost;
}
