/* Looking behind: from an entry, where the caller's values are known, to the pc. */
#include "walker/core/analysis/paths.h"

static bool is_found(struct sf_location location)
{
    return location.kind != SF_LOCATION_UNKNOWN;
}

static struct sf_value frame_slot(const struct sf_path *path, int32_t offset)
{
    const struct sf_state *state = &path->state;
    return sf_state_load(state, sf_value_plus(state->registers[state->arch->fp], offset));
}

static struct sf_links links_at_entry(const struct sf_flow *flow, const struct sf_path *path,
                                      enum sf_entry_kind kind)
{
    const struct sf_interpreter_layout *interpreter = flow->routine->interpreter;
    struct sf_value sp = sf_initial_value(flow->arch->sp);
    struct sf_links links = sf_entry_links(flow, path);
    switch (kind) {
    case SF_ENTRY_CALL:
    case SF_ENTRY_ADAPTER:
        break;
    case SF_ENTRY_UNKNOWN:
        links.sp = links.return_address = links.fp = sf_unknown_value();
        break;
    case SF_ENTRY_DECLARED_FRAME:
        links = sf_links_below(path, sf_value_plus(sp, flow->routine->frame_size));
        break;
    case SF_ENTRY_INTERPRETED_CALL:
        links.sp = sf_initial_value(interpreter->caller_sp_register);
        links.method = sf_initial_value(interpreter->method_register);
        break;
    case SF_ENTRY_INTERPRETER_FRAME:
        links.sp = frame_slot(path, interpreter->caller_sp_slot);
        links.return_address = frame_slot(path, SF_WORD_SIZE);
        links.fp = frame_slot(path, 0);
        links.method = frame_slot(path, interpreter->method_slot);
        break;
    }
    return links;
}

/* A slot in the frame is preferred, because the VM patches what is saved there. */
static struct sf_location find(const struct sf_state *state, struct sf_value value)
{
    struct sf_location location = sf_state_find_in_frame(state, value);
    if (!is_found(location))
        location = sf_state_find_in_register(state, value);
    if (!is_found(location))
        location = sf_state_find_outside_frame(state, value);
    return location;
}

static struct sf_location find_preserved(const struct sf_state *state, unsigned reg,
                                         struct sf_value value)
{
    /* Once it is saved, another path may have changed the register. */
    if (sf_values_equal(state->registers[reg], value) &&
        !is_found(sf_state_find_in_frame(state, value)))
        return (struct sf_location){.kind = SF_LOCATION_SAME};
    return find(state, value);
}

static struct sf_location find_return_address(const struct sf_path *path)
{
    struct sf_location location = find(&path->state, path->links.return_address);
    if (is_found(location))
        return location;
    /* It has been overwritten, as with an exception handler's address. */
    const struct sf_arch_info *arch = path->state.arch;
    if (sf_values_equal(path->state.registers[arch->sp], path->links.sp) && !arch->call_push)
        return sf_in_register(arch->link, 0);
    /* Code that never returns may just lose it. On AArch64, only a frame record can hold it. */
    struct sf_value record = sf_value_plus(path->links.sp, -2 * SF_WORD_SIZE);
    struct sf_value slot = sf_value_plus(record, SF_WORD_SIZE);
    bool is_replaced = arch->call_push
                           ? sf_state_has_stored(&path->state, slot)
                           : sf_values_equal(sf_state_load(&path->state, record), path->links.fp);
    return is_replaced ? sf_state_slot_at(&path->state, slot) : location;
}

static enum sf_place place_of(const struct sf_flow *flow, const struct sf_path *path,
                              enum sf_entry_kind kind)
{
    const struct sf_state *state = &path->state;
    bool has_callers_fp = sf_values_equal(state->registers[flow->arch->fp], path->links.fp);
    bool has_method = path->links.method.root != SF_ROOT_UNKNOWN;
    if (kind == SF_ENTRY_INTERPRETED_CALL && has_method)
        return is_found(sf_state_find_in_frame(state, path->links.method)) ? SF_PLACE_BODY
                                                                           : SF_PLACE_PROLOGUE;
    bool had_frame = path->has_saved_fp || kind == SF_ENTRY_INTERPRETER_FRAME;
    bool is_released = !is_found(sf_state_find_in_frame(state, path->links.fp));
    return had_frame && has_callers_fp && is_released ? SF_PLACE_EPILOGUE : SF_PLACE_BODY;
}

static bool make_result(const struct sf_flow *flow, const struct sf_path *path,
                        enum sf_entry_kind kind, struct sf_flow_result *result)
{
    const struct sf_arch_info *arch = flow->arch;
    const struct sf_state *state = &path->state;
    struct sf_rule rule = {
        .kind = SF_RULE_CALLER,
        .caller_sp = sf_state_find_in_register(state, path->links.sp),
        .return_address = find_return_address(path),
        .preserved[SF_PRESERVED_FP] = find_preserved(state, arch->fp, path->links.fp),
    };
    /* A copy in a register is no use in a caller, so the interpreter's own slot is preferred. */
    struct sf_location saved_sp = sf_state_find_in_frame(state, path->links.sp);
    bool is_called = kind == SF_ENTRY_CALL || kind == SF_ENTRY_ADAPTER;
    if (is_found(saved_sp) && (!is_called || !is_found(rule.caller_sp)))
        rule.caller_sp = saved_sp;
    if (!is_called && !is_found(rule.caller_sp))
        rule.caller_sp = find(state, path->links.sp);
    /* The i2c adapter lowers sp and keeps no copy. Its interpreted caller is found by fp. */
    if (kind == SF_ENTRY_ADAPTER && !is_found(rule.caller_sp))
        rule.caller_sp = sf_in_register(arch->sp, arch->call_push);
    if (!is_found(rule.caller_sp) || !is_found(rule.return_address))
        return false;
    if (is_called && !flow->routine->is_compiled_java)
        for (unsigned i = SF_PRESERVED_FP + 1; i < arch->preserved_count; i++)
            rule.preserved[i] =
                find_preserved(state, arch->preserved[i], sf_initial_value(arch->preserved[i]));
    *result = (struct sf_flow_result){.rule = rule,
                                      .method = find(state, path->links.method),
                                      .is_in_caller = path->is_in_caller,
                                      .place = place_of(flow, path, kind)};
    result->may_have_method =
        path->links.method.root != SF_ROOT_UNKNOWN && !is_found(result->method);
    return true;
}

static bool is_interpreted(enum sf_entry_kind kind)
{
    return kind == SF_ENTRY_INTERPRETED_CALL || kind == SF_ENTRY_INTERPRETER_FRAME;
}

struct pc_search {
    const struct sf_flow *flow;
    enum sf_entry_kind kind;
    uint64_t pc;
};

/* To pop a frame for a debugger, or to throw from an abstract method, the interpreter drops its
 * return address and goes on in its caller's frame. That shows when it uses the caller's fp. */
static bool uses_callers_frame(const struct sf_path *path, const struct sf_instruction *instruction)
{
    uint8_t fp = path->state.arch->fp;
    const struct sf_effect *effect = instruction->effects;
    return instruction->effect_count > 0 && effect->base == fp &&
           (effect->kind == SF_EFFECT_LOAD || effect->kind == SF_EFFECT_STORE) &&
           effect->offset < 0 && sf_values_equal(path->state.registers[fp], path->links.fp);
}

static enum sf_visit stop_at_pc(void *context, struct sf_path *path,
                                const struct sf_instruction *instruction)
{
    const struct pc_search *search = context;
    if (path->pc == search->pc)
        return SF_VISIT_DONE;
    if (is_interpreted(search->kind) && uses_callers_frame(path, instruction)) {
        sf_path_init(search->flow, path, path->pc);
        path->links = links_at_entry(search->flow, path, SF_ENTRY_INTERPRETER_FRAME);
        path->is_in_caller = true;
    }
    return SF_VISIT_CONTINUE;
}

static bool reach(struct sf_flow *flow, enum sf_entry_kind kind, uint64_t entry, uint64_t pc,
                  struct sf_path *path)
{
    sf_path_init(flow, path, entry);
    path->links = links_at_entry(flow, path, kind);
    return sf_paths_explore(flow, path, stop_at_pc, &(struct pc_search){flow, kind, pc});
}

/* A GC barrier may build a frame of its own inside an interpreted one, with no call. */
static bool make_outer_result(const struct sf_flow *flow, struct sf_path *path,
                              enum sf_entry_kind kind, struct sf_flow_result *result)
{
    struct sf_value outer = frame_slot(path, 0);
    bool has_inner_frame =
        is_interpreted(kind) &&
        sf_values_equal(
            path->links.method,
            sf_state_load(&path->state,
                          sf_value_plus(outer, flow->routine->interpreter->method_slot)));
    if (has_inner_frame)
        path->state.registers[flow->arch->fp] = outer;
    if (!make_result(flow, path, kind, result))
        return false;
    result->has_inner_frame = has_inner_frame;
    return true;
}

static bool may_be_entry(struct sf_flow *flow, uint64_t pc)
{
    const struct sf_routine *routine = flow->routine;
    if (!routine->is_compiled_java)
        return true;
    flow->budget--;
    return routine->has_pc_desc && routine->has_pc_desc(routine->context, pc) &&
           sf_flow_follows_call(flow, pc);
}

bool sf_flow_behind(struct sf_flow *flow, const struct sf_routine *routine, enum sf_entry_kind kind,
                    uint64_t entry, uint64_t pc, struct sf_flow_result *result)
{
    /* Only a recursive call leads back to the unverified entry, and that is another activation. */
    if (routine->is_compiled_java && kind == SF_ENTRY_CALL && pc < entry)
        return false;
    struct sf_path path;
    sf_paths_begin(flow, routine, pc);
    flow->looks_behind = true;
    if (entry)
        return reach(flow, kind, entry, pc, &path) && make_outer_result(flow, &path, kind, result);

    for (entry = flow->span.start; entry <= pc && entry < flow->span.end && flow->budget; entry++)
        if (!sf_paths_visited(flow, entry) && may_be_entry(flow, entry) &&
            reach(flow, kind, entry, pc, &path))
            return make_outer_result(flow, &path, kind, result);
    return false;
}

static struct sf_value value_at(const struct sf_state *state, struct sf_location location)
{
    if (!is_found(location) || location.base == SF_BASE_CALLER_SP)
        return sf_unknown_value();
    struct sf_value value = sf_value_plus(state->registers[location.base], location.offset);
    return location.kind == SF_LOCATION_SLOT
               ? sf_value_plus(sf_state_load(state, value), location.addend)
               : value;
}

bool sf_flow_behind_from(struct sf_flow *flow, const struct sf_routine *routine, uint64_t start,
                         struct sf_rule rule, uint64_t pc, struct sf_flow_result *result)
{
    struct sf_path path;
    sf_paths_begin(flow, routine, pc);
    flow->looks_behind = true;
    sf_path_init(flow, &path, start);
    struct sf_location fp = rule.preserved[SF_PRESERVED_FP];
    path.links = (struct sf_links){
        .sp = value_at(&path.state, rule.caller_sp),
        .return_address = value_at(&path.state, rule.return_address),
        .fp = fp.kind == SF_LOCATION_SAME ? sf_initial_value(flow->arch->fp)
                                          : value_at(&path.state, fp),
        .method = sf_unknown_value(),
    };
    struct pc_search search = {flow, SF_ENTRY_DECLARED_FRAME, pc};
    return sf_paths_explore(flow, &path, stop_at_pc, &search) &&
           make_result(flow, &path, search.kind, result);
}

static enum sf_visit stop_at_frame(void *context, struct sf_path *path,
                                   const struct sf_instruction *instruction)
{
    (void)instruction;
    const struct sf_interpreter_layout *interpreter =
        ((struct sf_flow *)context)->routine->interpreter;
    bool has_frame = sf_values_equal(frame_slot(path, interpreter->method_slot),
                                     sf_initial_value(interpreter->method_register)) &&
                     sf_values_equal(frame_slot(path, interpreter->caller_sp_slot),
                                     sf_initial_value(interpreter->caller_sp_register));
    return has_frame ? SF_VISIT_DONE : SF_VISIT_CONTINUE;
}

bool sf_flow_builds_frame(struct sf_flow *flow, const struct sf_routine *routine)
{
    struct sf_path path;
    sf_paths_begin(flow, routine, routine->code.start);
    sf_path_init(flow, &path, routine->code.start);
    return sf_paths_explore(flow, &path, stop_at_frame, flow);
}

struct thaw_search {
    const struct sf_flow *flow;
    uint64_t pc;
    struct sf_flow_result *result;
    uint64_t return_address; /* of the call that thaws, once it has been seen */
    int32_t pushed;          /* at that call if it returns to the pc, or else -1 */
    bool has_switched;
    enum sf_thaw_phase phase;
};

static enum sf_visit follow_thaw(void *context, struct sf_path *path,
                                 const struct sf_instruction *instruction)
{
    struct thaw_search *search = context;
    struct sf_value sp = path->state.registers[search->flow->arch->sp];
    if (path->pc == search->return_address) {
        path->links = sf_links_below(path, (struct sf_value){.root = path->state.next_opaque++});
        path->state.registers[search->flow->arch->result] = path->links.sp;
    }
    bool has_thawed = path->links.sp.root >= SF_ROOT_FIRST_OPAQUE;
    if (path->pc == search->pc && !has_thawed)
        search->phase = SF_THAW_BEFORE;
    if (path->pc == search->pc && has_thawed &&
        make_result(search->flow, path, SF_ENTRY_DECLARED_FRAME, search->result))
        search->phase = SF_THAW_AFTER;
    /* The stub has two such calls, one for each alignment of sp. */
    if (instruction->control == SF_CONTROL_CALL && !has_thawed && sp.root >= SF_ROOT_FIRST_OPAQUE) {
        search->return_address = path->pc + instruction->length;
        if (search->return_address == search->pc)
            search->pushed = -(sp.offset % INT16_MAX);
    }
    search->has_switched |= has_thawed && sf_values_related(sp, path->links.sp);
    return SF_VISIT_CONTINUE;
}

enum sf_thaw_phase sf_flow_thaw_phase(struct sf_flow *flow, const struct sf_routine *routine,
                                      uint64_t pc, struct sf_flow_result *result)
{
    enum {
        LONGEST_THAW_STUB = 512
    };
    if (routine->code.end - routine->code.start > LONGEST_THAW_STUB)
        return SF_THAW_NONE;
    struct thaw_search search = {.flow = flow, .pc = pc, .result = result, .pushed = -1};
    struct sf_path path;
    sf_paths_begin(flow, routine, pc);
    flow->looks_behind = true;
    sf_path_init(flow, &path, routine->code.start);
    (void)sf_paths_explore(flow, &path, follow_thaw, &search);
    if (!search.has_switched)
        return SF_THAW_NONE;
    result->pushed = search.pushed;
    return search.phase == SF_THAW_AFTER && search.pushed >= 0 ? SF_THAW_RETURNING : search.phase;
}

static enum sf_visit stop_at_fp_write(void *context, struct sf_path *path,
                                      const struct sf_instruction *instruction)
{
    (void)context;
    return sf_written_registers(instruction) >> path->state.arch->fp & 1 ? SF_VISIT_DONE
                                                                         : SF_VISIT_CONTINUE;
}

bool sf_flow_writes_fp(struct sf_flow *flow, const struct sf_routine *routine)
{
    struct sf_path path;
    sf_paths_begin(flow, routine, routine->code.start);
    for (uint64_t pc = flow->span.start; pc < flow->span.end; pc++) {
        if (sf_paths_visited(flow, pc))
            continue;
        sf_path_init(flow, &path, pc);
        if (flow->budget == 0 || sf_paths_explore(flow, &path, stop_at_fp_write, NULL))
            return true;
    }
    return flow->span.end != routine->code.end;
}
