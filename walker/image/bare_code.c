#include "walker/image/bare_code.h"

#include "walker/core/unwind/unwind.h"
#include "walker/image/image_private.h"

/* The length of a _start, which ends with a call and a hlt, or on AArch64 with a call of abort
 * after another call; or 0. */
static size_t length_of_start(enum sf_arch arch, struct sf_bytes code)
{
    enum {
        LONGEST = 80,
        CALL_SIZE = 5,
        CALL = 0xe8,
        HLT = 0xf4,
        BL = 0x25, /* the top six bits */
    };
    uint32_t words[2];
    for (size_t at = 0; at < LONGEST && at + sizeof words <= code.size; at++) {
        memcpy(words, code.data + at, sizeof words);
        if (arch == SF_ARCH_X86_64 && code.data[at] == CALL && code.data[at + CALL_SIZE] == HLT)
            return at + CALL_SIZE + 1;
        if (arch == SF_ARCH_AARCH64 && at % sizeof *words == 0 && words[0] >> 26 == BL &&
            words[1] >> 26 == BL)
            return at + sizeof words;
    }
    return 0;
}

/* Older C libraries, and zig's start-up code, have no CFI for a program's _start. */
static bool add_entry(const struct sf_image *image, struct sf_unwind_table *table)
{
    size_t length = length_of_start(image->layout.arch, sf_image_bytes_at(image, image->entry));
    return !sf_image_segment(image, PT_INTERP) ||
           sf_unwind_add(table, image->entry, image->entry + length,
                         &(struct sf_rule){.kind = SF_RULE_ROOT});
}

/* Each of these gives the length of `call callee` at the offset, and through `before` that of the
 * code which hands it the result of the call before; or 0. */
static size_t x86_64_passes_result(struct sf_bytes code, size_t at, uint64_t callee, size_t *before)
{
    /* mov edi, eax; mov rdi, rax; movsxd rdi, eax */
    static const char *const moves[] = {"\x48\x89\xc7", "\x48\x63\xf8", "\x89\xc7"};
    int32_t distance;
    size_t length = 1 + sizeof distance;
    if (code.data[at] != 0xe8 || length > code.size - at)
        return 0;
    memcpy(&distance, code.data + at + 1, sizeof distance);
    for (size_t i = 0; i < SF_COUNT_OF(moves) && sf_offset(at + length, distance) == callee; i++) {
        *before = strlen(moves[i]);
        if (at > *before && memcmp(code.data + at - *before, moves[i], *before) == 0)
            return length;
    }
    return 0;
}

static size_t aarch64_passes_result(struct sf_bytes code, size_t at, uint64_t callee,
                                    size_t *before)
{
    const uint32_t bl = 0x94000000, blr = 0xd63f0000, sxtw_x0 = 0x93407c00;
    uint32_t word;
    size_t index = at / sizeof word;
    if (at % sizeof word != 0 || !sf_bytes_item(code, index, &word, sizeof word) ||
        word != (bl | ((callee - at) / sizeof word & 0x3ffffff)) ||
        !sf_bytes_item(code, index - 1, &word, sizeof word))
        return 0;
    *before = word == sxtw_x0 ? sizeof word : 0;
    return sf_bytes_item(code, index - 1 - *before / sizeof word, &word, sizeof word) &&
                   (word & 0xfffffc1f) == blr
               ? sizeof word
               : 0;
}

/* musl has no CFI, and its first frames have no symbol and never return, so their callers cannot be
 * found. They are exit(main(...)) and pthread_exit(start_routine(...)). */
static bool add_thread_starts(const struct sf_image *image, const char *exit_name,
                              struct sf_unwind_table *table)
{
    uint64_t start = image->layout.code_start;
    uint64_t exit = sf_image_find_export(image, exit_name);
    struct sf_bytes code = sf_image_bytes_at(image, start);
    for (size_t at = 0, before; exit && at < code.size; at++) {
        size_t length = (image->layout.arch == SF_ARCH_X86_64
                             ? x86_64_passes_result
                             : aarch64_passes_result)(code, at, exit - start, &before);
        /* From the last byte of the first call, by which its return address is looked up. */
        if (length && !sf_unwind_add(table, start + at - before - 1, start + at + length,
                                     &(struct sf_rule){.kind = SF_RULE_ROOT}))
            return false;
    }
    return true;
}

/* Older linkers give the PLT no CFI. As the psABI has it, an entry jumps through its slot, pushes
 * its index and jumps to the header, which pushes again. */
static bool add_x86_64_plt(const struct sf_image *image, const Elf64_Shdr *plt,
                           struct sf_unwind_table *table)
{
    enum {
        ENTRY_SIZE = 16,
        HEADER_PUSHED = 6,
        PUSH_AT = 6,
        PUSH = 0x68,
        ENTRY_PUSHED = 11,
    };
    struct sf_bytes code = sf_image_bytes_at(image, plt->sh_addr);
    if (plt->sh_size > code.size || plt->sh_size < 2 * (uint64_t)ENTRY_SIZE ||
        code.data[ENTRY_SIZE + PUSH_AT] != PUSH)
        return true;
    for (uint64_t at = 0; at + ENTRY_SIZE <= plt->sh_size; at += ENTRY_SIZE) {
        uint64_t start = plt->sh_addr + at;
        uint64_t pushed = start + (at ? ENTRY_PUSHED : HEADER_PUSHED);
        struct sf_rule before = sf_rule_of_leaf(SF_ARCH_X86_64, at ? 0 : 8);
        struct sf_rule after = sf_rule_of_leaf(SF_ARCH_X86_64, at ? 8 : 16);
        if (!sf_unwind_add(table, start, pushed, &before) ||
            !sf_unwind_add(table, pushed, start + ENTRY_SIZE, &after))
            return false;
    }
    return true;
}

/* Only the PLT's header, which jumps to the lazy resolver, moves sp. */
static bool add_aarch64_plt(const struct sf_image *image, const Elf64_Shdr *plt,
                            struct sf_unwind_table *table)
{
    enum {
        HEADER_SIZE = 32
    };
    static const uint32_t push = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
    struct sf_bytes code = sf_image_bytes_at(image, plt->sh_addr);
    uint32_t first[2]; /* a bti may come before the push */
    if (plt->sh_size > code.size || !sf_bytes_item(code, 0, first, sizeof first) ||
        (first[0] != push && first[1] != push))
        return true;
    uint64_t pushed = plt->sh_addr + (first[0] == push ? sizeof push : sizeof first);
    uint64_t entries = plt->sh_addr + HEADER_SIZE;
    struct sf_rule leaf = sf_rule_of_leaf(SF_ARCH_AARCH64, 0);
    struct sf_rule deeper = sf_rule_of_leaf(SF_ARCH_AARCH64, 16);
    return sf_unwind_add(table, plt->sh_addr, pushed, &leaf) &&
           sf_unwind_add(table, pushed, entries, &deeper) &&
           sf_unwind_add(table, entries, plt->sh_addr + plt->sh_size, &leaf);
}

/* Apple's tables do not mark these. _sigtramp's rule leads to the saved registers: on x86-64
 * through the ucontext_t in rbx, and on AArch64 past the siginfo_t and ucontext_t above its frame.
 */
static struct sf_rule rule_by_name(const struct sf_image *image, const char *name)
{
    enum {
        CONTEXT_POINTER = 48,
        EXCEPTION_STATE_SIZE = 16,
        ARM64_CONTEXT = 16 + 104 + 56,
    };
    struct sf_rule rule = {0};
    if (strcmp(name, "thread_start") == 0 || strcmp(name, "start_wqthread") == 0 ||
        strcmp(name, "start") == 0)
        rule.kind = image->macho->is_system ? SF_RULE_ROOT : SF_RULE_NONE;
    if (strcmp(name, "_sigtramp") != 0)
        return rule;
    rule.kind = SF_RULE_SIGNAL;
    rule.caller_sp = sf_in_register(SF_X29, ARM64_CONTEXT + EXCEPTION_STATE_SIZE);
    if (image->layout.arch == SF_ARCH_X86_64) {
        rule.caller_sp = sf_in_slot(SF_RBX, CONTEXT_POINTER);
        rule.caller_sp.addend = EXCEPTION_STATE_SIZE;
    }
    return rule;
}

static bool add_named_functions(const struct sf_image *image, const struct sf_module *module,
                                struct sf_unwind_table *table)
{
    for (size_t i = 0; i < module->function_count; i++) {
        const struct sf_symbol *function = &module->functions[i];
        struct sf_rule rule = rule_by_name(image, function->name);
        if (!sf_unwind_add(table, function->start, (uint64_t)function->start + function->size,
                           &rule))
            return false;
    }
    return true;
}

bool sf_add_bare_code(const struct sf_image *image, const struct sf_module *module,
                      struct sf_unwind_table *table)
{
    if (image->macho)
        return add_named_functions(image, module, table);
    bool is_x86_64 = image->layout.arch == SF_ARCH_X86_64;
    bool has_bare_entry =
        image->entry && !sf_module_has_rule(module, NULL, module->base + image->entry);
    if (has_bare_entry && !add_entry(image, table))
        return false;
    uint64_t exit = has_bare_entry ? sf_image_find_export(image, "exit") : 0;
    if (exit && !sf_module_has_rule(module, NULL, module->base + exit) &&
        !(add_thread_starts(image, "exit", table) &&
          add_thread_starts(image, "pthread_exit", table)))
        return false;
    const Elf64_Shdr plt = sf_image_section(image, ".plt").header;
    return plt.sh_size == 0 || sf_module_has_rule(module, NULL, module->base + plt.sh_addr) ||
           (is_x86_64 ? add_x86_64_plt : add_aarch64_plt)(image, &plt, table);
}
