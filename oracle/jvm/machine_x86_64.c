#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#include <string.h>

#define POP_RBP 0x5d
#define POP_RDX 0x5a
#define RET 0xc3
#define MAX_POLL_INSTRUCTIONS 2

const struct sf_machine sf_machine = {SF_ARCH_X86_64, SF_RSP, SF_RBP, SF_R13, -7L * 8, -8L * 8};

void sf_set_context(ucontext_t *context, const struct sf_registers *registers)
{
    greg_t *values = context->uc_mcontext.gregs;
    values[REG_RIP] = (greg_t)registers->pc;
    values[REG_RSP] = (greg_t)registers->value[SF_RSP];
    values[REG_RBP] = (greg_t)registers->value[SF_RBP];
    values[REG_R13] = (greg_t)registers->value[SF_R13];
}

static size_t length_of_poll_instruction(const uint8_t *code)
{
    static const struct {
        const char *start;
        size_t length;
    } instructions[] = {
        {"\x85\x05", 6},     /* test %eax,disp32(%rip) */
        {"\x49\xba", 10},    /* movabs $page,%r10 */
        {"\x4d\x8b\x57", 4}, /* mov disp8(%r15),%r10 */
        {"\x4d\x8b\x97", 7}, /* mov disp32(%r15),%r10 */
        {"\x41\x85\x02", 3}, /* test %eax,(%r10) */
        {"\x49\x3b\x67", 4}, /* cmp disp8(%r15),%rsp */
        {"\x49\x3b\xa7", 7}, /* cmp disp32(%r15),%rsp */
        {"\x0f\x87", 6},     /* ja rel32 */
    };
    for (size_t i = 0; i < SF_COUNT_OF(instructions); i++)
        if (memcmp(code, instructions[i].start, strlen(instructions[i].start)) == 0)
            return instructions[i].length;
    return 0;
}

/* An exception leaves by a jump, and may take the return address along in rdx. */
static bool is_leaving_by_jump(const uint8_t *code)
{
    bool jumps = code[0] == 0xe9 || (code[0] == 0x41 && code[1] == 0xff);
    if (code[-1] == POP_RBP)
        return jumps || code[0] == POP_RDX;
    return jumps && code[-1] == POP_RDX && code[-2] == POP_RBP;
}

bool sf_has_released_frame(const uint8_t *code)
{
    if (*code == POP_RBP || is_leaving_by_jump(code))
        return true;
    for (int i = 0; i < MAX_POLL_INSTRUCTIONS; i++)
        code += length_of_poll_instruction(code);
    return *code == RET;
}

bool sf_is_signal_return(const uint8_t *code)
{
    static const uint8_t set_up[] = {0x48, 0xc7, 0xc0, 15,
                                     0,    0,    0}; /* mov $SYS_rt_sigreturn,%rax */
    bool at_syscall = code[0] == 0x0f && code[1] == 0x05;
    return memcmp(at_syscall ? code - sizeof set_up : code, set_up, sizeof set_up) == 0;
}

bool sf_ends_in_long_jump(const uint8_t *end)
{
    (void)end;
    return false;
}

bool sf_links_frame_at(uint64_t pc)
{
    static const uint8_t link_frame[] = {0x55, 0x48, 0x8b, 0xec}; /* push rbp; mov rbp, rsp */
    return memcmp(sf_own_pointer(pc), link_frame, sizeof link_frame) == 0;
}

bool sf_has_frame_record(uint64_t start, uint64_t pc)
{
    (void)start, (void)pc;
    return false;
}

bool sf_builds_frame(uint64_t start, uint64_t end)
{
    /* A GC barrier may also begin with push rbp; mov rbp, rsp. Only a method entry goes on with
     * push r13, which saves the sender's sp. */
    static const uint8_t fixed_frame[] = {0x55, 0x48, 0x8b, 0xec, 0x41, 0x55};
    return memmem(sf_own_pointer(start), end - start, fixed_frame, sizeof fixed_frame);
}
