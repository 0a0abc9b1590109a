/* Sites outside the code cache. */
#include "walker/core/site/kinds.h"
#include "walker/core/unwind/unwind.h"

/* The kernel's trampoline may have no unwind table, or no file at all. */
static bool is_signal_trampoline(struct sf_site_analyser *analyser, const struct sf_site *site)
{
    uint64_t previous = site->pc - analyser->vm->arch->shortest_instruction;
    return sf_flow_returns_from_signal(analyser->flow, site->pc) ||
           (site->interrupted && sf_flow_returns_from_signal(analyser->flow, previous));
}

/* Whether a rule that takes a jump for a tail call is also right if the jump is a switch. Code that
 * goes on to build a frame is more likely the next function than a case. */
static bool also_holds_for_switch(struct sf_flow *flow, struct sf_routine routine, uint64_t pc,
                                  const struct sf_rule *rule)
{
    struct sf_flow_result other;
    routine.has_switches = true;
    return sf_flow_ahead(flow, &routine, pc, &other) == SF_FLOW_CERTAIN &&
           other.place != SF_PLACE_PROLOGUE && sf_rules_share_caller(&other.rule, rule);
}

/* Without CFI. A jump is not trusted as a tail call, since in native code it may be a switch. */
static void follow_flow(struct sf_flow *flow, const struct sf_module *module, uint64_t inside,
                        struct sf_site *site)
{
    struct sf_routine routine = {.is_caller = !site->interrupted};
    bool has_entry = sf_module_routine(module, inside, &routine.code);
    uint64_t pc = site->interrupted ? inside : site->pc;
    struct sf_flow_result result;
    enum sf_certainty ahead = sf_flow_ahead(flow, &routine, pc, &result);
    if (ahead == SF_FLOW_CERTAIN ||
        (!has_entry && ahead == SF_FLOW_IF_TAIL_CALL &&
         also_holds_for_switch(flow, routine, pc, &result.rule)) ||
        (has_entry &&
         sf_flow_behind(flow, &routine, SF_ENTRY_CALL, routine.code.start, pc, &result)))
        sf_site_take_rule(site, &result);
}

/* `module` may be NULL. */
static bool find_rule(struct sf_site_analyser *analyser, const struct sf_module *module,
                      uint64_t inside, struct sf_site *site)
{
    const struct sf_memory *memory = &analyser->vm->memory;
    bool is_code = module && inside >= module->code_start && inside < module->code_end;
    struct sf_row row = is_code ? sf_module_row(module, memory, inside) : (struct sf_row){0};
    bool may_be_trampoline =
        row.rule.kind == SF_RULE_NONE ||
        (site->pc - module->base >= row.end && !sf_module_has_rule(module, memory, site->pc));
    /* A linker's veneer has a symbol, yet runs in the frame of the function that it jumps into. */
    uint64_t target = is_code && row.rule.kind == SF_RULE_NONE && site->interrupted
                          ? sf_flow_veneer_target(analyser->flow, inside)
                          : 0;
    if (target && target >= module->code_start && target < module->code_end) {
        inside = target;
        row = sf_module_row(module, memory, target);
    }
    site->kind = SF_FRAME_NATIVE;

    /* Apple's unwind tables hold only at calls. */
    bool holds_here =
        row.rule.kind != SF_RULE_NONE &&
        (!analyser->vm->arch->is_darwin || !site->interrupted || row.rule.kind == SF_RULE_ROOT);
    if (may_be_trampoline && is_signal_trampoline(analyser, site))
        site->rule.kind = SF_RULE_SIGNAL;
    else if (holds_here)
        site->rule = row.rule;
    else if (!is_code)
        return false;
    else if (row.rule.kind != SF_RULE_SIGNAL)
        follow_flow(analyser->flow, module, inside, site);

    if (site->finds_caller_by != SF_FOUND_BY_FLOW)
        site->finds_caller_by =
            site->rule.kind == SF_RULE_SIGNAL ? SF_FOUND_BY_SIGNAL_CONTEXT : SF_FOUND_BY_CFI;
    return true;
}

bool sf_site_in_native_code(struct sf_site_analyser *analyser, struct sf_site *site)
{
    /* A call may be the last instruction of its function. */
    uint64_t inside = site->interrupted ? site->pc : site->pc - 1;
    const struct sf_modules *modules = analyser->vm->modules;
    const struct sf_module *module = sf_module_at(modules, inside);
    /* Another library may lie where this one's tables were. */
    if (module && !sf_module_is_loaded(module, &analyser->vm->memory))
        module = NULL;
    if (!module && modules->discover)
        module = modules->discover(modules->context, inside);
    return find_rule(analyser, module, inside, site);
}
