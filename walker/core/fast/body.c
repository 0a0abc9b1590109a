/* Most pcs in compiled Java have the declared frame. This shows that sooner than looking ahead
 * does: it takes the same paths in the same order, but follows only sp, and gives up at anything
 * that could make the two differ. */
#include "walker/core/fast/caches.h"

enum {
    MAX_INSTRUCTIONS = 512,
    MAX_PENDING = 64,
    MAX_RUNS = 16,
    MAX_PUSHED = 1 << 20,
    WINDOW_SIZE = 64,
};

struct path {
    uint64_t pc;
    int32_t released; /* bytes by which sp has risen; below 0 after a push */
    bool has_reloaded_fp;
};

struct scan {
    struct sf_flow *flow;
    const struct sf_routine *routine;
    uint32_t stack_registers; /* a bit for each that may point into the stack */
    unsigned pending_count, run_count;
    uint64_t window_start;
    uint8_t window[WINDOW_SIZE];
    struct sf_range runs[MAX_RUNS]; /* the code that has been visited */
    struct path pending[MAX_PENDING];
};

static bool can_scan(const struct sf_routine *routine)
{
    return routine->is_compiled_java && !routine->verify_oop_pops &&
           routine->frame_size >= 2 * SF_WORD_SIZE &&
           routine->code.end - routine->code.start <= SF_MAX_FLOW_SPAN / 2;
}

static uint64_t bit_of(uint64_t distance)
{
    return distance < 64 ? UINT64_C(1) << distance : 0;
}

static bool is_in_body(struct path path)
{
    return !path.released && !path.has_reloaded_fp;
}

/* Where a return takes its address from a register, the full analysis decides. */
static bool has_left_frame(const struct scan *scan, struct path path)
{
    int32_t pushed = scan->flow->arch->call_push;
    return path.has_reloaded_fp && pushed && path.released + pushed == scan->routine->frame_size;
}

static bool decode(struct scan *scan, struct path path, struct sf_instruction *instruction)
{
    uint64_t pc = path.pc;
    bool needs_only_sp =
        scan->stack_registers == 1U << scan->flow->arch->sp && !path.has_reloaded_fp;
    struct sf_decoder *decoder = &scan->flow->decoder;
    uint64_t left = scan->routine->code.end - pc;
    if (pc - scan->window_start > WINDOW_SIZE - SF_MAX_INSTRUCTION_LENGTH) {
        scan->window_start = pc;
        if (!sf_read(&scan->flow->memory, pc, scan->window,
                     left < WINDOW_SIZE ? left : WINDOW_SIZE))
            return false;
    }
    return (needs_only_sp ? sf_decode_for_sp : decoder->decode)(
        decoder, scan->window + (pc - scan->window_start),
        left < SF_MAX_INSTRUCTION_LENGTH ? left : SF_MAX_INSTRUCTION_LENGTH, pc, instruction);
}

/* False for a store that may touch the frame's links, and for any but a plain change of sp. */
static bool follow_effect(struct scan *scan, struct sf_effect effect, struct path *path)
{
    const struct sf_arch_info *arch = scan->flow->arch;
    int64_t depth = (int64_t)scan->routine->frame_size - path->released - effect.offset;
    bool is_by_sp = effect.base == arch->sp;
    bool is_from_stack = scan->stack_registers >> effect.base % SF_REGISTER_COUNT & 1;
    if (effect.kind == SF_EFFECT_STORE)
        return (is_by_sp ? depth != SF_WORD_SIZE && depth != 2 * (int64_t)SF_WORD_SIZE
                         : !is_from_stack) &&
               (effect.reg == SF_NO_REGISTER || !(scan->stack_registers >> effect.reg & 1));
    if (effect.reg == arch->fp)
        path->has_reloaded_fp =
            effect.kind == SF_EFFECT_LOAD && is_by_sp && depth == 2 * (int64_t)SF_WORD_SIZE;
    if (effect.kind != SF_EFFECT_LOAD && is_from_stack)
        scan->stack_registers |= 1U << effect.reg;
    if (effect.reg != arch->sp)
        return true;
    if (effect.kind != SF_EFFECT_SET || !is_by_sp || depth < 0 || depth > MAX_PUSHED)
        return false;
    path->released += effect.offset;
    return true;
}

static bool follow(struct scan *scan, const struct sf_instruction *instruction, struct path *path)
{
    const struct sf_arch_info *arch = scan->flow->arch;
    path->pc += instruction->length;
    path->has_reloaded_fp &= !(instruction->clobbered >> arch->fp & 1);
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (!follow_effect(scan, instruction->effects[i], path))
            return false;
    switch (instruction->control) {
    case SF_CONTROL_BRANCH:
        if (scan->pending_count == MAX_PENDING)
            return false;
        scan->pending[scan->pending_count] = *path;
        scan->pending[scan->pending_count++].pc = instruction->target;
        break;
    case SF_CONTROL_JUMP:
        path->pc = instruction->target;
        return sf_range_holds(scan->routine->code, path->pc);
    case SF_CONTROL_CALL:
        return !path->has_reloaded_fp;
    case SF_CONTROL_NEXT:
        break;
    default:
        return false;
    }
    return !(instruction->clobbered >> arch->sp & 1);
}

static bool is_visited(const struct scan *scan, uint64_t pc)
{
    for (unsigned i = 0; i < scan->run_count; i++)
        if (sf_range_holds(scan->runs[i], pc))
            return true;
    return !sf_range_holds(scan->routine->code, pc);
}

/* Goes on from the latest branch where this path meets visited code. */
static bool visit(struct scan *scan, struct path *path, struct sf_instruction *instruction)
{
    while (is_visited(scan, path->pc)) {
        if (scan->pending_count == 0)
            return false;
        *path = scan->pending[--scan->pending_count];
    }
    if (scan->run_count == 0 || scan->runs[scan->run_count - 1].end != path->pc) {
        if (scan->run_count == MAX_RUNS)
            return false;
        scan->runs[scan->run_count++] = (struct sf_range){path->pc, path->pc};
    }
    bool is_decoded = decode(scan, *path, instruction);
    scan->runs[scan->run_count - 1].end += is_decoded ? instruction->length : 0;
    return is_decoded;
}

SF_USUAL uint64_t sf_scan_body(struct sf_flow *flow, const struct sf_routine *routine, uint64_t pc,
                               bool (*is_known)(const void *context, uint64_t pc),
                               const void *context)
{
    if (!can_scan(routine))
        return 0;
    struct scan scan;
    memset(&scan, 0, offsetof(struct scan, window));
    scan.flow = flow;
    scan.routine = routine;
    scan.stack_registers = 1U << flow->arch->sp;
    scan.window_start = pc - WINDOW_SIZE;
    struct path path = {.pc = pc};
    struct sf_instruction instruction;
    uint64_t starts = 0;
    for (unsigned i = 0; i < MAX_INSTRUCTIONS; i++) {
        if (starts && is_in_body(path) && is_known && is_known(context, path.pc))
            return starts;
        if (!visit(&scan, &path, &instruction))
            return 0;
        struct path before = path;
        uint64_t bit = bit_of(before.pc - pc);
        if (sf_is_at_pc_desc(routine, path.pc, &instruction))
            return is_in_body(path) ? starts | bit : 0;
        if (instruction.control == SF_CONTROL_RETURN)
            return has_left_frame(&scan, path) ? starts : 0;
        if (!follow(&scan, &instruction, &path))
            return 0;
        starts |= is_in_body(before) && is_in_body(path) ? bit : 0;
        if (!(starts & 1))
            return 0;
    }
    return 0;
}
