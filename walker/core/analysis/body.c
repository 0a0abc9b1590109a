/* Follows one path, and only sp, to a debug record, to an instruction that is known to be in the
 * body, or through an epilogue. */
#include "core/analysis/body.h"

#include "core/walk/in_process.h"

#include "core/analysis/paths.h"

enum {
    MOST_INSTRUCTIONS = 512,
    WINDOW_SIZE = 64,
    /* Code out of line jumps back once. */
    JUMPS_OF_A_LOOP = 2,
};

struct exit {
    int64_t released; /* bytes by which sp has risen; below 0 after a push */
    bool has_reloaded_fp;
};

static bool has_begun(struct exit exit)
{
    return exit.released || exit.has_reloaded_fp;
}

/* False for a prologue, and for whatever else a plain epilogue or a push would not do. */
static bool follow_exit(const struct sf_arch_info *arch, int64_t frame_size,
                        const struct sf_instruction *instruction, struct exit *exit)
{
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        struct sf_effect effect = instruction->effects[i];
        int64_t height = exit->released + effect.offset;
        bool is_at_fp_slot =
            effect.base == arch->sp && height == frame_size - 2 * (int64_t)SF_WORD_SIZE;
        bool pushes_fp = effect.base == arch->sp && effect.reg == arch->fp && height < 0;
        if (effect.kind == SF_EFFECT_STORE && (is_at_fp_slot || pushes_fp))
            return false;
        if (effect.kind == SF_EFFECT_LOAD && effect.reg == arch->fp)
            exit->has_reloaded_fp = is_at_fp_slot;
        if (effect.kind == SF_EFFECT_STORE || effect.reg != arch->sp)
            continue;
        if (effect.kind != SF_EFFECT_SET || effect.base != arch->sp)
            return false;
        exit->released += effect.offset;
    }
    return !(instruction->clobbered >> arch->sp & 1);
}

struct window {
    uint64_t start;
    uint8_t bytes[WINDOW_SIZE];
};

/* SF_MAX_INSTRUCTION_LENGTH bytes, with zeros for those past `end`; or NULL. */
static const uint8_t *bytes_at(const struct sf_flow *flow, struct window *window, uint64_t pc,
                               uint64_t end)
{
    if (pc - window->start > WINDOW_SIZE - SF_MAX_INSTRUCTION_LENGTH) {
        *window = (struct window){.start = pc};
        sf_prefetch(pc + 2 * (uint64_t)WINDOW_SIZE);
        if (!sf_read(&flow->memory, pc, window->bytes,
                     end - pc < WINDOW_SIZE ? end - pc : WINDOW_SIZE))
            return NULL;
    }
    return window->bytes + (pc - window->start);
}

/* At a record or a return. Where that takes its address from a register, the full analysis decides.
 */
static bool confirms_frame(const struct sf_arch_info *arch, int64_t frame_size, struct exit exit,
                           bool is_at_record)
{
    if (is_at_record)
        return exit.released == 0;
    return exit.has_reloaded_fp && arch->call_push && exit.released + arch->call_push == frame_size;
}

/* The path takes no branch, unless it finds itself going round. */
struct loop {
    unsigned jumps_back;
    struct sf_range code; /* that the last one spans */
};

static bool is_circling(struct loop loop)
{
    return loop.jumps_back >= JUMPS_OF_A_LOOP;
}

/* 0 where the path cannot be followed. */
static uint64_t next_pc(uint64_t pc, const struct sf_instruction *instruction, struct loop *loop)
{
    switch (instruction->control) {
    case SF_CONTROL_JUMP:
        if (instruction->target <= pc)
            *loop = (struct loop){loop->jumps_back + 1, {instruction->target, pc + 1}};
        return instruction->target;
    case SF_CONTROL_BRANCH:
        if (!is_circling(*loop) || sf_range_holds(loop->code, instruction->target))
            return pc + instruction->length;
        loop->jumps_back = 0;
        return instruction->target;
    case SF_CONTROL_NEXT:
    case SF_CONTROL_CALL:
        return pc + instruction->length;
    default:
        return 0;
    }
}

struct scan {
    uint64_t first, pc;
    uint64_t alike; /* a bit for each byte from the first */
    struct exit exit;
};

static void mark(struct scan *scan, bool is_alike)
{
    uint64_t distance = scan->pc - scan->first;
    scan->alike |= (uint64_t)(distance < 64 && is_alike) << distance % 64;
}

/* False once the scan has its answer. An inert instruction counts as it will when its opcode has
 * been learnt. */
static bool pass(const struct sf_arch_info *arch, const struct sf_routine *routine,
                 const struct sf_instruction *instruction, struct scan *scan)
{
    bool was_whole = !scan->exit.released;
    if (sf_is_inert(arch, instruction)) {
        mark(scan, was_whole);
        return true;
    }
    bool is_plain = follow_exit(arch, routine->frame_size, instruction, &scan->exit);
    mark(scan, was_whole && !has_begun(scan->exit));
    if (!is_plain || !(scan->alike & 1)) {
        scan->alike = 0;
        return false;
    }
    bool is_at_record = sf_is_at_record(routine, scan->pc, instruction);
    if (!is_at_record && instruction->control != SF_CONTROL_RETURN)
        return true;
    if (!confirms_frame(arch, routine->frame_size, scan->exit, is_at_record))
        scan->alike = 0;
    return false;
}

static bool joins_known_body(const struct sf_routine *routine, const struct scan *scan)
{
    return scan->alike && !has_begun(scan->exit) && routine->is_in_body &&
           routine->is_in_body(routine->context, scan->pc);
}

SF_USUAL uint64_t sf_find_in_body(struct sf_flow *flow, const struct sf_routine *routine,
                                  uint64_t pc)
{
    const struct sf_range code = routine->code;
    struct window window = {.start = pc - WINDOW_SIZE};
    struct scan scan = {.first = pc, .pc = pc};
    struct loop loop = {0};
    if (!routine->is_compiled_java || routine->frame_size == 0)
        return 0;
    for (unsigned i = 0; i < MOST_INSTRUCTIONS && sf_range_holds(code, scan.pc); i++) {
        if (joins_known_body(routine, &scan))
            return scan.alike;
        const uint8_t *bytes = bytes_at(flow, &window, scan.pc, code.end);
        if (!bytes)
            return 0;
        size_t length = sf_opcodes_inert_length(&flow->decoder.opcodes, bytes);
        if (length > 0 && !is_circling(loop)) {
            mark(&scan, !scan.exit.released);
            scan.pc += length;
            continue;
        }
        struct sf_instruction instruction;
        if (!sf_decode(&flow->decoder, bytes, SF_MAX_INSTRUCTION_LENGTH, scan.pc, &instruction))
            return 0;
        if (!pass(flow->arch, routine, &instruction, &scan))
            return scan.alike;
        scan.pc = next_pc(scan.pc, &instruction, &loop);
    }
    return 0;
}
