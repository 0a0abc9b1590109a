/* In place of getcontext(), which musl lacks and macOS has deprecated. */
#ifndef SF_LIVE_REGISTERS_HERE_H
#define SF_LIVE_REGISTERS_HERE_H

#include "walker/core/base/arch.h"
#include "walker/core/fast/hints.h"

/* Signal-safe. The pc, sp and preserved registers of the calling function, from which a walk can
 * start until that returns. */
SF_INLINE void sf_registers_here(struct sf_registers *registers)
{
#if defined(__x86_64__)
    __asm__ volatile("lea 0(%%rip), %%rax\n"
                     "mov %%rax, %0\n"
                     "mov %%rbx, 3*8(%1)\n"
                     "mov %%rbp, 6*8(%1)\n"
                     "mov %%rsp, 7*8(%1)\n"
                     "mov %%r12, 12*8(%1)\n"
                     "mov %%r13, 13*8(%1)\n"
                     "mov %%r14, 14*8(%1)\n"
                     "mov %%r15, 15*8(%1)\n"
                     : "=m"(registers->pc)
                     : "r"(registers->value)
                     : "rax", "memory");
    registers->known = 1U << SF_RBX | 1U << SF_RBP | 1U << SF_RSP | 0xfU << SF_R12;
#else
    __asm__ volatile("adr x9, .\n"
                     "str x9, %0\n"
                     "stp x19, x20, [%1, #19*8]\n"
                     "stp x21, x22, [%1, #21*8]\n"
                     "stp x23, x24, [%1, #23*8]\n"
                     "stp x25, x26, [%1, #25*8]\n"
                     "stp x27, x28, [%1, #27*8]\n"
                     "stp x29, x30, [%1, #29*8]\n"
                     "mov x9, sp\n"
                     "str x9, [%1, #31*8]\n"
                     : "=m"(registers->pc)
                     : "r"(registers->value)
                     : "x9", "memory");
    registers->known = UINT32_MAX << SF_X19;
#endif
}

#endif
