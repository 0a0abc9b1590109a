/* Looking ahead: from the pc to a return, a tail call, or a point with the declared frame. */
#include "walker/core/analysis/paths.h"

#include <string.h>

struct rule_search {
    struct sf_flow *flow;
    struct sf_flow_result *result;
    enum sf_certainty certainty;
    bool is_declared; /* the rule is from the declared size */
    /* The return address that a stub stores in its own frame before it calls the VM. */
    struct sf_location stored_return_address;
};

#define MAX_BACKTRACK 16 /* instructions: enough to save every vector register */

struct sf_rule sf_entry_rule(const struct sf_arch_info *arch)
{
    struct sf_rule rule = {
        .kind = SF_RULE_CALLER,
        .caller_sp = sf_in_register(arch->sp, arch->call_push),
        .return_address = arch->call_push ? sf_in_slot(arch->sp, 0) : sf_in_register(arch->link, 0),
    };
    for (unsigned i = 0; i < arch->preserved_count; i++)
        rule.preserved[i].kind = SF_LOCATION_SAME;
    return rule;
}

struct sf_rule sf_frame_rule(unsigned base, int32_t size)
{
    return (struct sf_rule){
        .kind = SF_RULE_CALLER,
        .caller_sp = sf_in_register(base, size),
        .return_address = sf_in_slot(base, size - SF_WORD_SIZE),
        .preserved[SF_PRESERVED_FP] = sf_in_slot(base, size - 2 * SF_WORD_SIZE),
    };
}

static struct sf_value caller_sp_of(const struct sf_path *path, struct sf_links links)
{
    return sf_values_related(links.sp, path->loaded_sp)
               ? sf_value_plus(path->loaded_from, links.sp.offset)
               : links.sp;
}

/* A slot relative to a loaded sp takes two reads, of which the first gives the caller's sp. */
static struct sf_location locate(const struct sf_path *path, struct sf_links links,
                                 struct sf_value value)
{
    int32_t offset;
    if (value.is_loaded && value.root == path->loaded_sp.root && value.offset == 0 &&
        sf_values_related(links.sp, path->loaded_sp) &&
        !__builtin_sub_overflow(value.slot, links.sp.offset, &offset))
        return sf_in_slot(SF_BASE_CALLER_SP, offset);
    return sf_location_at_start(value);
}

/* Code may step its return address past a poll, or swap it for a handler's. Until it does, the
 * current return address holds. */
static struct sf_location return_address_now(const struct sf_path *path, struct sf_links links,
                                             struct sf_value value)
{
    if (value.root == SF_ROOT_UNKNOWN || sf_value_is_constant(value))
        value = (struct sf_value){links.sp.root, true,
                                  sf_value_plus(links.sp, -SF_WORD_SIZE).offset, 0};
    value.offset = 0;
    return locate(path, links, value);
}

static struct sf_location preserved_location(const struct sf_path *path, struct sf_links links,
                                             struct sf_value value, unsigned reg)
{
    if (sf_values_equal(value, sf_initial_value(reg)))
        return (struct sf_location){.kind = SF_LOCATION_SAME};
    return locate(path, links, value);
}

static enum sf_place place_of(const struct sf_flow *flow, const struct sf_path *path,
                              struct sf_links links, bool is_exit)
{
    const struct sf_arch_info *arch = flow->arch;
    struct sf_value first_sp = sf_initial_value(arch->sp);
    int64_t declared = flow->routine->frame_size;
    bool has_callers_fp = sf_values_equal(links.fp, sf_initial_value(arch->fp));
    bool is_shallow = sf_values_related(links.sp, first_sp) && links.sp.offset < declared;
    if ((has_callers_fp && path->has_saved_fp) || (is_shallow && path->has_grown))
        return SF_PLACE_PROLOGUE;
    if (!is_exit)
        return SF_PLACE_BODY;

    if (is_shallow && has_callers_fp && path->has_polled && flow->routine->is_compiled_java)
        return SF_PLACE_RETURN_POLL;
    bool restores_fp = !has_callers_fp && sf_values_equal(links.fp, path->fp_after_first);
    bool leaves_less = sf_values_related(links.sp, path->sp_after_first) &&
                       (int64_t)links.sp.offset - path->sp_after_first.offset < declared;
    return restores_fp || leaves_less || !path->has_started ? SF_PLACE_EPILOGUE : SF_PLACE_BODY;
}

/* Keeps the rule that this point implies, if it is usable and the best so far. */
static enum sf_visit propose_rule(struct rule_search *search, const struct sf_path *path,
                                  struct sf_links links, bool is_exit, enum sf_certainty certainty)
{
    const struct sf_arch_info *arch = search->flow->arch;
    struct sf_value caller_sp = caller_sp_of(path, links);
    struct sf_rule rule = {
        .kind = SF_RULE_CALLER,
        .caller_sp = sf_location_at_start(caller_sp),
        .return_address = return_address_now(path, links, links.return_address),
        .preserved[SF_PRESERVED_FP] = preserved_location(path, links, links.fp, arch->fp),
    };
    /* Code that is about to take its sp from the thread is leaving for another stack. */
    bool switches_stack = caller_sp.root == path->state.thread_register;
    /* A jump that puts the caller's sp below the present one has built something for its target,
     * as an adapter does. It is no tail call. */
    bool is_no_tail_call = certainty == SF_FLOW_IF_TAIL_CALL &&
                           sf_values_related(caller_sp, sf_initial_value(arch->sp)) &&
                           caller_sp.offset < 0;
    if (certainty <= search->certainty || switches_stack || is_no_tail_call ||
        rule.caller_sp.kind == SF_LOCATION_UNKNOWN ||
        rule.return_address.kind == SF_LOCATION_UNKNOWN ||
        rule.preserved[SF_PRESERVED_FP].kind == SF_LOCATION_UNKNOWN)
        return SF_VISIT_END_PATH;

    /* Java code preserves nothing else for its callers. */
    if (is_exit && !search->flow->routine->is_compiled_java)
        for (unsigned i = SF_PRESERVED_FP + 1; i < arch->preserved_count; i++)
            rule.preserved[i] = preserved_location(
                path, links, path->state.registers[arch->preserved[i]], arch->preserved[i]);
    *search->result = (struct sf_flow_result){
        .rule = rule, .place = place_of(search->flow, path, links, is_exit)};
    search->certainty = certainty;
    return certainty == SF_FLOW_CERTAIN ? SF_VISIT_DONE : SF_VISIT_END_PATH;
}

static enum sf_visit propose_declared(struct rule_search *search, const struct sf_path *path,
                                      struct sf_value sp)
{
    int32_t size = search->flow->routine->frame_size;
    if (size == 0)
        return SF_VISIT_END_PATH;
    enum sf_visit next = propose_rule(search, path, sf_links_below(path, sf_value_plus(sp, size)),
                                      false, SF_FLOW_CERTAIN);
    search->is_declared = next == SF_VISIT_DONE;
    return next;
}

static bool is_runtime_stub(const struct sf_routine *routine)
{
    return !routine->is_compiled_java && routine->frame_size > 0;
}

/* A stub may fill in its return address through fp. A path that starts after fp was set does not
 * see that this is the slot which it finds through sp. */
static bool has_written_return_address(const struct sf_flow *flow, const struct sf_path *path)
{
    struct sf_value slot = sf_value_plus(sf_initial_value(flow->arch->fp), SF_WORD_SIZE);
    return is_runtime_stub(flow->routine) && sf_state_has_stored(&path->state, slot);
}

static enum sf_visit propose_at_vm_call(struct rule_search *search, const struct sf_path *path)
{
    struct sf_value fp = path->state.registers[search->flow->arch->fp];
    struct sf_links by_fp = sf_links_below(path, sf_value_plus(fp, 2 * SF_WORD_SIZE));
    if (sf_state_has_stored(&path->state, sf_value_plus(fp, SF_WORD_SIZE)))
        search->stored_return_address = sf_location_at_start(by_fp.return_address);
    if (has_written_return_address(search->flow, path))
        return propose_rule(search, path, by_fp, false, SF_FLOW_CERTAIN);
    return propose_declared(search, path, path->anchor);
}

static enum sf_visit propose_exit(struct rule_search *search, const struct sf_path *path,
                                  enum sf_certainty certainty)
{
    struct sf_links links = sf_entry_links(search->flow, path);
    /* After its call of the VM, a stub swaps a good return address, and not on every path. */
    if (has_written_return_address(search->flow, path))
        links.return_address = (struct sf_value){search->flow->arch->fp, true, SF_WORD_SIZE, 0};
    return propose_rule(search, path, links, true, certainty);
}

static enum sf_visit propose_jump_out(struct rule_search *search, const struct sf_path *path)
{
    const struct sf_arch_info *arch = search->flow->arch;
    bool is_certain = search->flow->routine->is_compiled_java;
    if (!arch->call_push) {
        /* Setting the link register and jumping is a call. It is certainly a tail call only if lr
         * was reloaded from the stack. */
        struct sf_value link = path->state.registers[arch->link];
        if (link.root == SF_ROOT_ADDRESS && is_certain)
            return propose_declared(search, path, path->state.registers[arch->sp]);
        if (link.root == SF_ROOT_UNKNOWN || sf_value_is_constant(link))
            return SF_VISIT_END_PATH;
        is_certain &= link.is_loaded;
    }
    return propose_exit(search, path, is_certain ? SF_FLOW_CERTAIN : SF_FLOW_IF_TAIL_CALL);
}

static enum sf_visit visit_indirect_jump(struct rule_search *search, const struct sf_path *path,
                                         uint8_t target)
{
    const struct sf_value *registers = path->state.registers;
    if (search->flow->routine->has_switches)
        return SF_VISIT_CONTINUE;
    if (!search->flow->routine->is_compiled_java)
        return propose_jump_out(search, path);
    if (target != SF_NO_REGISTER && sf_value_is_constant(registers[target]))
        return propose_jump_out(search, path);
    /* A target that was worked out before the pc may be a far jump's or a switch's. */
    if (target != SF_NO_REGISTER && registers[target].root != SF_ROOT_UNKNOWN)
        return SF_VISIT_END_PATH;
    return propose_declared(search, path, registers[search->flow->arch->sp]);
}

/* JDK 8 has exits that take sp from the caller's fp, for a method handle's call only. So another
 * path to the same return is preferred. */
static enum sf_visit visit_return(struct rule_search *search, const struct sf_path *path)
{
    struct sf_links links = sf_entry_links(search->flow, path);
    if (!sf_values_equal(caller_sp_of(path, links), links.fp))
        return propose_exit(search, path, SF_FLOW_CERTAIN);
    sf_paths_forget(search->flow, path->pc);
    return propose_exit(search, path, SF_FLOW_IF_TAIL_CALL);
}

bool sf_is_at_pc_desc(const struct sf_routine *routine, uint64_t pc,
                      const struct sf_instruction *instruction)
{
    bool is_call = instruction->control == SF_CONTROL_CALL;
    return (is_call || instruction->is_poll) && routine->has_pc_desc &&
           routine->has_pc_desc(routine->context, is_call ? pc + instruction->length : pc);
}

/* A call that a trap follows only reports a failed assertion. */
static bool calls_vm(struct sf_flow *flow, const struct sf_path *path,
                     const struct sf_instruction *instruction)
{
    struct sf_instruction next;
    return instruction->control == SF_CONTROL_CALL &&
           (path->anchor.root != SF_ROOT_UNKNOWN ||
            (has_written_return_address(flow, path) &&
             !(sf_flow_decode(flow, path->pc + instruction->length, &next) &&
               next.control == SF_CONTROL_TRAP)));
}

static enum sf_visit visit(void *context, struct sf_path *path,
                           const struct sf_instruction *instruction)
{
    struct rule_search *search = context;
    const struct sf_routine *routine = search->flow->routine;
    struct sf_value sp = path->state.registers[search->flow->arch->sp];
    switch (instruction->control) {
    case SF_CONTROL_RETURN:
        return visit_return(search, path);
    case SF_CONTROL_JUMP:
        /* A stub's jump goes to itself until it is bound. */
        if (sf_range_holds(routine->code, instruction->target) &&
            (instruction->target != path->pc || routine->is_compiled_java))
            return SF_VISIT_CONTINUE;
        return propose_jump_out(search, path);
    case SF_CONTROL_JUMP_INDIRECT:
        return visit_indirect_jump(search, path, instruction->target_register);
    default:
        if (calls_vm(search->flow, path, instruction))
            return propose_at_vm_call(search, path);
        if (sf_is_at_pc_desc(routine, path->pc, instruction))
            return propose_declared(search, path, sp);
        return SF_VISIT_CONTINUE;
    }
}

static struct rule_search look_ahead(struct sf_flow *flow, const struct sf_routine *routine,
                                     uint64_t pc, struct sf_flow_result *result)
{
    struct rule_search search = {.flow = flow, .result = result, .certainty = SF_FLOW_NONE};
    struct sf_path path;
    sf_paths_begin(flow, routine, pc);
    sf_path_init(flow, &path, pc);
    if (routine->is_caller)
        sf_state_after_call(&path.state);
    (void)sf_paths_explore(flow, &path, visit, &search);
    return search;
}

enum sf_certainty sf_flow_ahead(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                                struct sf_flow_result *result)
{
    return look_ahead(flow, routine, pc, result).certainty;
}

/* An instruction a little before the pc, or the pc itself. x86-64 cannot be decoded backwards
 * reliably, so there it goes back only to the one that sets an indirect jump's register. */
static uint64_t backtrack(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc)
{
    const struct sf_arch_info *arch = flow->arch;
    struct sf_instruction instruction;
    if (arch->shortest_instruction == 1)
        return sf_flow_decode(flow, pc, &instruction) &&
                       instruction.control == SF_CONTROL_JUMP_INDIRECT &&
                       sf_flow_write_before(flow, pc, instruction.target_register, &instruction)
                   ? pc - instruction.length
                   : pc;
    uint64_t start = pc;
    for (unsigned i = 0; i < MAX_BACKTRACK; i++) {
        uint64_t before = start - arch->shortest_instruction;
        if (!sf_range_holds(routine->code, before) || !sf_flow_decode(flow, before, &instruction) ||
            instruction.control != SF_CONTROL_NEXT)
            break;
        start = before;
    }
    return start;
}

/* A path from the pc has not seen the values that were built just before it: a far jump's target, a
 * switch's, or a step for sp. */
static bool look_ahead_from_earlier(struct sf_flow *flow, const struct sf_routine *routine,
                                    uint64_t pc, struct sf_flow_result *result)
{
    const struct sf_arch_info *arch = flow->arch;
    uint64_t start = routine->is_caller ? pc : backtrack(flow, routine, pc);
    enum sf_certainty needed = routine->is_compiled_java ? SF_FLOW_IF_TAIL_CALL : SF_FLOW_CERTAIN;
    if (start == pc || sf_flow_ahead(flow, routine, start, result) < needed ||
        !sf_flow_behind_from(flow, routine, start, result->rule, pc, result))
        return false;
    const struct sf_rule frameless = sf_entry_rule(arch);
    if (sf_rules_share_caller(&result->rule, &frameless))
        result->place = SF_PLACE_EPILOGUE;
    return true;
}

static bool have_same_sp(const struct sf_flow_result *a, const struct sf_flow_result *b)
{
    return memcmp(&a->rule.caller_sp, &b->rule.caller_sp, sizeof a->rule.caller_sp) == 0;
}

/* Once a method is not entrant, its entry leads nowhere. */
static bool look_further_behind(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                                struct sf_flow_result *result)
{
    bool has_rule = false;
    return sf_flow_behind(flow, routine, SF_ENTRY_DECLARED_FRAME, 0, pc, result) ||
           (sf_flow_dead_end(flow, routine, pc, result, &has_rule)
                ? has_rule
                : sf_flow_behind_from_branch(flow, routine, pc, result));
}

bool sf_flow_find(struct sf_flow *flow, const struct sf_routine *routine, uint64_t entry,
                  uint64_t pc, struct sf_flow_result *result)
{
    struct rule_search search = look_ahead(flow, routine, pc, result);
    enum sf_certainty ahead = search.certainty;
    struct sf_flow_result behind;
    /* Compiled code sets lr right before a jump that is a call. A path from the entry would be no
     * better a guide: it may run past a call that never returns. */
    if (ahead == SF_FLOW_IF_TAIL_CALL && routine->is_compiled_java && !flow->arch->call_push &&
        result->rule.caller_sp.base == flow->arch->sp) {
        if (look_ahead_from_earlier(flow, routine, pc, &behind) && !have_same_sp(&behind, result))
            *result = behind;
        return true;
    }
    bool has_rule = false;
    if (ahead == SF_FLOW_NONE && !routine->is_compiled_java &&
        sf_flow_dead_end(flow, routine, pc, result, &has_rule))
        return has_rule;
    /* A stub of Graal's does not save fp where a declared frame has it. */
    if (ahead == SF_FLOW_CERTAIN && search.is_declared && is_runtime_stub(routine) && entry &&
        sf_flow_behind(flow, routine, SF_ENTRY_CALL, entry, pc, &behind) &&
        have_same_sp(&behind, result))
        result->rule.preserved[SF_PRESERVED_FP] = behind.rule.preserved[SF_PRESERVED_FP];
    if (ahead == SF_FLOW_CERTAIN || !entry ||
        !(sf_flow_behind(flow, routine, SF_ENTRY_CALL, entry, pc, &behind) ||
          (is_runtime_stub(routine) &&
           sf_flow_behind(flow, routine, SF_ENTRY_UNKNOWN, 0, pc, &behind))))
        return ahead != SF_FLOW_NONE || look_ahead_from_earlier(flow, routine, pc, result) ||
               (routine->is_compiled_java && look_further_behind(flow, routine, pc, result));
    /* Such a stub is entered from a signal handler, so it has no return address at its entry. */
    if (search.stored_return_address.kind != SF_LOCATION_UNKNOWN)
        behind.rule.return_address = search.stored_return_address;
    /* Where they agree, looking ahead gives the more exact sf_place. */
    if (ahead == SF_FLOW_NONE || !routine->is_compiled_java || !have_same_sp(&behind, result))
        *result = behind;
    return true;
}

struct reload_search {
    const struct sf_flow *flow;
    bool reloads;
};

static enum sf_visit visit_bytecode_use(void *context, struct sf_path *path,
                                        const struct sf_instruction *instruction)
{
    struct reload_search *search = context;
    const struct sf_interpreter_layout *interpreter = search->flow->routine->interpreter;
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        struct sf_effect effect = instruction->effects[i];
        if (effect.reg != interpreter->bytecode_register)
            continue;
        search->reloads = effect.kind == SF_EFFECT_LOAD && effect.base == search->flow->arch->fp &&
                          effect.offset == interpreter->bytecode_slot;
        return SF_VISIT_DONE;
    }
    if (instruction->clobbered >> interpreter->bytecode_register & 1)
        return SF_VISIT_DONE;
    /* A far jump leaves for a stub, where any other goes on to a bytecode. */
    uint8_t target = instruction->target_register;
    bool is_far = target != SF_NO_REGISTER && sf_value_is_constant(path->state.registers[target]);
    return instruction->control == SF_CONTROL_JUMP_INDIRECT && !is_far ? SF_VISIT_DONE
                                                                       : SF_VISIT_CONTINUE;
}

bool sf_flow_reloads_bytecode(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc)
{
    struct reload_search search = {flow, false};
    struct sf_path path;
    sf_paths_begin(flow, routine, pc);
    sf_path_init(flow, &path, pc);
    (void)sf_paths_explore(flow, &path, visit_bytecode_use, &search);
    return search.reloads;
}
