/* A program cannot set AArch64's step flag for itself, and breakpoints planted in shared code would
 * stop other threads and show in walks. So an instruction runs from a copy that a BRK follows, and
 * those that depend on their own address are emulated. So are exclusive loads and stores, since a
 * trap between the two would make the store fail for ever. */
#include "oracle/step/processor.h"

#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define INSTRUCTION_SIZE 4
#define BRK UINT32_C(0xd4200000)
#define FP 29
#define LR 30
#define SP_OR_ZERO 31
#define COPY_COUNT (1U << 20)
#define MAX_PROBES 64

const uint64_t sf_return_address_size = 0;
const int64_t sf_call_wrapper_slot = -64;

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl sf_fixed_breakpoint\n"
        ".hidden sf_fixed_breakpoint\n"
        "sf_fixed_breakpoint: brk #0\n"
        ".popsection");

/* Each is an instruction and a BRK, written once and shared by all threads. */
static _Atomic uint64_t *copies;

bool sf_processor_init(struct sf_error *error)
{
    copies = mmap(NULL, COPY_COUNT * sizeof *copies, PROT_READ | PROT_WRITE | PROT_EXEC,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return copies != MAP_FAILED ||
           sf_fail(error, "cannot map memory for stepping: %s", strerror(errno));
}

/* Its address, or 0 if there is no room. */
static uint64_t copy_of(uint32_t word)
{
    uint64_t wanted = (uint64_t)BRK << 32 | word;
    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        _Atomic uint64_t *copy = &copies[(sf_hash_word(word) + i) % COPY_COUNT];
        uint64_t found = *copy;
        if ((!found && atomic_compare_exchange_strong(copy, &found, wanted)) || found == wanted) {
            __builtin___clear_cache((char *)copy, (char *)(copy + 1));
            return (uintptr_t)copy;
        }
    }
    return 0;
}

static bool is_copy(uint64_t pc)
{
    return pc - (uintptr_t)copies < COPY_COUNT * sizeof *copies;
}

uint64_t sf_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

void sf_context_set_pc(ucontext_t *context, uint64_t pc)
{
    context->uc_mcontext.pc = pc;
}

uint64_t sf_context_syscall(const ucontext_t *context)
{
    return context->uc_mcontext.regs[8];
}

static uint32_t word_at(uint64_t pc)
{
    return (uint32_t)sf_own_int(pc, 0);
}

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

/* A signed field, to be added to an address. */
static uint64_t displacement(uint32_t word, unsigned low, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (field(word, low, width) ^ sign) - sign;
}

static enum sf_step_effect effect_of(uint32_t word)
{
    if ((word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000)
        return SF_EFFECT_CALL;
    if ((word & 0xfffffc1f) == 0xd65f0000)
        return SF_EFFECT_RETURN;
    if ((word & 0xfffffc1f) == 0xd61f0000)
        return SF_EFFECT_INDIRECT_JUMP;
    if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #offset */
        return SF_EFFECT_SET_FP;
    if ((word & 0xfffffc1f) == 0x9100001f) /* mov sp, register */
        return field(word, 5, 5) == FP ? SF_EFFECT_LEAVE : SF_EFFECT_LOAD_SP;
    if ((word & 0xfff00fe0) == 0xf85003a0) /* ldur register, [x29, #-offset] */
        return SF_EFFECT_LOAD_SLOT;
    return word == 0xd4000001 ? SF_EFFECT_SYSCALL : SF_EFFECT_NONE;
}

struct sf_cpu_state sf_cpu_state_of(const ucontext_t *context)
{
    const mcontext_t *cpu = &context->uc_mcontext;
    return (struct sf_cpu_state){.position = sf_code_position_at(cpu->pc),
                                 .effect = effect_of(word_at(cpu->pc)),
                                 .sp = cpu->sp,
                                 .fp = cpu->regs[FP],
                                 .link = cpu->regs[LR] & SF_ADDRESS_MASK,
                                 .method = cpu->regs[12],
                                 .bcp = cpu->regs[22],
                                 .exception_pc = cpu->regs[3] & SF_ADDRESS_MASK};
}

int64_t sf_sp_field_loaded_at(uint64_t pc)
{
    bool loads_from_thread = (word_at(pc) & 0xffc003e0) == 0xf9400380; /* ldr xN, [x28, #offset] */
    return loads_from_thread && effect_of(word_at(pc + INSTRUCTION_SIZE)) == SF_EFFECT_LOAD_SP
               ? (int64_t)field(word_at(pc), 10, 12) * SF_WORD_SIZE
               : 0;
}

uint64_t sf_return_address(const struct sf_cpu_state *now)
{
    return now->link;
}

static uint64_t get(const mcontext_t *cpu, uint32_t number)
{
    return number == SP_OR_ZERO ? 0 : cpu->regs[number];
}

static bool has_just_been_called(const mcontext_t *cpu)
{
    uint64_t call = cpu->regs[LR] - INSTRUCTION_SIZE;
    uint32_t word = word_at(call);
    bool is_direct = (word & 0xfc000000) == 0x94000000;
    return cpu->pc == (is_direct ? call + displacement(word, 0, 26) * INSTRUCTION_SIZE
                                 : get(cpu, field(word, 5, 5)));
}

/* A pointer's signature may be zero, so with PAC a saved return address is never replaced. Only the
 * frame record is searched: the rest of a frame may hold a stale copy of the same address. */
uint64_t *sf_return_address_place(ucontext_t *context, uint64_t entry_sp, uint64_t call_fp,
                                  uint64_t address)
{
    mcontext_t *cpu = &context->uc_mcontext;
    if (!call_fp)
        return cpu->regs[LR] == address && has_just_been_called(cpu) ? (uint64_t *)&cpu->regs[LR]
                                                                     : NULL;
    uint64_t *record = (uint64_t *)call_fp;
    bool is_own = call_fp >= cpu->sp && call_fp < entry_sp;
    return is_own && !(getauxval(AT_HWCAP) & HWCAP_PACA) && record[1] == address ? &record[1]
                                                                                 : NULL;
}

static void set(mcontext_t *cpu, uint32_t number, uint64_t value)
{
    if (number != SP_OR_ZERO)
        cpu->regs[number] = value;
}

static bool holds(uint32_t condition, uint64_t state)
{
    bool n = state >> 31 & 1, z = state >> 30 & 1, c = state >> 29 & 1, v = state >> 28 & 1;
    const bool even[] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return condition / 2 == 7 || even[condition / 2] != (condition & 1);
}

static void branch_if(bool taken, mcontext_t *cpu, uint64_t instructions)
{
    cpu->pc += (taken ? instructions : 1) * INSTRUCTION_SIZE;
}

static bool emulate_branch(mcontext_t *cpu, uint32_t word)
{
    uint64_t next = cpu->pc + INSTRUCTION_SIZE;
    uint64_t tested = get(cpu, field(word, 0, 5));
    enum sf_step_effect effect = effect_of(word);
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        branch_if(true, cpu, displacement(word, 0, 26));
    } else if ((word & 0xff000000) == 0x54000000) { /* b.cond */
        branch_if(holds(field(word, 0, 4), cpu->pstate), cpu, displacement(word, 5, 19));
    } else if ((word & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
        bool is_set = field(word, 31, 1) ? tested : (uint32_t)tested;
        branch_if(is_set == field(word, 24, 1), cpu, displacement(word, 5, 19));
    } else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
        bool is_set = tested >> (field(word, 31, 1) * 32 + field(word, 19, 5)) & 1;
        branch_if(is_set == field(word, 24, 1), cpu, displacement(word, 5, 14));
    } else if (effect == SF_EFFECT_CALL || effect == SF_EFFECT_RETURN ||
               effect == SF_EFFECT_INDIRECT_JUMP) {
        cpu->pc = get(cpu, field(word, 5, 5));
    } else {
        return false;
    }
    if (effect == SF_EFFECT_CALL)
        cpu->regs[LR] = next;
    return true;
}

static uint64_t literal_address(uint64_t pc, uint32_t word)
{
    return pc + displacement(word, 5, 19) * INSTRUCTION_SIZE;
}

static bool emulate_relative(mcontext_t *cpu, uint32_t word)
{
    uint32_t target = field(word, 0, 5);
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        uint64_t offset = displacement(word, 5, 19) << 2 | field(word, 29, 2);
        set(cpu, target, field(word, 31, 1) ? ((cpu->pc >> 12) + offset) << 12 : cpu->pc + offset);
        return true;
    }
    if ((word & 0x3f000000) != 0x18000000) /* a literal for a general register */
        return false;
    uint64_t address = literal_address(cpu->pc, word);
    uint32_t form = field(word, 30, 2);
    if (form == 0)
        set(cpu, target, word_at(address));
    else if (form == 1)
        set(cpu, target, sf_own_word(address, 0));
    else if (form == 2)
        set(cpu, target, (uint64_t)(int64_t)sf_own_int(address, 0));
    return true;
}

/* As an emulator does it: the store succeeds if the value that was loaded is still there. */
static bool emulate_exclusive(struct sf_processor *processor, mcontext_t *cpu, uint32_t word)
{
    if ((word & 0x3fa00000) != 0x08000000)
        return false;
    uint32_t base = field(word, 5, 5);
    uint64_t address = base == SP_OR_ZERO ? cpu->sp : cpu->regs[base];
    _Atomic uint64_t *cell = (_Atomic uint64_t *)(address & ~UINT64_C(7));
    uint64_t shift = address % 8 * 8;
    uint64_t mask = UINT64_MAX >> (64 - (8U << field(word, 30, 2))) << shift;
    if (field(word, 22, 1)) {
        processor->exclusive_address = address;
        processor->exclusive_value = *cell;
        set(cpu, field(word, 0, 5), (processor->exclusive_value & mask) >> shift);
        return true;
    }
    uint64_t old = processor->exclusive_value;
    uint64_t changed = (old & ~mask) | (get(cpu, field(word, 0, 5)) << shift & mask);
    bool stored = processor->exclusive_address == address &&
                  atomic_compare_exchange_strong(cell, &old, changed);
    processor->exclusive_address = 0;
    set(cpu, field(word, 16, 5), !stored);
    return true;
}

/* Breakpoints, exclusive pairs, and branches that authenticate their target. */
static bool is_refused(uint32_t word)
{
    return (word & 0xffe0001f) == BRK || (word & 0xbfa00000) == 0x88200000 ||
           (word & 0xfe000000) == 0xd6000000;
}

enum sf_advance sf_processor_advance(struct sf_processor *processor, ucontext_t *context)
{
    static const uint32_t vector_loads_from_x0[] = {0xbd400000, 0xfd400000, 0x3dc00000, BRK};
    mcontext_t *cpu = &context->uc_mcontext;
    uint32_t word = word_at(cpu->pc);
    if (emulate_branch(cpu, word))
        return SF_ADVANCE_DONE;
    if (emulate_relative(cpu, word) || emulate_exclusive(processor, cpu, word)) {
        cpu->pc += INSTRUCTION_SIZE;
        return SF_ADVANCE_DONE;
    }

    bool is_vector_literal = (word & 0x3f000000) == 0x1c000000;
    uint32_t run =
        is_vector_literal ? vector_loads_from_x0[field(word, 30, 2)] | field(word, 0, 5) : word;
    uint64_t copy = is_refused(run) ? 0 : copy_of(run);
    if (!copy)
        return SF_ADVANCE_REFUSED;
    processor->has_borrowed = is_vector_literal;
    if (is_vector_literal) {
        processor->borrowed_register = cpu->regs[0];
        cpu->regs[0] = literal_address(cpu->pc, word);
    }
    processor->pc = cpu->pc;
    cpu->pc = copy;
    return SF_ADVANCE_PENDING;
}

void sf_processor_release(ucontext_t *context)
{
    (void)context;
}

bool sf_processor_cancel_step(struct sf_processor *processor, ucontext_t *context)
{
    mcontext_t *cpu = &context->uc_mcontext;
    if (!is_copy(cpu->pc))
        return false;
    if (processor->has_borrowed)
        cpu->regs[0] = processor->borrowed_register;
    cpu->pc = processor->pc;
    return true;
}

bool sf_processor_end_step(struct sf_processor *processor, const siginfo_t *info,
                           ucontext_t *context)
{
    (void)info;
    if (!sf_processor_cancel_step(processor, context))
        return false;
    context->uc_mcontext.pc += INSTRUCTION_SIZE;
    return true;
}

enum sf_step_effect sf_effect_between(const struct sf_cpu_state *last, uint64_t next_pc)
{
    (void)next_pc;
    return last->effect;
}

void sf_set_breakpoint(uint64_t pc, uint32_t original, bool on)
{
    uint32_t word = on ? BRK : original;
    if (word_at(pc) == word)
        return;
    *(volatile uint32_t *)pc = word;
    __builtin___clear_cache((char *)pc, (char *)pc + INSTRUCTION_SIZE);
}
