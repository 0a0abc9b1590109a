#include "live/own_memory.h"

#include "core/support/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

/* The only code that touches the target's addresses. A fault inside it resumes at the last label.
 */
__attribute__((visibility("hidden"))) bool sf_guarded_read(void *context, uint64_t address,
                                                           void *out, size_t size);
__attribute__((visibility("hidden"))) extern const char sf_guarded_read_failed[];

#if defined(__x86_64__)
#define CONTEXT_PC(context) ((uint64_t *)&(context)->uc_mcontext.gregs[REG_RIP])
__asm__(".text\n"
        ".type sf_guarded_read, @function\n"
        "sf_guarded_read:\n"
        "    .cfi_startproc\n"
        "1:  cmp $8, %rcx\n"
        "    jb 2f\n"
        "    mov (%rsi), %rax\n"
        "    mov %rax, (%rdx)\n"
        "    add $8, %rsi\n"
        "    add $8, %rdx\n"
        "    sub $8, %rcx\n"
        "    jmp 1b\n"
        "2:  test $4, %cl\n"
        "    jz 3f\n"
        "    mov (%rsi), %eax\n"
        "    mov %eax, (%rdx)\n"
        "    add $4, %rsi\n"
        "    add $4, %rdx\n"
        "3:  test $2, %cl\n"
        "    jz 4f\n"
        "    movzwl (%rsi), %eax\n"
        "    mov %ax, (%rdx)\n"
        "    add $2, %rsi\n"
        "    add $2, %rdx\n"
        "4:  test $1, %cl\n"
        "    jz 5f\n"
        "    movzbl (%rsi), %eax\n"
        "    mov %al, (%rdx)\n"
        "5:  mov $1, %eax\n"
        "    ret\n"
        "sf_guarded_read_failed:\n"
        "    xor %eax, %eax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sf_guarded_read, . - sf_guarded_read\n");
#elif defined(__aarch64__)
#define CONTEXT_PC(context) ((uint64_t *)&(context)->uc_mcontext.pc)
__asm__(".text\n"
        ".balign 4\n"
        ".type sf_guarded_read, %function\n"
        "sf_guarded_read:\n"
        "    .cfi_startproc\n"
        "    hint #34\n" /* bti c */
        "1:  cmp x3, #8\n"
        "    b.lo 2f\n"
        "    ldr x0, [x1], #8\n"
        "    str x0, [x2], #8\n"
        "    sub x3, x3, #8\n"
        "    b 1b\n"
        "2:  tbz x3, #2, 3f\n"
        "    ldr w0, [x1], #4\n"
        "    str w0, [x2], #4\n"
        "3:  tbz x3, #1, 4f\n"
        "    ldrh w0, [x1], #2\n"
        "    strh w0, [x2], #2\n"
        "4:  tbz x3, #0, 5f\n"
        "    ldrb w0, [x1]\n"
        "    strb w0, [x2]\n"
        "5:  mov w0, #1\n"
        "    ret\n"
        "sf_guarded_read_failed:\n"
        "    mov w0, #0\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sf_guarded_read, . - sf_guarded_read\n");
#else
#error "Surefoot runs on x86-64 and AArch64"
#endif

static struct sigaction next_segv;
static struct sigaction next_bus;

static void pass_on(const struct sigaction *next, int signal, siginfo_t *info, void *context)
{
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN)
        (void)sigaction(signal, next, NULL); /* the instruction will fault again */
    else if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(signal, info, context);
    else
        next->sa_handler(signal);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    uint64_t *pc = CONTEXT_PC((ucontext_t *)context);
    uint64_t failed = (uint64_t)sf_guarded_read_failed;
    if (*pc >= (uint64_t)sf_guarded_read && *pc < failed)
        *pc = failed;
    else
        pass_on(signal == SIGSEGV ? &next_segv : &next_bus, signal, info, context);
}

/* The next handler runs inside ours, so ours takes over its mask and flags. */
static bool intercept(int signal, struct sigaction *next)
{
    if (sigaction(signal, NULL, next) != 0)
        return false;
    struct sigaction ours = *next;
    ours.sa_sigaction = on_fault;
    ours.sa_flags |= SA_SIGINFO;
    return sigaction(signal, &ours, NULL) == 0;
}

bool sf_own_memory_open(struct sf_memory *memory, struct sf_error *error)
{
    static bool is_intercepting;
    if (!is_intercepting && (!intercept(SIGSEGV, &next_segv) || !intercept(SIGBUS, &next_bus)))
        return sf_fail(error, "cannot handle faults: %s", strerror(errno));
    is_intercepting = true;
    *memory = (struct sf_memory){sf_guarded_read, NULL};
    return true;
}
