/* A call through a bad pointer stops at an address that holds no code, with its caller intact. */
#include "walker/core/walk/special_cases.h"

/* Linux maps nothing this low, so no instruction can have run there. */
#define NULL_PAGES 0x10000

static bool leads_to_pc(const struct sf_cursor *cursor, const struct sf_instruction *call)
{
    const struct sf_registers *registers = &cursor->registers;
    struct sf_location location = call->target_register != SF_NO_REGISTER
                                      ? sf_in_register(call->target_register, 0)
                                      : sf_in_slot(call->target_base, call->target_offset);
    uint64_t target = call->target;
    return registers->pc < NULL_PAGES ||
           ((target ||
             sf_location_value(&cursor->vm->memory, registers, NULL, location, &target)) &&
            target == registers->pc);
}

bool sf_site_of_wild_call(const struct sf_cursor *cursor, struct sf_site *site)
{
    const struct sf_vm *vm = cursor->vm;
    *site = (struct sf_site){
        .pc = cursor->registers.pc,
        .interrupted = true,
        .kind = SF_FRAME_NATIVE,
        .finds_caller_by = SF_FOUND_BY_FLOW,
        .rule = sf_entry_rule(vm->arch),
    };
    uint64_t return_address;
    struct sf_instruction call;
    if (!sf_location_value(&vm->memory, &cursor->registers, NULL, site->rule.return_address,
                           &return_address))
        return false;
    for (const uint8_t *length = vm->arch->call_lengths; *length; length++)
        if (sf_flow_call_before(&cursor->walker->flow, return_address, *length, &call) &&
            leads_to_pc(cursor, &call))
            return true;
    return false;
}
