/* compare_with_libdw FILE...: holds the rule at every row of each file's CFI to libdw's answer.
 * Both are applied to the same made-up registers and memory. Files that are not x86-64 or AArch64
 * ELF are passed over. */
#include "walker/core/base/map.h"
#include "walker/core/unwind/unwind.h"
#include "walker/image/debug_info_private.h"
#include "walker/image/image_private.h"
#include "walker/image/library.h"

#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_DEPTH 16
#define X86_64_RIP 16
/* libdw does not say where its next rule begins. */
#define STEP_WITHOUT_CFI 16
#define MAX_SHOWN 5

/* From best to worst. */
enum verdict {
    SAME,
    DECLINED, /* the reader gives no rule, as for an expression that a rule cannot say */
    DIFFERENT,
    VERDICTS,
};

struct value {
    bool is_known;
    bool is_expression;
    uint64_t number;
};

struct moment {
    const struct sf_arch_info *arch;
    struct sf_registers registers;
    Dwarf_Frame *frame;
    struct value cfa;
};

static bool read_anything(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    uint64_t word = sf_hash_word(address) >> 8;
    memcpy(out, &word, size);
    return true;
}

static const struct sf_memory anything = {read_anything, NULL};

static bool calculate(unsigned operation, uint64_t *left, uint64_t right)
{
    if (operation == DW_OP_plus)
        *left += right;
    else if (operation == DW_OP_minus)
        *left -= right;
    else if (operation == DW_OP_and)
        *left &= right;
    else if (operation == DW_OP_ge)
        *left = (int64_t)*left >= (int64_t)right;
    else if (operation == DW_OP_shl)
        *left <<= right % 64;
    else
        return false;
    return true;
}

static bool register_plus(const struct moment *moment, uint64_t number, uint64_t offset,
                          uint64_t *value)
{
    bool is_pc = moment->arch->id == SF_ARCH_X86_64 && number == X86_64_RIP;
    *value = offset +
             (is_pc ? moment->registers.pc : moment->registers.value[number % SF_REGISTER_COUNT]);
    return is_pc || number < moment->arch->register_count;
}

/* False unless the operation only pushes a value that is known. */
static bool operand(const struct moment *moment, const Dwarf_Op *op, uint64_t *value)
{
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return register_plus(moment, op->atom - (unsigned)DW_OP_breg0, op->number, value);
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return register_plus(moment, op->number, op->atom == DW_OP_bregx ? op->number2 : 0, value);
    bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
    *value = is_literal ? op->atom - (unsigned)DW_OP_lit0 : op->number;
    if (op->atom != DW_OP_call_frame_cfa)
        return is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
    *value = moment->cfa.number;
    return moment->cfa.is_known;
}

static struct value evaluate(const struct moment *moment, const Dwarf_Op *ops, size_t count)
{
    uint64_t stack[MAX_DEPTH + 1] = {0};
    uint64_t *top = stack;
    bool is_known = count > 0;
    for (const Dwarf_Op *op = ops; is_known && op < ops + count; op++) {
        if (top < stack + MAX_DEPTH && operand(moment, op, top + 1))
            top++;
        else if (op->atom == DW_OP_plus_uconst)
            *top += op->number;
        else if (op->atom == DW_OP_deref)
            is_known = sf_read_word(&anything, *top, top);
        else if (op->atom != DW_OP_stack_value)
            is_known = top-- > stack + 1 && calculate(op->atom, top, top[1]);
    }
    return (struct value){is_known, false, is_known ? *top : 0};
}

static struct value cfa_of(const struct moment *moment)
{
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(moment->frame, &ops, &count) != 0)
        return (struct value){.is_expression = true};
    struct value cfa = evaluate(moment, ops, count);
    cfa.is_expression = count > 1 || (count == 1 && ops->atom != DW_OP_bregx);
    return cfa;
}

/* libdw writes the plain rules into the room that it is given. */
static struct value in_caller(const struct moment *moment, unsigned number, bool *is_undefined)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    *is_undefined = false;
    if (dwarf_frame_register(moment->frame, (int)number, room, &ops, &count) != 0)
        return (struct value){.is_expression = true};
    *is_undefined = count == 0 && ops;
    if (count == 0)
        return (struct value){!ops && number < moment->arch->register_count, false,
                              moment->registers.value[number % SF_REGISTER_COUNT]};
    struct value value = evaluate(moment, ops, count);
    value.is_expression = ops != room || moment->cfa.is_expression;
    if (ops[count - 1].atom != DW_OP_stack_value && ops->atom != DW_OP_regx)
        (void)sf_read_word(&anything, value.number, &value.number);
    return value;
}

static enum verdict compare_value(const struct moment *moment, const uint64_t *sp,
                                  struct sf_location location, struct value expected)
{
    uint64_t found;
    if (sf_location_value(&anything, &moment->registers, sp, location, &found))
        return expected.is_known && found == expected.number ? SAME : DIFFERENT;
    if (expected.is_expression)
        return DECLINED;
    return expected.is_known ? DIFFERENT : SAME;
}

static enum verdict worse(enum verdict a, enum verdict b)
{
    return a > b ? a : b;
}

static enum verdict compare_preserved(const struct moment *moment, const uint64_t *sp,
                                      const struct sf_rule *rule)
{
    enum verdict verdict = SAME;
    for (unsigned i = 0; i < moment->arch->preserved_count; i++) {
        unsigned number = moment->arch->preserved[i];
        bool is_undefined;
        struct value expected = in_caller(moment, number, &is_undefined);
        struct sf_location location = rule->preserved[i];
        /* Where the CFI does not mention rbx, libdw 0.188 calls it undefined. */
        if (location.kind == SF_LOCATION_SAME && is_undefined &&
            moment->arch->id == SF_ARCH_X86_64 && number == SF_RBX)
            continue;
        location = location.kind == SF_LOCATION_SAME ? sf_in_register(number, 0) : location;
        verdict = worse(verdict, compare_value(moment, sp, location, expected));
    }
    return verdict;
}

/* The caller's sp is the CFA, unless it has a rule of its own. In AArch64's longjmp it has none,
 * and the CFA is the buffer in x0. */
static struct value callers_sp(const struct moment *moment)
{
    bool is_undefined;
    struct value sp = in_caller(moment, moment->arch->sp, &is_undefined);
    if (is_undefined || (sp.is_known && sp.number == moment->registers.value[moment->arch->sp]))
        sp = moment->cfa;
    if (moment->arch->id == SF_ARCH_AARCH64 && sp.number == moment->registers.value[SF_X0])
        sp.is_known = false;
    return sp;
}

static enum verdict compare_rule(struct moment *moment, const struct sf_rule *rule)
{
    bool is_signal = false, is_root;
    int return_column = dwarf_frame_info(moment->frame, NULL, NULL, &is_signal);
    if (is_signal || rule->kind == SF_RULE_SIGNAL)
        return is_signal && rule->kind == SF_RULE_SIGNAL ? SAME : DIFFERENT;
    moment->cfa = cfa_of(moment);
    struct value pc = in_caller(moment, (unsigned)return_column, &is_root);
    /* To libdw, a scratch register that the CFI does not mention is undefined. That is no root. */
    if (is_root && rule->kind == SF_RULE_NONE && moment->arch->id == SF_ARCH_AARCH64 &&
        return_column < SF_X19)
        return DECLINED;
    if (is_root || rule->kind == SF_RULE_ROOT)
        return is_root && rule->kind == SF_RULE_ROOT ? SAME : DIFFERENT;
    if (rule->kind == SF_RULE_NONE) {
        pc.is_known &= moment->cfa.is_known;
        pc.is_expression |= moment->cfa.is_expression;
        return compare_value(moment, NULL, (struct sf_location){0}, pc);
    }
    struct value sp = callers_sp(moment);
    const uint64_t *known_sp = sp.is_known ? &sp.number : NULL;
    return worse(worse(compare_value(moment, NULL, rule->caller_sp, sp),
                       compare_value(moment, known_sp, rule->return_address, pc)),
                 compare_preserved(moment, known_sp, rule));
}

static uint64_t totals[VERDICTS];

/* Returns where either's answer changes next. */
static uint64_t compare_at(const struct sf_library *library, Dwarf_CFI *const sections[2],
                           struct moment *moment, uint64_t counts[VERDICTS])
{
    uint64_t pc = moment->registers.pc;
    struct sf_row row = sf_module_row(&library->module, NULL, pc);
    Dwarf_Addr end = pc + STEP_WITHOUT_CFI;
    enum verdict verdict = row.rule.kind == SF_RULE_NONE ? SAME : DIFFERENT;
    bool has_frame = dwarf_cfi_addrframe(sections[0], pc, &moment->frame) == 0 ||
                     dwarf_cfi_addrframe(sections[1], pc, &moment->frame) == 0;
    if (has_frame) {
        dwarf_frame_info(moment->frame, NULL, &end, NULL);
        verdict = compare_rule(moment, &row.rule);
        free(moment->frame);
    }
    if (row.start > pc || row.end <= pc)
        verdict = DIFFERENT;
    counts[verdict] += has_frame || verdict != SAME;
    if (verdict == DIFFERENT && counts[DIFFERENT] <= MAX_SHOWN)
        printf("%s differs at 0x%" PRIx64 "\n", library->path, pc);
    end = end < row.end ? end : row.end;
    return end > pc ? end : pc + 1;
}

static void compare_library(const struct sf_library *library, Elf *elf)
{
    const struct sf_image *image = library->image;
    Dwarf *dwarf = sf_image_section_index(image, ".debug_frame") ? sf_image_dwarf(image) : NULL;
    Dwarf_CFI *const sections[2] = {dwarf_getcfi_elf(elf), dwarf_getcfi(dwarf)};
    struct moment moment = {.arch = sf_arch_info(image->layout.arch)};
    for (unsigned i = 0; i < moment.arch->register_count; i++)
        sf_register_set(&moment.registers, i, sf_hash_word(i + 1) >> 8);
    uint64_t counts[VERDICTS] = {0};
    /* An FDE at 0 is that of a function that the linker has dropped. */
    uint64_t start = sf_image_section(image, ".text").header.sh_addr;
    for (size_t i = 0; i < image->sections.size / sizeof(Elf64_Shdr); i++) {
        Elf64_Shdr header = sf_image_section_at(image, i).header;
        if ((header.sh_flags & SHF_EXECINSTR) && header.sh_addr < start)
            start = header.sh_addr;
    }
    moment.registers.pc = start > image->layout.code_start ? start : image->layout.code_start;
    while (moment.registers.pc < image->layout.code_end)
        moment.registers.pc = compare_at(library, sections, &moment, counts);
    dwarf_cfi_end(sections[0]);
    if (counts[DECLINED] || counts[DIFFERENT])
        printf("%s: %" PRIu64 " declined, %" PRIu64 " different\n", library->path, counts[DECLINED],
               counts[DIFFERENT]);
    for (size_t i = 0; i < VERDICTS; i++)
        totals[i] += counts[i];
}

static bool compare_file(const char *path)
{
    struct sf_error ignored;
    struct sf_library library;
    struct sf_image *image = sf_image_open(path, &ignored);
    if (!image || image->macho) {
        sf_image_destroy(image);
        return false;
    }
    sf_image_enable_debug_info(image, "");
    if (!sf_library_init(&library, image, path, strlen(path), image->layout.start) ||
        !sf_library_cover(&library, &(struct sf_wanted){0}))
        abort();
    library.module.row_count = 0; /* those are for code without CFI */
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    compare_library(&library, elf);
    elf_end(elf);
    close(fd);
    sf_library_deinit(&library);
    return true;
}

int main(int argc, char **argv)
{
    unsigned files = 0;
    elf_version(EV_CURRENT);
    for (int i = 1; i < argc; i++)
        files += compare_file(argv[i]);
    printf("%u files: %" PRIu64 " rows the same, %" PRIu64 " declined, %" PRIu64 " different\n",
           files, totals[SAME], totals[DECLINED], totals[DIFFERENT]);
    return totals[DIFFERENT] > 0 || totals[SAME] == 0;
}
