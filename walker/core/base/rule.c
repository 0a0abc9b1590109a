#include "walker/core/base/rule.h"

#include "walker/core/base/memory.h"

static bool fail(struct sf_fault *fault, enum sf_end end, uint64_t address)
{
    *fault = (struct sf_fault){end, address};
    return false;
}

/* `caller_sp` is NULL until that value is known. */
static bool evaluate(const struct sf_memory *memory, const struct sf_registers *registers,
                     const uint64_t *caller_sp, struct sf_location location, uint64_t *value,
                     struct sf_fault *fault)
{
    if (location.kind != SF_LOCATION_REGISTER && location.kind != SF_LOCATION_SLOT)
        return fail(fault, SF_END_NO_UNWIND_RULE, registers->pc);

    uint64_t base;
    if (location.base == SF_BASE_CALLER_SP && caller_sp)
        base = *caller_sp;
    else if (sf_register_known(registers, location.base))
        base = registers->value[location.base];
    else
        return fail(fault, SF_END_UNKNOWN_REGISTER, registers->pc);

    uint64_t address = sf_offset(base, location.offset);
    if (location.kind == SF_LOCATION_REGISTER) {
        *value = address;
        return true;
    }
    uint64_t word;
    if (!sf_read_word(memory, address, &word))
        return fail(fault, SF_END_UNREADABLE_STACK, address);
    *value = sf_offset(word, location.addend);
    return true;
}

bool sf_location_value(const struct sf_memory *memory, const struct sf_registers *registers,
                       const uint64_t *caller_sp, struct sf_location location, uint64_t *value)
{
    struct sf_fault ignored;
    return evaluate(memory, registers, caller_sp, location, value, &ignored);
}

static bool restore_signal_context(const struct sf_arch_info *arch, const struct sf_memory *memory,
                                   const struct sf_rule *rule, const struct sf_registers *callee,
                                   struct sf_registers *caller, struct sf_fault *fault)
{
    bool has_origin = rule->caller_sp.kind != SF_LOCATION_UNKNOWN;
    uint64_t origin;
    if (!evaluate(memory, callee, NULL, has_origin ? rule->caller_sp : sf_in_register(arch->sp, 0),
                  &origin, fault))
        return false;
    for (unsigned number = 0; number < arch->register_count; number++) {
        struct sf_location slot =
            sf_in_slot(SF_BASE_CALLER_SP, arch->signal_register_offsets[number]);
        uint64_t value;
        if (!evaluate(memory, callee, &origin, slot, &value, fault))
            return false;
        sf_register_set(caller, number, value);
    }
    if (!evaluate(memory, callee, &origin, sf_in_slot(SF_BASE_CALLER_SP, arch->signal_pc_offset),
                  &caller->pc, fault))
        return false;
    if (arch->is_darwin)
        caller->pc &= arch->address_mask;
    return true;
}

bool sf_rule_apply(const struct sf_arch_info *arch, const struct sf_memory *memory,
                   const struct sf_rule *rule, const struct sf_registers *callee,
                   struct sf_registers *caller, struct sf_fault *fault)
{
    caller->known = 0;
    if (rule->kind == SF_RULE_SIGNAL)
        return restore_signal_context(arch, memory, rule, callee, caller, fault);
    if (rule->kind != SF_RULE_CALLER)
        return fail(fault, SF_END_NO_UNWIND_RULE, callee->pc);

    uint64_t sp;
    if (!evaluate(memory, callee, NULL, rule->caller_sp, &sp, fault) ||
        !evaluate(memory, callee, &sp, rule->return_address, &caller->pc, fault))
        return false;
    caller->pc &= arch->address_mask;
    sf_register_set(caller, arch->sp, sp);

    for (unsigned i = 0; i < arch->preserved_count; i++) {
        struct sf_location location = rule->preserved[i];
        if (location.kind == SF_LOCATION_UNKNOWN)
            continue;
        if (location.kind == SF_LOCATION_SAME)
            location = sf_in_register(arch->preserved[i], 0);
        uint64_t value;
        struct sf_fault ignored;
        if (evaluate(memory, callee, &sp, location, &value, &ignored))
            sf_register_set(caller, arch->preserved[i], value);
    }
    return true;
}

struct sf_rule sf_rule_of_leaf(enum sf_arch arch, int32_t depth)
{
    const struct sf_arch_info *info = sf_arch_info(arch);
    struct sf_rule rule = {.kind = SF_RULE_CALLER};
    if (arch == SF_ARCH_X86_64) {
        rule.caller_sp = sf_in_register(info->sp, depth + SF_WORD_SIZE);
        rule.return_address = sf_in_slot(SF_BASE_CALLER_SP, -SF_WORD_SIZE);
    } else {
        rule.caller_sp = sf_in_register(info->sp, depth);
        rule.return_address = sf_in_register(info->link, 0);
    }
    for (unsigned i = 0; i < info->preserved_count; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    return rule;
}
