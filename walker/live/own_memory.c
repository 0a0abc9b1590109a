#include "live/own_memory.h"

#include "live/os.h"

/* The only code that touches the target's addresses. A fault inside it resumes at the last label.
 */
__attribute__((visibility("hidden"))) bool sf_guarded_read(void *context, uint64_t address,
                                                           void *out, size_t size);
__attribute__((visibility("hidden"))) extern const char sf_guarded_read_failed[];

#if defined(__x86_64__)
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

bool sf_own_memory_open(struct sf_memory *memory, struct sf_error *error)
{
    *memory = (struct sf_memory){sf_guarded_read, NULL};
    return sf_os_catch_faults(
        (struct sf_range){(uint64_t)sf_guarded_read, (uint64_t)sf_guarded_read_failed}, error);
}
