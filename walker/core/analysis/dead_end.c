/* A failed assertion runs straight to a trap, so there is nothing to look ahead to. But the branch
 * that has led there also goes on to code that returns. */
#include "walker/core/analysis/paths.h"

/* Of a dead end, in bytes. */
#define MAX_LENGTH 128
/* Of an x86-64 branch with four bytes of distance. */
#define NEAR_BRANCH_LENGTH 6
/* Each takes two searches. */
#define MAX_BRANCHES 4

/* The address after the trap that the pc runs straight to, or 0. */
static uint64_t end_of(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc)
{
    struct sf_instruction instruction;
    for (uint64_t at = pc; at - pc < MAX_LENGTH && sf_range_holds(routine->code, at) &&
                           sf_flow_decode(flow, at, &instruction);) {
        at += instruction.length;
        if (instruction.control != SF_CONTROL_NEXT && instruction.control != SF_CONTROL_CALL)
            return instruction.control == SF_CONTROL_TRAP ? at : 0;
    }
    return 0;
}

/* x86-64 cannot be read backwards, but bytes that are no branch seldom have a target in the method.
 * A short one, with or without a prefix, always has. */
static bool is_unmistakable(const struct sf_flow *flow, const struct sf_routine *routine,
                            const struct sf_instruction *branch)
{
    return routine->is_compiled_java &&
           (flow->arch->shortest_instruction > 1 || branch->length >= NEAR_BRANCH_LENGTH) &&
           sf_range_holds(routine->code, branch->target);
}

/* Any other branch counts only if it skips just the dead end. The dead end's own operands may read
 * as one, so the first is taken. */
static uint64_t find_branch(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                            uint64_t end)
{
    uint64_t reach = routine->is_compiled_java ? SF_MAX_FLOW_INSTRUCTIONS : MAX_LENGTH;
    unsigned step = flow->arch->shortest_instruction;
    uint64_t second_end = end_of(flow, routine, end); /* should_not_reach_here() may follow */
    uint64_t first = 0;
    for (uint64_t at = pc - step; pc - at <= reach && sf_range_holds(routine->code, at);
         at -= step) {
        struct sf_instruction branch;
        if (!sf_flow_decode(flow, at, &branch) || branch.control != SF_CONTROL_BRANCH)
            continue;
        bool is_real = is_unmistakable(flow, routine, &branch);
        bool skips = (is_real || branch.target == end || branch.target == second_end) &&
                     end_of(flow, routine, at + branch.length) == end;
        bool enters = is_real && pc - branch.target <= MAX_LENGTH &&
                      end_of(flow, routine, branch.target) == end;
        if (skips || enters)
            first = at;
    }
    return first;
}

/* Not every rule can be carried on: not one that takes two loads. */
static bool find_rule_of_branch(struct sf_flow *flow, const struct sf_routine *routine,
                                uint64_t branch, struct sf_flow_result *known)
{
    struct sf_routine at_branch = *routine;
    at_branch.is_caller = false;
    return sf_flow_ahead(flow, &at_branch, branch, known) == SF_FLOW_CERTAIN &&
           known->rule.caller_sp.kind == SF_LOCATION_REGISTER;
}

bool sf_flow_dead_end(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                      struct sf_flow_result *result, bool *has_rule)
{
    uint64_t end = end_of(flow, routine, pc);
    uint64_t branch = end ? find_branch(flow, routine, pc, end) : 0;
    struct sf_flow_result known;
    if (!branch || !find_rule_of_branch(flow, routine, branch, &known))
        return false;
    *has_rule = sf_flow_behind_from(flow, routine, branch, known.rule, pc, result);
    return true;
}

bool sf_flow_behind_from_branch(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                                struct sf_flow_result *result)
{
    unsigned step = flow->arch->shortest_instruction;
    unsigned tried = 0;
    for (uint64_t at = pc - step; tried < MAX_BRANCHES && pc - at <= SF_MAX_FLOW_INSTRUCTIONS &&
                                  sf_range_holds(routine->code, at);
         at -= step) {
        struct sf_instruction branch;
        struct sf_flow_result known;
        if (!sf_flow_decode(flow, at, &branch) || branch.control != SF_CONTROL_BRANCH ||
            !is_unmistakable(flow, routine, &branch))
            continue;
        if (find_rule_of_branch(flow, routine, at, &known) &&
            sf_flow_behind_from(flow, routine, at, known.rule, pc, result))
            return true;
        tried++;
    }
    return false;
}
