#include "replay/read/hserr/walk.h"

#include <string.h>

/* The stack in a log has 64 words. */
#define MAX_FRAMES 128
/* How far from a pc its code is followed, if the log does not say where the routine ends. */
#define REACH 4096

static bool is_at(const struct sf_stack_frame *reported, const struct sf_stack_frame *frame)
{
    if (reported->frame.kind == SF_FRAME_INLINED || reported->frame.kind == SF_FRAME_GAP)
        return false;
    if (reported->frame.pc || reported->frame.flags & SF_FRAME_INTERRUPTED)
        return reported->frame.pc == frame->frame.pc;
    return frame->names.module[0] && strcmp(reported->names.module, frame->names.module) == 0 &&
           reported->names.module_offset == frame->names.module_offset;
}

/* The JVM gives interpreted frames no pc, and native methods not always the right one. */
static bool is_like(const struct sf_stack_frame *reported, const struct sf_stack_frame *frame)
{
    return is_at(reported, frame) ||
           (reported->frame.kind == frame->frame.kind && frame->frame.kind != SF_FRAME_NATIVE &&
            (!frame->names.name[0] || strcmp(reported->names.name, frame->names.name) == 0));
}

static const struct sf_stack_frame *find_reported(const struct sf_log_walker *walker,
                                                  const struct sf_stack_frame *frame)
{
    for (size_t i = 0; i < walker->reported->frames.count; i++) {
        if (is_at(&walker->reported->frames.items[i], frame))
            return &walker->reported->frames.items[i];
    }
    return NULL;
}

/* Fills in the frame for a pc. False if nothing in the log shows that it is code. */
static bool identify(const struct sf_log_walker *walker, uint64_t pc, bool is_top,
                     struct sf_stack_frame *frame)
{
    const struct sf_log *log = walker->log;
    *frame = sf_blank_frame(SF_FRAME_NATIVE);
    frame->frame.pc = pc;
    bool is_native = sf_log_libraries_describe(&log->libraries, pc, &frame->names);
    const struct sf_stack_frame *reported = find_reported(walker, frame);
    const struct sf_log_blob *blob = sf_code_map_find(&log->code, pc);
    if (reported)
        *frame = *reported;
    else if (blob)
        *frame = blob->frame;
    frame->frame.pc = pc;
    frame->frame.flags =
        (uint8_t)((frame->frame.flags & SF_FRAME_OSR) | (is_top ? SF_FRAME_INTERRUPTED : 0));
    frame->disagreement = NULL;
    sf_log_binaries_name(walker->binaries, pc, frame);
    return is_top || is_native || reported || blob;
}

/* Generated code that C code returns to is the thread's last Java frame. The JVM prints that first
 * among the Java frames, but with no pc or with one from before the call. */
static bool is_last_java_frame(const struct sf_log *log, uint64_t pc)
{
    const struct sf_frame_list *java = &log->threads[0].java_frames;
    const struct sf_log_blob *blob = sf_code_map_find(&log->code, pc);
    if (java->count == 0 || java->items[0].frame.kind == SF_FRAME_COMPILED)
        return false;
    if (!blob)
        return sf_range_holds(log->code.code_cache, pc);
    return blob->frame.frame.kind == java->items[0].frame.kind &&
           (!blob->frame.names.name[0] ||
            strcmp(blob->frame.names.name, java->items[0].names.name) == 0);
}

static struct sf_rule interpreter_rule(const struct sf_arch_info *arch,
                                       const struct sf_interpreter_layout *layout)
{
    struct sf_rule rule = {
        .kind = SF_RULE_CALLER,
        .caller_sp = sf_in_slot(arch->fp, layout->caller_sp_slot),
        .return_address = sf_in_slot(arch->fp, SF_WORD_SIZE),
    };
    rule.preserved[SF_PRESERVED_FP] = sf_in_slot(arch->fp, 0);
    return rule;
}

static uint64_t find_entry(const struct sf_log_blob *blob, const struct sf_stack_frame *frame)
{
    if (blob)
        return blob->entry;
    bool has_symbol = frame->frame.kind == SF_FRAME_NATIVE && frame->names.name[0];
    return has_symbol ? frame->frame.pc - frame->names.symbol_offset : 0;
}

/* Whether the flow analysis may stop at this pc. Without [MachCode] no PcDesc is known, and any
 * call in compiled code may be an uncommon trap that never returns. So every call counts, and with
 * the frame size unknown too, the path just ends there. */
static bool has_pc_desc(const void *context, uint64_t pc)
{
    const struct sf_log_walker *walker = context;
    const struct sf_log_blob *blob = sf_code_map_find(&walker->log->code, pc);
    return blob && blob->frame_size ? sf_code_map_has_record(&walker->log->code, pc)
                                    : sf_flow_follows_call(walker->flow, pc);
}

static bool analyse(const struct sf_log_walker *walker, const struct sf_stack_frame *frame,
                    struct sf_flow_result *result)
{
    uint64_t pc = frame->frame.pc;
    const struct sf_log_blob *blob = sf_code_map_find(&walker->log->code, pc);
    struct sf_routine routine = {
        .code = blob ? blob->range : (struct sf_range){pc - REACH, pc + REACH},
        .frame_size = blob && blob->frame_size <= INT32_MAX ? (int32_t)blob->frame_size : 0,
        .is_compiled_java = frame->frame.kind == SF_FRAME_COMPILED,
        .has_pc_desc = frame->frame.kind == SF_FRAME_COMPILED ? has_pc_desc : NULL,
        .context = walker,
        .thread_register = SF_NO_REGISTER,
    };
    uint64_t entry = find_entry(blob, frame);
    return sf_flow_ahead(walker->flow, &routine, pc, result) == SF_FLOW_CERTAIN ||
           (entry && sf_flow_behind(walker->flow, &routine, SF_ENTRY_CALL, entry, pc, result));
}

/* Finds the frame's rule, strongest source first, and sets its place. */
static enum sf_found_by find_rule(const struct sf_log_walker *walker, struct sf_stack_frame *frame,
                                  const struct sf_interpreter_layout *interpreter,
                                  struct sf_rule *rule)
{
    uint64_t pc = frame->frame.pc;
    bool is_top = frame->frame.flags & SF_FRAME_INTERRUPTED;
    struct sf_flow_result result = {0};
    *rule = (struct sf_rule){.kind = SF_RULE_NONE};
    if (frame->frame.kind == SF_FRAME_INTERPRETED) {
        /* At an arbitrary pc, the frame may be half built. */
        if (!is_top)
            *rule = interpreter_rule(walker->arch, interpreter);
        return SF_FOUND_BY_INTERPRETER_LINK;
    }
    const struct sf_log_blob *blob = sf_code_map_find(&walker->log->code, pc);
    if (!is_top && frame->frame.kind == SF_FRAME_COMPILED && blob &&
        blob->frame_size - 1 < INT32_MAX) {
        *rule = sf_declared_frame_rule(walker->arch, (int32_t)blob->frame_size);
        return SF_FOUND_BY_FRAME_SIZE;
    }
    if (is_top && sf_log_faulted_on_fetch(walker->log)) {
        *rule = sf_entry_rule(walker->arch);
        return SF_FOUND_BY_FLOW;
    }
    if (analyse(walker, frame, &result)) {
        *rule = result.rule;
        frame->frame.place = (uint8_t)(is_top ? result.place : SF_PLACE_BODY);
    }
    uint64_t inside = is_top ? pc : pc - 1;
    const struct sf_module *module = sf_log_binary_at(walker->binaries, inside);
    struct sf_row cfi = module ? sf_module_row(module, NULL, inside) : (struct sf_row){0};
    if (cfi.rule.kind == SF_RULE_NONE)
        return SF_FOUND_BY_FLOW;
    *rule = cfi.rule;
    return SF_FOUND_BY_CFI;
}

static void name_interpreted(const struct sf_log_walker *walker,
                             const struct sf_registers *registers,
                             const struct sf_interpreter_layout *layout,
                             struct sf_stack_frame *frame)
{
    uint64_t address = 0;
    if (frame->frame.kind != SF_FRAME_INTERPRETED || frame->names.name[0] ||
        !sf_location_value(&walker->memory, registers, NULL,
                           sf_in_slot(walker->arch->fp, layout->method_slot), &address))
        return;
    const struct sf_description *method = sf_code_map_method(&walker->log->code, address);
    if (method)
        frame->names = *method;
}

/* Moves `registers` to the caller, or says why not. */
static bool step(const struct sf_log_walker *walker, const struct sf_rule *rule,
                 struct sf_registers *registers, struct sf_fault *fault)
{
    struct sf_registers caller;
    *fault = (struct sf_fault){rule->kind == SF_RULE_ROOT ? SF_END_ROOT : SF_END_NO_UNWIND_RULE,
                               registers->pc};
    if (rule->kind != SF_RULE_CALLER ||
        !sf_rule_apply(walker->arch, &walker->memory, rule, registers, &caller, fault))
        return false;
    *fault = (struct sf_fault){SF_END_BAD_STACK_POINTER, caller.value[walker->arch->sp]};
    if (caller.value[walker->arch->sp] < registers->value[walker->arch->sp])
        return false;
    *registers = caller;
    return true;
}

/* The JVM follows frame pointers. If it missed the walk's last frame, it may have missed more, so a
 * gap goes before its remaining frames. */
static bool needs_gap(const struct sf_stack *reported, const struct sf_stack *walked)
{
    size_t next = 0;
    bool in_step = true;
    for (size_t i = 0; i < walked->frames.count; i++) {
        const struct sf_stack_frame *frame = &walked->frames.items[i];
        size_t match = next;
        while (match < reported->frames.count && !is_like(&reported->frames.items[match], frame))
            match++;
        in_step = match < reported->frames.count;
        next = in_step ? match + 1 : next;
    }
    return !in_step && next < reported->frames.count &&
           reported->frames.items[next].frame.kind != SF_FRAME_GAP;
}

static bool end_walk(const struct sf_log_walker *walker, struct sf_fault fault,
                     struct sf_stack *stack)
{
    struct sf_stack_frame gap = sf_blank_frame(SF_FRAME_GAP);
    gap.frame.cause = (uint8_t)fault.end;
    gap.origin = SF_ORIGIN_WALKED;
    stack->end = sf_end_name(fault.end);
    stack->end_address = fault.end == SF_END_ROOT ? 0 : fault.address;
    return fault.end == SF_END_ROOT || !needs_gap(walker->reported, stack) ||
           sf_stack_add(stack, &gap);
}

bool sf_log_walk(const struct sf_log_walker *walker, struct sf_stack *stack)
{
    const struct sf_log_thread *thread = &walker->log->threads[0];
    struct sf_registers registers = thread->info.thread.registers;
    struct sf_unexported facts;
    /* The slots that are used here are the same in every release. */
    sf_unexported_init(&facts, walker->arch->id, 0);
    enum sf_found_by found_by = SF_FOUND_BY_REGISTERS;
    struct sf_fault fault = {0};
    bool only_native = true;
    for (size_t depth = 0; depth < MAX_FRAMES; depth++) {
        struct sf_stack_frame frame;
        struct sf_rule rule;
        fault = (struct sf_fault){SF_END_UNKNOWN_CODE, registers.pc};
        if (depth > 0 && only_native && is_last_java_frame(walker->log, registers.pc))
            frame = thread->java_frames.items[0];
        else if (!identify(walker, registers.pc, depth == 0, &frame))
            break;
        only_native &= frame.frame.kind == SF_FRAME_NATIVE;
        frame.origin = SF_ORIGIN_WALKED;
        frame.frame.pc = registers.pc;
        frame.frame.sp = registers.value[walker->arch->sp];
        frame.frame.found_by = (uint8_t)found_by;
        name_interpreted(walker, &registers, &facts.interpreter, &frame);
        found_by = find_rule(walker, &frame, &facts.interpreter, &rule);
        if (!sf_code_map_add_frames(&walker->log->code, frame, stack))
            return false;
        if (!step(walker, &rule, &registers, &fault))
            break;
        fault = (struct sf_fault){SF_END_TOO_DEEP, registers.pc};
    }
    return end_walk(walker, fault, stack);
}

const char *sf_log_crash_place(const struct sf_log_walker *walker)
{
    struct sf_stack_frame frame;
    struct sf_flow_result result;
    identify(walker, walker->log->crash.pc, true, &frame);
    bool known = frame.frame.kind != SF_FRAME_INTERPRETED && analyse(walker, &frame, &result);
    return known ? sf_place_name(result.place) : NULL;
}
