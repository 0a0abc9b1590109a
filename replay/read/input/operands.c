#include "replay/read/input/operands.h"

#include <capstone.h>
#include <stdio.h>
#include <string.h>

/* The most that one AArch64 instruction moves, short of SVE: four vector registers. */
#define AARCH64_WIDEST_ACCESS 64
/* Of the loads and stores that Capstone lacks, SVE's reach furthest from their base. */
#define UNDECODED_REACH 4096

struct decoding {
    const struct sf_arch_info *arch;
    const struct sf_memory *memory;
    const struct sf_registers *registers;
    const cs_insn *instruction;
    struct sf_uses *uses;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static struct sf_use *add_use(const struct decoding *decoding, enum sf_access access, uint64_t size)
{
    struct sf_uses *uses = decoding->uses;
    if (uses->count < SF_COUNT_OF(uses->items))
        uses->count++;
    struct sf_use *use = &uses->items[uses->count - 1];
    *use = (struct sf_use){.access = access, .has_address = true, .size = size};
    return use;
}

/* The register's value, which becomes part of the use's address. */
static uint64_t take(const struct decoding *decoding, unsigned number, struct sf_use *use)
{
    if (number < SF_REGISTER_COUNT)
        use->operand.registers |= 1U << number;
    if (sf_register_known(decoding->registers, number))
        return decoding->registers->value[number];
    use->has_address = false;
    return 0;
}

static struct sf_use *add_register_use(const struct decoding *decoding, enum sf_access access,
                                       unsigned number, const char *before, const char *after)
{
    struct sf_use *use = add_use(decoding, access, 1);
    use->address = take(decoding, number, use);
    if (number < decoding->arch->register_count)
        snprintf(use->operand.text, sizeof use->operand.text, "%s%s%s", before,
                 decoding->arch->register_names[number], after);
    return use;
}

/* Copies the next "[...]" of Capstone's text, and moves past it. */
static void copy_brackets(const char **text, struct sf_operand *operand)
{
    const char *open = strchr(*text, '[');
    const char *close = open ? strchr(open, ']') : NULL;
    if (!close)
        return;
    snprintf(operand->text, sizeof operand->text, "%.*s", (int)(close + 1 - open), open);
    *text = close;
}

/* The use of the address that is stored where `slot` is. */
static void add_indirect_use(const struct decoding *decoding, enum sf_access access,
                             struct sf_use slot)
{
    struct sf_use *use = add_use(decoding, access, 1);
    use->operand = slot.operand;
    use->has_address =
        slot.has_address && sf_read_word(decoding->memory, slot.address, &use->address);
}

static unsigned x86_number(x86_reg name)
{
    static const x86_reg names[][2] = {
        {X86_REG_RAX, X86_REG_EAX},  {X86_REG_RDX, X86_REG_EDX},  {X86_REG_RCX, X86_REG_ECX},
        {X86_REG_RBX, X86_REG_EBX},  {X86_REG_RSI, X86_REG_ESI},  {X86_REG_RDI, X86_REG_EDI},
        {X86_REG_RBP, X86_REG_EBP},  {X86_REG_RSP, X86_REG_ESP},  {X86_REG_R8, X86_REG_R8D},
        {X86_REG_R9, X86_REG_R9D},   {X86_REG_R10, X86_REG_R10D}, {X86_REG_R11, X86_REG_R11D},
        {X86_REG_R12, X86_REG_R12D}, {X86_REG_R13, X86_REG_R13D}, {X86_REG_R14, X86_REG_R14D},
        {X86_REG_R15, X86_REG_R15D},
    };
    for (unsigned i = 0; i < SF_COUNT_OF(names); i++) {
        if (name == names[i][0] || name == names[i][1])
            return i;
    }
    return SF_REGISTER_COUNT;
}

/* Capstone 4's own marks for reading and writing are often wrong. The first operand is the
 * destination, though one that is also read may have faulted in either way. */
static enum sf_access x86_access(const cs_insn *instruction, unsigned position)
{
    static const unsigned readers[] = {X86_INS_CALL, X86_INS_JMP,  X86_INS_PUSH, X86_INS_CMP,
                                       X86_INS_TEST, X86_INS_IDIV, X86_INS_DIV};
    bool reads = position > 0;
    for (size_t i = 0; i < SF_COUNT_OF(readers); i++)
        reads |= instruction->id == readers[i];
    if (reads)
        return SF_ACCESS_READ;
    return strstr(instruction->mnemonic, "mov") || strstr(instruction->mnemonic, "stos")
               ? SF_ACCESS_WRITE
               : SF_ACCESS_UNKNOWN;
}

static struct sf_use *add_x86_memory(const struct decoding *decoding, unsigned position,
                                     const char **text)
{
    const cs_insn *instruction = decoding->instruction;
    const cs_x86_op *operand = &instruction->detail->x86.operands[position];
    const x86_op_mem *parts = &operand->mem;
    struct sf_use *use = add_use(decoding, x86_access(instruction, position), operand->size);
    use->address = (uint64_t)parts->disp;
    if (parts->base == X86_REG_RIP)
        use->address += instruction->address + instruction->size;
    else if (parts->base != X86_REG_INVALID)
        use->address += take(decoding, x86_number(parts->base), use);
    if (parts->index != X86_REG_INVALID)
        use->address += take(decoding, x86_number(parts->index), use) * (uint64_t)parts->scale;
    if (parts->segment == X86_REG_FS || parts->segment == X86_REG_GS)
        use->has_address = false;
    copy_brackets(text, &use->operand);
    return use;
}

static void add_x86_stack(const struct decoding *decoding)
{
    unsigned id = decoding->instruction->id;
    struct sf_use *use = NULL;
    if (id == X86_INS_CALL || id == X86_INS_PUSH) {
        use = add_register_use(decoding, SF_ACCESS_WRITE, SF_RSP, "[", " - 8]");
        use->address -= SF_WORD_SIZE;
    } else if (id == X86_INS_RET || id == X86_INS_POP || id == X86_INS_LEAVE) {
        use = add_register_use(decoding, SF_ACCESS_READ, id == X86_INS_LEAVE ? SF_RBP : SF_RSP, "[",
                               "]");
    } else {
        return;
    }
    use->size = SF_WORD_SIZE;
    if (id == X86_INS_RET)
        add_indirect_use(decoding, SF_ACCESS_RETURN, *use);
}

static void find_x86_uses(const struct decoding *decoding)
{
    const cs_insn *instruction = decoding->instruction;
    const cs_x86 *detail = &instruction->detail->x86;
    const char *text = instruction->op_str;
    struct sf_use slot = {0};
    if (instruction->id == X86_INS_LEA || instruction->id == X86_INS_NOP)
        return;
    for (unsigned i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == X86_OP_MEM)
            slot = *add_x86_memory(decoding, i, &text);
    }
    add_x86_stack(decoding);
    if (detail->op_count == 0)
        return;

    const cs_x86_op *first = &detail->operands[0];
    unsigned number = first->type == X86_OP_REG ? x86_number(first->reg) : SF_REGISTER_COUNT;
    if (instruction->id == X86_INS_IDIV || instruction->id == X86_INS_DIV) {
        decoding->uses->divisor = slot.operand;
        if (number < SF_REGISTER_COUNT) {
            snprintf(decoding->uses->divisor.text, sizeof slot.operand.text, "%.8s", text);
            decoding->uses->divisor.registers = 1U << number;
        }
    }
    if (instruction->id != X86_INS_CALL && instruction->id != X86_INS_JMP)
        return;
    enum sf_access access = instruction->id == X86_INS_CALL ? SF_ACCESS_CALL : SF_ACCESS_JUMP;
    if (first->type == X86_OP_MEM)
        add_indirect_use(decoding, access, slot);
    else if (first->type == X86_OP_REG)
        add_register_use(decoding, access, number, "", "");
    else
        add_use(decoding, access, 1)->address = (uint64_t)first->imm;
}

static unsigned aarch64_number(arm64_reg name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (unsigned)(name - ARM64_REG_X0);
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return (unsigned)(name - ARM64_REG_W0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? SF_X29 : SF_X30;
    return name == ARM64_REG_SP ? SF_SP : SF_REGISTER_COUNT;
}

static void add_aarch64_memory(const struct decoding *decoding, const cs_arm64_op *operand)
{
    const char *text = decoding->instruction->op_str;
    bool loads = starts_with(decoding->instruction->mnemonic, "ld");
    struct sf_use *use =
        add_use(decoding, loads ? SF_ACCESS_READ : SF_ACCESS_WRITE, AARCH64_WIDEST_ACCESS);
    use->address =
        sf_offset(take(decoding, aarch64_number(operand->mem.base), use), operand->mem.disp);
    arm64_reg name = operand->mem.index;
    if (name != ARM64_REG_INVALID && name != ARM64_REG_XZR && name != ARM64_REG_WZR) {
        uint64_t index = take(decoding, aarch64_number(name), use);
        if (operand->ext == ARM64_EXT_UXTW)
            index = (uint32_t)index;
        else if (operand->ext == ARM64_EXT_SXTW)
            index = (uint64_t)(int64_t)(int32_t)index;
        use->address += index << (operand->shift.value % 64);
    }
    copy_brackets(&text, &use->operand);
}

static void find_aarch64_uses(const struct decoding *decoding)
{
    unsigned id = decoding->instruction->id;
    const cs_arm64 *detail = &decoding->instruction->detail->arm64;
    for (unsigned i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == ARM64_OP_MEM)
            add_aarch64_memory(decoding, &detail->operands[i]);
    }
    if (id == ARM64_INS_BLR)
        add_register_use(decoding, SF_ACCESS_CALL, aarch64_number(detail->operands[0].reg), "", "");
    else if (id == ARM64_INS_BL)
        add_use(decoding, SF_ACCESS_CALL, 1)->address = (uint64_t)detail->operands[0].imm;
}

/* Atomics and SVE, which Capstone 4 lacks, have their base in bits 5 to 9 like every load and
 * store. */
static void add_undecoded_aarch64(const struct decoding *decoding)
{
    uint32_t word = 0;
    if (!sf_read(decoding->memory, decoding->registers->pc, &word, sizeof word))
        return;
    bool is_load_or_store = (word & 0x0a000000) == 0x08000000;
    bool is_sve_memory = (word & 0x9e000000) == 0x84000000;
    if (is_load_or_store || is_sve_memory)
        add_register_use(decoding, SF_ACCESS_UNKNOWN, word >> 5 & 31, "[", "]")->size =
            UNDECODED_REACH;
}

void sf_find_uses(const struct sf_code_view *code, const struct sf_registers *registers,
                  struct sf_uses *uses)
{
    const cs_insn *instruction = sf_flow_capstone(code->flow, registers->pc);
    struct decoding decoding = {code->arch, code->memory, registers, instruction, uses};
    *uses = (struct sf_uses){.length = instruction ? instruction->size : 0};
    if (code->arch->id == SF_ARCH_AARCH64)
        (instruction ? find_aarch64_uses : add_undecoded_aarch64)(&decoding);
    else if (instruction)
        find_x86_uses(&decoding);
}
