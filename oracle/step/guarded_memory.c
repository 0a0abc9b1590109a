#include "oracle/step/guarded_memory.h"

#include "oracle/step/processor.h"

/* It does not touch the stack, so after a fault it can resume at sf_guarded_read_failed. */
__attribute__((visibility("hidden"))) bool sf_guarded_read(void *unused, uint64_t address,
                                                           void *out, size_t size);
__attribute__((visibility("hidden"))) extern const char sf_guarded_read_failed[];

#if defined(__x86_64__)
#define COPY                                                                                       \
    "1: cmp $8, %rcx; jb 2f\n"                                                                     \
    "   mov (%rsi), %rax; mov %rax, (%rdx); add $8, %rsi; add $8, %rdx; sub $8, %rcx; jmp 1b\n"    \
    "2: jrcxz 3f\n"                                                                                \
    "   mov (%rsi), %al; mov %al, (%rdx); inc %rsi; inc %rdx; dec %rcx; jmp 2b\n"                  \
    "3: mov $1, %eax; ret\n"
#define FAIL "xor %eax, %eax; ret\n"
#else
#define COPY                                                                                       \
    "1: cmp x3, #8; b.lo 2f\n"                                                                     \
    "   ldr x0, [x1], #8; str x0, [x2], #8; sub x3, x3, #8; b 1b\n"                                \
    "2: cbz x3, 3f\n"                                                                              \
    "   ldrb w0, [x1], #1; strb w0, [x2], #1; sub x3, x3, #1; b 2b\n"                              \
    "3: mov w0, #1; ret\n"
#define FAIL "mov w0, #0; ret\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        "sf_guarded_read:\n" COPY "sf_guarded_read_failed:\n" FAIL ".popsection");

const struct sf_memory sf_guarded_memory = {sf_guarded_read, NULL};

bool sf_guarded_memory_recover(ucontext_t *context)
{
    uint64_t pc = sf_context_pc(context);
    if (pc < (uintptr_t)sf_guarded_read || pc >= (uintptr_t)sf_guarded_read_failed)
        return false;
    sf_context_set_pc(context, (uintptr_t)sf_guarded_read_failed);
    return true;
}
