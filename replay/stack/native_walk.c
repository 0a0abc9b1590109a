#include "stack/native_walk.h"

#include "core/walk/modules.h"

struct native_walk {
    const struct sf_target *target;
    const struct sf_arch_info *arch;
    struct sf_registers registers;
    enum sf_found_by found_by;
    struct sf_fault fault;
};

/* A return address may lie just past the function that made the call. */
static uint64_t instruction_of(const struct native_walk *walk)
{
    return walk->registers.pc - (walk->found_by == SF_FOUND_BY_CFI);
}

static bool add_frame(const struct native_walk *walk, const struct sf_module *module,
                      struct sf_stack *stack)
{
    uint64_t pc = walk->registers.pc;
    const struct sf_symbol *function = sf_module_function(module, instruction_of(walk));
    struct sf_stack_frame frame = {
        .frame = {.pc = pc,
                  .sp = walk->registers.value[walk->arch->sp],
                  .bci = SF_NO_BCI,
                  .kind = SF_FRAME_NATIVE,
                  .found_by = (uint8_t)walk->found_by,
                  .flags = walk->found_by == SF_FOUND_BY_CFI ? 0 : SF_FRAME_INTERRUPTED},
        .names = {.name = function ? function->name : "",
                  .module = module->name,
                  .module_offset = pc - module->base,
                  .symbol_offset = function ? pc - module->base - function->start : 0},
        .origin = SF_ORIGIN_WALKED,
    };
    return sf_stack_add(stack, &frame);
}

static bool stop(struct native_walk *walk, enum sf_end end)
{
    walk->fault = (struct sf_fault){end, end == SF_END_ROOT ? 0 : walk->registers.pc};
    return false;
}

static bool step(struct native_walk *walk, const struct sf_module *module)
{
    const struct sf_rule *rule = sf_module_rule(module, instruction_of(walk));
    if (!rule || rule->kind == SF_RULE_ROOT)
        return stop(walk, rule ? SF_END_ROOT : SF_END_NO_UNWIND_RULE);
    struct sf_registers caller;
    if (!sf_rule_apply(walk->arch, &walk->target->memory, rule, &walk->registers, &caller,
                       &walk->fault))
        return false;
    bool signal = rule->kind == SF_RULE_SIGNAL;
    if (!signal && caller.value[walk->arch->sp] < walk->registers.value[walk->arch->sp])
        return stop(walk, SF_END_BAD_STACK_POINTER);
    walk->registers = caller;
    walk->found_by = signal ? SF_FOUND_BY_SIGNAL_CONTEXT : SF_FOUND_BY_CFI;
    return true;
}

bool sf_stack_add_native_frames(struct sf_stack *stack, const struct sf_target *target,
                                const struct sf_registers *registers)
{
    enum {
        MAX_NATIVE_FRAMES = 1 << 16
    };
    struct native_walk walk = {target, sf_arch_info(target->arch), *registers,
                               SF_FOUND_BY_REGISTERS, .fault.end = SF_END_TOO_DEEP};
    bool going = true;
    for (size_t count = 0; going && count < MAX_NATIVE_FRAMES; count++) {
        const struct sf_module *module = sf_module_at(target->modules, instruction_of(&walk));
        if (module && !add_frame(&walk, module, stack))
            return false;
        going = module ? step(&walk, module) : stop(&walk, SF_END_UNKNOWN_CODE);
    }
    stack->end = sf_end_name(walk.fault.end);
    stack->end_address = walk.fault.address;
    return true;
}
