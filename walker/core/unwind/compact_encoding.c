#include "walker/core/unwind/compact_encoding.h"

#include "walker/core/base/array.h"
#include "walker/core/base/memory.h"

#include <string.h>

enum {
    X86_64_FRAME = 1,
    X86_64_SMALL_STACK = 2,
    X86_64_LARGE_STACK = 3,
    X86_64_DWARF = 4,
    ARM64_FRAMELESS = 2,
    ARM64_DWARF = 3,
    ARM64_FRAME = 4,
};

/* In the order of their numbers in an encoding, which start at 1. */
static const uint8_t x86_64_saved[] = {SF_RBX, SF_R12, SF_R13, SF_R14, SF_R15, SF_RBP};

static uint32_t bits(uint32_t encoding, unsigned lowest, unsigned count)
{
    return encoding >> lowest & ((1U << count) - 1);
}

static uint32_t mode_of(uint32_t encoding)
{
    return bits(encoding, 24, 4);
}

bool sf_compact_is_dwarf(enum sf_arch arch, uint32_t encoding)
{
    return mode_of(encoding) == (arch == SF_ARCH_X86_64 ? X86_64_DWARF : ARM64_DWARF);
}

/* `words` below the caller's sp. */
static void save(struct sf_rule *rule, enum sf_arch arch, unsigned number, uint32_t words)
{
    const struct sf_arch_info *info = sf_arch_info(arch);
    for (unsigned i = 0; i < info->preserved_count; i++) {
        if (info->preserved[i] == number)
            rule->preserved[i] = sf_in_slot(SF_BASE_CALLER_SP, -(int32_t)words * SF_WORD_SIZE);
    }
}

static struct sf_rule frame_rule(enum sf_arch arch)
{
    unsigned fp = sf_arch_info(arch)->fp;
    struct sf_rule rule = sf_rule_of_leaf(arch, 0);
    rule.caller_sp = sf_in_register(fp, 2 * SF_WORD_SIZE);
    rule.return_address = sf_in_slot(SF_BASE_CALLER_SP, -SF_WORD_SIZE);
    save(&rule, arch, fp, 2);
    return rule;
}

/* Five slots, starting some words below rbp, each with a register's number or 0. */
static struct sf_rule x86_64_frame(uint32_t encoding)
{
    struct sf_rule rule = frame_rule(SF_ARCH_X86_64);
    for (unsigned slot = 0; slot < 5; slot++) {
        uint32_t number = bits(encoding, 3 * slot, 3);
        if (number > SF_COUNT_OF(x86_64_saved) || (number && slot >= bits(encoding, 16, 8)))
            return (struct sf_rule){0};
        if (number)
            save(&rule, SF_ARCH_X86_64, x86_64_saved[number - 1], 2 + bits(encoding, 16, 8) - slot);
    }
    return rule;
}

/* The pushed registers, last one first, are a number in mixed radix: each digit picks one of those
 * that are still left. */
static struct sf_rule x86_64_frameless(uint32_t encoding, uint64_t size)
{
    uint8_t left[SF_COUNT_OF(x86_64_saved)];
    memcpy(left, x86_64_saved, sizeof left);
    uint32_t count = bits(encoding, 10, 3);
    if (count > sizeof left || size > INT32_MAX || size < (count + 1) * (uint64_t)SF_WORD_SIZE)
        return (struct sf_rule){0};
    uint32_t digits[sizeof left];
    uint32_t number = bits(encoding, 0, 10);
    for (uint32_t i = count; i-- > 0; number /= (uint32_t)sizeof left - i)
        digits[i] = number % ((uint32_t)sizeof left - i);

    struct sf_rule rule = sf_rule_of_leaf(SF_ARCH_X86_64, (int32_t)size - SF_WORD_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        save(&rule, SF_ARCH_X86_64, left[digits[i]], 1 + count - i);
        memmove(left + digits[i], left + digits[i] + 1, sizeof left - digits[i] - 1);
    }
    return rule;
}

static struct sf_rule x86_64_rule(const struct sf_memory *memory, uint64_t function,
                                  uint32_t encoding)
{
    uint32_t field = bits(encoding, 16, 8);
    uint32_t subtracted = 0;
    if (mode_of(encoding) == X86_64_FRAME)
        return x86_64_frame(encoding);
    if (mode_of(encoding) == X86_64_SMALL_STACK)
        return x86_64_frameless(encoding, (uint64_t)field * SF_WORD_SIZE);
    /* The field says where the size is in the function's own `sub`. */
    if (mode_of(encoding) == X86_64_LARGE_STACK &&
        sf_read(memory, function + field, &subtracted, sizeof subtracted))
        return x86_64_frameless(encoding,
                                subtracted + (uint64_t)bits(encoding, 13, 3) * SF_WORD_SIZE);
    return (struct sf_rule){0};
}

/* A bit for each pair from x19 and x20 on. They lie downwards from the top of the frame. */
static struct sf_rule arm64_rule(uint32_t encoding)
{
    bool has_frame = mode_of(encoding) == ARM64_FRAME;
    if (!has_frame && mode_of(encoding) != ARM64_FRAMELESS)
        return (struct sf_rule){0};
    struct sf_rule rule =
        has_frame ? frame_rule(SF_ARCH_AARCH64)
                  : sf_rule_of_leaf(SF_ARCH_AARCH64, (int32_t)bits(encoding, 12, 12) * 16);
    uint32_t words = has_frame ? 2 : 0;
    for (unsigned number = SF_X19; number <= SF_X28; number++) {
        if (bits(encoding, (number - SF_X19) / 2, 1))
            save(&rule, SF_ARCH_AARCH64, number, ++words);
    }
    return rule;
}

struct sf_rule sf_compact_rule(enum sf_arch arch, const struct sf_memory *memory, uint64_t function,
                               uint32_t encoding)
{
    return arch == SF_ARCH_X86_64 ? x86_64_rule(memory, function, encoding) : arm64_rule(encoding);
}
