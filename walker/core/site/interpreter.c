/* Sites in the template interpreter. */
#include "walker/core/analysis/paths.h"
#include "walker/core/site/kinds.h"

#include <string.h>

enum codelet_shape {
    NOT_YET_KNOWN,
    KEEPS_FRAME,
    CHANGES_FRAME,
    FRAMELESS, /* an entry that does an intrinsic's work without a frame */
};

static enum codelet_shape shape_of(struct sf_site_analyser *analyser,
                                   const struct sf_codelet *codelet,
                                   const struct sf_routine *routine)
{
    uint8_t *shape = &analyser->codelet_shapes[codelet - analyser->vm->codelets];
    if (*shape == NOT_YET_KNOWN && codelet->is_method_entry)
        *shape = sf_flow_builds_frame(analyser->flow, routine) ? CHANGES_FRAME : FRAMELESS;
    else if (*shape == NOT_YET_KNOWN)
        *shape = sf_flow_writes_fp(analyser->flow, routine) ? CHANGES_FRAME : KEEPS_FRAME;
    return *shape;
}

static struct sf_flow_result whole_frame(const struct sf_vm *vm)
{
    const struct sf_interpreter_layout *layout = &vm->facts.interpreter;
    uint8_t fp = vm->arch->fp;
    return (struct sf_flow_result){
        .rule.kind = SF_RULE_CALLER,
        .rule.caller_sp = sf_in_slot(fp, layout->caller_sp_slot),
        .rule.return_address = sf_in_slot(fp, SF_WORD_SIZE),
        .rule.preserved[SF_PRESERVED_FP] = sf_in_slot(fp, 0),
        .method = sf_in_slot(fp, layout->method_slot),
    };
}

/* Code that a method entry's start does not lead to runs in an existing interpreted frame. */
static bool look_behind(struct sf_flow *flow, const struct sf_codelet *codelet,
                        const struct sf_routine *routine, uint64_t pc,
                        struct sf_flow_result *result)
{
    if (codelet->is_method_entry) {
        bool has_rule = sf_flow_behind(flow, routine, SF_ENTRY_INTERPRETED_CALL,
                                       codelet->code.start, pc, result);
        if (sf_paths_visited(flow, pc))
            return has_rule;
    }
    return sf_flow_behind(flow, routine, SF_ENTRY_INTERPRETER_FRAME, 0, pc, result);
}

bool sf_site_in_interpreter(struct sf_site_analyser *analyser, struct sf_site *site,
                            enum sf_end *failure)
{
    const struct sf_codelet *codelet = sf_codelet_at(analyser->vm, site->pc);
    if (!codelet)
        return false;
    analyser->bounds = codelet->code;
    *failure = SF_END_NO_UNWIND_RULE;
    site->subject = codelet->description;

    struct sf_routine routine = sf_generated_routine(analyser->vm, codelet->code, 0);
    enum codelet_shape shape = shape_of(analyser, codelet, &routine);
    const struct sf_flow_result whole = whole_frame(analyser->vm);
    struct sf_flow_result result = whole;
    if (shape != KEEPS_FRAME && !look_behind(analyser->flow, codelet, &routine, site->pc, &result))
        return false;
    sf_site_take_rule(site, &result);
    /* JDK 8 has entries that try an intrinsic first, and borrow the method's register for it. */
    if (result.may_have_method && codelet->is_method_entry && shape != FRAMELESS) {
        site->method = sf_in_register(analyser->vm->facts.interpreter.method_register, 0);
        site->traits = SF_SITE_METHOD_IN_DOUBT | SF_SITE_METHOD_ENTRY;
    }
    if (result.method.kind == SF_LOCATION_UNKNOWN || (shape == FRAMELESS && !result.is_in_caller))
        return true;

    site->kind = SF_FRAME_INTERPRETED;
    site->method = result.method;
    site->traits = SF_SITE_INTERPRETER;
    if (result.has_inner_frame) {
        site->traits |= SF_SITE_INNER_FRAME;
    } else if (memcmp(&result.rule, &whole.rule, sizeof whole.rule) == 0 &&
               memcmp(&result.method, &whole.method, sizeof whole.method) == 0) {
        site->traits |= SF_SITE_WHOLE_FRAME;
        site->finds_caller_by = SF_FOUND_BY_INTERPRETER_LINK;
    }
    if (codelet->is_method_entry && !result.is_in_caller)
        site->traits |= SF_SITE_METHOD_ENTRY;
    else if (codelet->is_bytecode || !sf_flow_reloads_bytecode(analyser->flow, &routine, site->pc))
        site->traits |= SF_SITE_LIVE_BYTECODE;
    return true;
}
