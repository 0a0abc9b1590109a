/* Since JDK 24 the VM can freeze a virtual thread that has called it, as at a contended
 * monitorenter. The thread then goes to a stub that drops its frames from the stack. */
#include "walker/core/site/kinds.h"

#define MAX_INSTRUCTIONS_TO_SWITCH 16

int32_t sf_sp_field_offset(struct sf_site_analyser *analyser, uint64_t pc)
{
    const struct sf_vm *vm = analyser->vm;
    struct sf_instruction first;
    struct sf_instruction second;
    const struct sf_effect *load = first.effects;
    const struct sf_effect *move = second.effects;
    if (!sf_flow_decode(analyser->flow, pc, &first) || first.effect_count != 1 ||
        load->kind != SF_EFFECT_LOAD || load->base != vm->facts.thread_register)
        return 0;
    bool reaches_sp =
        load->reg == vm->arch->sp ||
        (sf_flow_decode(analyser->flow, pc + first.length, &second) && second.effect_count == 1 &&
         move->kind == SF_EFFECT_SET && move->reg == vm->arch->sp && move->base == load->reg);
    return reaches_sp ? load->offset : 0;
}

/* The stub resets the thread's anchor, then takes sp from the thread. Returns the address of the
 * instruction after that, or 0. */
static uint64_t find_stack_switch(struct sf_site_analyser *analyser,
                                  const struct sf_routine *routine)
{
    bool has_reset_anchor = false;
    bool takes_sp = false;
    uint64_t pc = routine->code.start;
    struct sf_instruction instruction;
    const struct sf_effect *effect = instruction.effects;
    for (unsigned i = 0;
         i < MAX_INSTRUCTIONS_TO_SWITCH && sf_flow_decode(analyser->flow, pc, &instruction) &&
         instruction.control == SF_CONTROL_NEXT;
         i++) {
        has_reset_anchor |= instruction.effect_count == 1 && effect->kind == SF_EFFECT_STORE &&
                            effect->base == routine->thread_register &&
                            effect->offset == routine->anchor_offset;
        takes_sp |= has_reset_anchor && sf_sp_field_offset(analyser, pc);
        pc += instruction.length;
        if (sf_written_registers(&instruction) >> analyser->vm->arch->sp & 1)
            return takes_sp ? pc : 0;
    }
    return 0;
}

bool sf_site_in_preempt_stub(struct sf_site_analyser *analyser, struct sf_range code,
                             struct sf_site *site)
{
    if (!sf_vm_has(analyser->vm, SF_THREAD_VIRTUAL_THREAD))
        return false;
    struct sf_routine routine = sf_generated_routine(analyser->vm, code, 0);
    uint64_t switched = find_stack_switch(analyser, &routine);
    if (!switched)
        return false;
    if (site->pc < switched) {
        site->traits |= SF_SITE_PREEMPTED;
        site->finds_caller_by = SF_FOUND_BY_CONTINUATION;
        if (site->pc == code.start && !site->interrupted)
            site->traits |= SF_SITE_RETURN_BARRIER;
        return true;
    }
    /* sp now points at enterSpecial's frame. One path returns from that. The other, for
     * a thread that has got its monitor after all, jumps back into enterSpecial. */
    struct sf_flow_result result;
    if (sf_flow_ahead(analyser->flow, &routine, site->pc, &result) == SF_FLOW_CERTAIN ||
        (sf_flow_ahead(analyser->flow, &routine, switched, &result) == SF_FLOW_CERTAIN &&
         sf_flow_behind_from(analyser->flow, &routine, switched, result.rule, site->pc, &result)))
        sf_site_take_rule(site, &result);
    return true;
}
