#include "walker/live/stack_switch.h"

/* The frame pointer keeps the old stack's place. */
#if defined(__x86_64__)
#define BODY                                                                                       \
    "push %rbp\n"                                                                                  \
    ".cfi_def_cfa_offset 16\n"                                                                     \
    ".cfi_offset %rbp, -16\n"                                                                      \
    "mov %rsp, %rbp\n"                                                                             \
    ".cfi_def_cfa_register %rbp\n"                                                                 \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "leave\n"                                                                                      \
    ".cfi_def_cfa %rsp, 8\n"                                                                       \
    ".cfi_restore %rbp\n"                                                                          \
    "ret\n"
#else
#define BODY                                                                                       \
    "stp x29, x30, [sp, #-16]!\n"                                                                  \
    ".cfi_def_cfa_offset 16\n"                                                                     \
    ".cfi_offset x29, -16\n"                                                                       \
    ".cfi_offset x30, -8\n"                                                                        \
    "mov x29, sp\n"                                                                                \
    ".cfi_def_cfa_register x29\n"                                                                  \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], #16\n"                                                                    \
    ".cfi_def_cfa sp, 0\n"                                                                         \
    ".cfi_restore x29\n"                                                                           \
    ".cfi_restore x30\n"                                                                           \
    "ret\n"
#endif

/* Mach-O gives a C name an underscore, and a symbol no type or size. */
#ifdef __APPLE__
#define BEGIN                                                                                      \
    ".pushsection __TEXT, __text, regular, pure_instructions\n"                                    \
    ".balign 16\n"                                                                                 \
    ".globl _sf_call_on_stack\n"                                                                   \
    ".private_extern _sf_call_on_stack\n"                                                          \
    "_sf_call_on_stack:\n"
#define END ""
#else
#define BEGIN                                                                                      \
    ".pushsection .text.hot, \"ax\"\n"                                                             \
    ".balign 16\n"                                                                                 \
    ".globl sf_call_on_stack\n"                                                                    \
    ".hidden sf_call_on_stack\n"                                                                   \
    ".type sf_call_on_stack, %function\n"                                                          \
    "sf_call_on_stack:\n"
#define END ".size sf_call_on_stack, . - sf_call_on_stack\n"
#endif

__asm__(BEGIN ".cfi_startproc\n" BODY ".cfi_endproc\n" END ".popsection");
