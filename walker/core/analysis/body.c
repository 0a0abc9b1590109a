/* Follows one path, and only sp, to a debug record or through an epilogue. */
#include "core/analysis/body.h"

#include "core/analysis/paths.h"

#include <string.h>

enum {
    MOST_INSTRUCTIONS = 512,
    WINDOW = 64,
};

struct exit {
    int64_t released; /* bytes by which sp has risen */
    bool has_reloaded_fp;
};

/* False for whatever a plain epilogue would not do. */
static bool follow_exit(const struct sf_arch_info *arch, int64_t frame_size,
                        const struct sf_instruction *instruction, struct exit *exit)
{
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        struct sf_effect effect = instruction->effects[i];
        bool is_at_fp_slot = effect.base == arch->sp && exit->released + effect.offset ==
                                                            frame_size - 2 * (int64_t)SF_WORD_SIZE;
        if (effect.kind == SF_EFFECT_STORE && is_at_fp_slot)
            return false;
        if (effect.kind == SF_EFFECT_LOAD && effect.reg == arch->fp)
            exit->has_reloaded_fp = is_at_fp_slot;
        if (effect.kind == SF_EFFECT_STORE || effect.reg != arch->sp)
            continue;
        if (effect.kind != SF_EFFECT_SET || effect.base != arch->sp || effect.offset < 0)
            return false;
        exit->released += effect.offset;
    }
    return !(instruction->clobbered >> arch->sp & 1);
}

SF_USUAL uint64_t sf_find_in_body(struct sf_flow *flow, const struct sf_routine *routine,
                                  uint64_t pc)
{
    const struct sf_arch_info *arch = flow->arch;
    const struct sf_range code = routine->code;
    struct exit exit = {0};
    uint8_t bytes[WINDOW];
    uint64_t start = pc - WINDOW;
    const uint64_t first = pc;
    uint64_t alike = 0;
    if (!routine->is_compiled_java || routine->frame_size == 0)
        return 0;
    for (unsigned i = 0; i < MOST_INSTRUCTIONS && sf_range_holds(code, pc); i++) {
        if (pc - start > WINDOW - SF_MAX_INSTRUCTION_LENGTH) {
            start = pc;
            uint64_t size = code.end - pc < WINDOW ? code.end - pc : WINDOW;
            sf_prefetch(pc + 2 * (uint64_t)WINDOW);
            memset(bytes, 0, sizeof bytes);
            if (!sf_read(&flow->memory, pc, bytes, size))
                return 0;
        }
        const uint8_t *next = bytes + (pc - start);
        size_t length = sf_opcodes_inert_length(&flow->decoder.opcodes, next);
        uint64_t bit = pc - first < 64 && !exit.released ? UINT64_C(1) << (pc - first) : 0;
        if (length > 0) {
            alike |= bit;
            pc += length;
            continue;
        }
        struct sf_instruction instruction;
        if (!sf_decode(&flow->decoder, next, SF_MAX_INSTRUCTION_LENGTH, pc, &instruction) ||
            !follow_exit(arch, routine->frame_size, &instruction, &exit) ||
            (i == 0 && (exit.released || exit.has_reloaded_fp)))
            return 0;
        alike |= exit.released || exit.has_reloaded_fp ? 0 : bit;
        if (sf_is_at_record(routine, pc, &instruction))
            return exit.released == 0 ? alike : 0;
        if (instruction.control == SF_CONTROL_RETURN)
            return exit.has_reloaded_fp && arch->call_push &&
                           exit.released + arch->call_push == routine->frame_size
                       ? alike
                       : 0;
        if (instruction.control == SF_CONTROL_JUMP)
            pc = instruction.target;
        else if (instruction.control == SF_CONTROL_NEXT ||
                 instruction.control == SF_CONTROL_BRANCH || instruction.control == SF_CONTROL_CALL)
            pc += instruction.length;
        else
            return 0;
    }
    return 0;
}
