#include "walker/core/analysis/paths.h"

#include <string.h>

bool sf_flow_init(struct sf_flow *flow, enum sf_arch arch, const struct sf_memory *memory,
                  struct sf_error *error)
{
    flow->arch = sf_arch_info(arch);
    flow->memory = *memory;
    return sf_decoder_init(&flow->decoder, arch, error);
}

void sf_flow_deinit(struct sf_flow *flow)
{
    sf_decoder_deinit(&flow->decoder);
}

bool sf_flow_decode(struct sf_flow *flow, uint64_t pc, struct sf_instruction *instruction)
{
    uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH];
    size_t size = sf_read_some(&flow->memory, pc, bytes, sizeof bytes);
    return flow->decoder.decode(&flow->decoder, bytes, size, pc, instruction);
}

void sf_paths_begin(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc)
{
    struct sf_range span = routine->code;
    if (!sf_range_holds(span, pc))
        span.end = span.start;
    else if (pc - span.start > SF_MAX_FLOW_SPAN / 2)
        span.start = pc - SF_MAX_FLOW_SPAN / 2;
    if (span.end - span.start > SF_MAX_FLOW_SPAN)
        span.end = span.start + SF_MAX_FLOW_SPAN;
    memset(flow->visited, 0, (span.end - span.start + 7) / 8);
    flow->routine = routine;
    flow->span = span;
    flow->budget = SF_MAX_FLOW_INSTRUCTIONS;
    flow->looks_behind = false;
    flow->buffered = (struct sf_range){0};
}

void sf_path_init(const struct sf_flow *flow, struct sf_path *path, uint64_t pc)
{
    const struct sf_routine *routine = flow->routine;
    memset(path, 0, offsetof(struct sf_path, state));
    path->pc = pc;
    path->anchor = sf_unknown_value();
    path->loaded_sp = sf_unknown_value();
    path->links.sp = sf_unknown_value();
    path->sp_after_first = sf_initial_value(flow->arch->sp);
    path->fp_after_first = sf_initial_value(flow->arch->fp);
    sf_state_init(&path->state, flow->arch,
                  routine->anchor_offset ? routine->thread_register : SF_NO_REGISTER);
}

struct sf_links sf_links_below(const struct sf_path *path, struct sf_value caller_sp)
{
    return (struct sf_links){
        .sp = caller_sp,
        .return_address = sf_state_load(&path->state, sf_value_plus(caller_sp, -SF_WORD_SIZE)),
        .fp = sf_state_load(&path->state, sf_value_plus(caller_sp, -2 * SF_WORD_SIZE)),
        .method = sf_unknown_value(),
    };
}

struct sf_links sf_entry_links(const struct sf_flow *flow, const struct sf_path *path)
{
    struct sf_value sp = path->state.registers[flow->arch->sp];
    return (struct sf_links){
        .sp = sf_value_plus(sp, flow->arch->call_push),
        .return_address = flow->arch->call_push ? sf_state_load(&path->state, sp)
                                                : path->state.registers[flow->arch->link],
        .fp = path->state.registers[flow->arch->fp],
        .method = sf_unknown_value(),
    };
}

bool sf_paths_visited(const struct sf_flow *flow, uint64_t pc)
{
    uint64_t offset = pc - flow->span.start;
    return !sf_range_holds(flow->span, pc) || (flow->visited[offset / 8] >> (offset % 8) & 1);
}

void sf_paths_forget(struct sf_flow *flow, uint64_t pc)
{
    uint64_t offset = pc - flow->span.start;
    flow->visited[offset / 8] &= (uint8_t) ~(1U << offset % 8);
}

static void mark_visited(struct sf_flow *flow, uint64_t pc, unsigned length)
{
    uint64_t first = pc - flow->span.start;
    for (uint64_t offset = first; offset < first + length; offset++)
        flow->visited[offset / 8] |= (uint8_t)(1U << offset % 8);
}

/* Never decodes past the end of the span. */
static bool fetch(struct sf_flow *flow, uint64_t pc, struct sf_instruction *instruction)
{
    struct sf_range *buffered = &flow->buffered;
    if (!sf_range_holds(*buffered, pc) ||
        (buffered->end - pc < SF_MAX_INSTRUCTION_LENGTH && buffered->end < flow->span.end)) {
        uint64_t left = flow->span.end - pc;
        size_t wanted = left < sizeof flow->buffer ? left : sizeof flow->buffer;
        /* A search crosses unreadable code byte by byte. This keeps that to one read for each. */
        bool was_in_hole = buffered->end != 0 && buffered->end == buffered->start;
        if (was_in_hole && !sf_read(&flow->memory, pc, flow->buffer, 1))
            wanted = 0;
        *buffered =
            (struct sf_range){pc, pc + sf_read_some(&flow->memory, pc, flow->buffer, wanted)};
    }
    return flow->decoder.decode(&flow->decoder, flow->buffer + (pc - buffered->start),
                                buffered->end - pc, pc, instruction);
}

static void take_links_from_anchor(const struct sf_flow *flow, struct sf_path *path)
{
    if (path->anchor.root == SF_ROOT_UNKNOWN)
        return;
    path->links = sf_links_below(path, sf_value_plus(path->anchor, flow->routine->frame_size));
    path->has_anchored = true;
}

static void note_store(const struct sf_flow *flow, struct sf_path *path, struct sf_effect store)
{
    const struct sf_routine *routine = flow->routine;
    struct sf_value value =
        store.reg == SF_NO_REGISTER ? sf_unknown_value() : path->state.registers[store.reg];
    if (sf_values_equal(value, sf_initial_value(flow->arch->fp)))
        path->has_saved_fp = true;
    /* After its call of the VM, a stub may swap its return address for a handler's. */
    if (path->has_anchored && store.base != SF_NO_REGISTER &&
        sf_values_equal(sf_value_plus(path->state.registers[store.base], store.offset),
                        sf_value_plus(path->links.sp, -SF_WORD_SIZE)))
        path->links.return_address = value;
    if (store.base != path->state.thread_register)
        return;
    path->has_polled = true;
    if (store.offset != routine->anchor_offset || routine->frame_size == 0)
        return;
    /* Storing anything but the stack pointer clears the anchor. */
    bool is_set = sf_values_related(value, path->state.registers[flow->arch->sp]);
    path->anchor = is_set ? value : sf_unknown_value();
    take_links_from_anchor(flow, path);
}

/* A frame of the declared size is aligned, and so is its caller. From there it is known how far
 * rounding goes down. */
static struct sf_effect resolve_alignment(const struct sf_flow *flow, const struct sf_path *path,
                                          struct sf_effect align)
{
    const uint32_t alignment = 2 * SF_WORD_SIZE;
    struct sf_value sp = path->state.registers[align.base];
    struct sf_value aligned = sf_values_equal(sp, path->anchor) ? sp : path->links.sp;
    if (flow->routine->frame_size == 0 || !sf_values_related(sp, aligned))
        return align;
    uint32_t excess = ((uint32_t)sp.offset - (uint32_t)aligned.offset) % alignment;
    return (struct sf_effect){SF_EFFECT_SET, align.reg, align.base, -(int32_t)excess};
}

static void apply_effect(const struct sf_flow *flow, struct sf_path *path, struct sf_effect effect)
{
    struct sf_value *registers = path->state.registers;
    if (effect.kind == SF_EFFECT_ALIGN)
        effect = resolve_alignment(flow, path, effect);
    if (effect.kind == SF_EFFECT_STORE)
        note_store(flow, path, effect);
    sf_state_apply(&path->state, effect);
    if (!flow->looks_behind && registers[flow->arch->sp].is_loaded) {
        path->loaded_from = registers[flow->arch->sp];
        sf_state_clobber(&path->state, 1U << flow->arch->sp);
        path->loaded_sp = registers[flow->arch->sp];
    }
    /* An interpreted frame ends when sp returns to its fp, and not to that of a frame inside it. */
    if (effect.kind == SF_EFFECT_SET && effect.reg == flow->arch->sp &&
        effect.base == flow->arch->fp && effect.offset == 0 &&
        sf_values_equal(sf_state_load(&path->state, registers[effect.base]), path->links.fp))
        path->links.method = sf_unknown_value();
}

static void apply(const struct sf_flow *flow, struct sf_path *path,
                  const struct sf_instruction *instruction)
{
    sf_state_clobber(&path->state, instruction->clobbered);
    for (unsigned i = 0; i < instruction->effect_count; i++)
        apply_effect(flow, path, instruction->effects[i]);

    struct sf_value sp = path->state.registers[flow->arch->sp];
    if (!path->has_started) {
        path->sp_after_first = sp;
        path->fp_after_first = path->state.registers[flow->arch->fp];
    }
    path->has_started = true;
    path->has_grown |= sf_values_related(sp, sf_initial_value(flow->arch->sp)) && sp.offset < 0;
    path->has_polled |= instruction->is_poll || instruction->control == SF_CONTROL_BRANCH;
}

/* When the queue is full, the path is dropped: another usually reaches the same code. */
static struct sf_path *defer(struct sf_flow *flow, const struct sf_path *path, uint64_t pc)
{
    if (sf_paths_visited(flow, pc) || flow->pending_count == SF_MAX_PENDING_PATHS)
        return NULL;
    struct sf_path *copy = &flow->pending[flow->pending_count++];
    *copy = *path;
    copy->pc = pc;
    return copy;
}

static void call(struct sf_flow *flow, struct sf_path *path, uint64_t target)
{
    /* A stub may have filled in its return address since it set the anchor. */
    take_links_from_anchor(flow, path);
    if (!flow->looks_behind || sf_paths_visited(flow, target)) {
        sf_state_after_call(&path->state);
        return;
    }
    struct sf_path *after = defer(flow, path, path->pc);
    if (after)
        sf_state_after_call(&after->state);
    uint8_t sp = flow->arch->sp;
    int32_t pushed = -flow->arch->call_push;
    if (pushed)
        sf_state_apply(&path->state,
                       (struct sf_effect){SF_EFFECT_STORE, SF_NO_REGISTER, sp, pushed});
    else
        sf_state_clobber(&path->state, 1U << flow->arch->link);
    sf_state_apply(&path->state, (struct sf_effect){SF_EFFECT_SET, sp, sp, pushed});
    path->pc = target;
}

/* False where the path ends. */
static bool advance(struct sf_flow *flow, struct sf_path *path,
                    const struct sf_instruction *instruction)
{
    apply(flow, path, instruction);
    path->pc += instruction->length;
    switch (instruction->control) {
    case SF_CONTROL_NEXT:
        return true;
    case SF_CONTROL_BRANCH:
        (void)defer(flow, path, instruction->target);
        return true;
    case SF_CONTROL_JUMP:
        path->pc = instruction->target;
        return true;
    case SF_CONTROL_CALL:
        call(flow, path, instruction->target);
        return true;
    case SF_CONTROL_JUMP_INDIRECT:
        return flow->routine->has_switches;
    default:
        return false;
    }
}

static void take_effects_of_verify_oop(struct sf_instruction *call)
{
    *call = (struct sf_instruction){.length = call->length, .target_register = SF_NO_REGISTER};
    sf_add_effect(call, SF_EFFECT_LOAD, SF_RAX, SF_RSP, 2 * (int64_t)SF_WORD_SIZE);
    sf_add_effect(call, SF_EFFECT_LOAD, SF_R10, SF_RSP, 3 * (int64_t)SF_WORD_SIZE);
    sf_add_effect(call, SF_EFFECT_SET, SF_RSP, SF_RSP, 4 * (int64_t)SF_WORD_SIZE);
}

static bool follow(struct sf_flow *flow, struct sf_path *path, sf_visitor visit, void *context)
{
    while (flow->budget > 0 && !sf_paths_visited(flow, path->pc)) {
        flow->budget--;
        struct sf_instruction instruction;
        if (!fetch(flow, path->pc, &instruction))
            instruction = (struct sf_instruction){.length = flow->arch->shortest_instruction,
                                                  .control = SF_CONTROL_TRAP};
        if (sf_flow_calls_verify_oop(flow, flow->routine, path->pc, &instruction))
            take_effects_of_verify_oop(&instruction);
        mark_visited(flow, path->pc, instruction.length);
        enum sf_visit next = visit(context, path, &instruction);
        if (next == SF_VISIT_DONE)
            return true;
        if (next == SF_VISIT_END_PATH || !advance(flow, path, &instruction))
            break;
    }
    return false;
}

bool sf_paths_explore(struct sf_flow *flow, struct sf_path *path, sf_visitor visit, void *context)
{
    flow->pending_count = 0;
    while (!follow(flow, path, visit, context)) {
        if (flow->pending_count == 0)
            return false;
        *path = flow->pending[--flow->pending_count];
    }
    return true;
}
