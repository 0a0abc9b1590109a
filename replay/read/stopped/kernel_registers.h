#ifndef SF_REPLAY_READ_STOPPED_KERNEL_REGISTERS_H
#define SF_REPLAY_READ_STOPPED_KERNEL_REGISTERS_H

#include "surefoot.h"

/* Room for Linux's NT_PRSTATUS register set on any supported architecture. */
#define SF_KERNEL_REGISTER_WORDS 34

/* Converts that set, as a core file or ptrace gives it. False if `size` bytes are too few. */
bool sf_registers_from_kernel(enum sf_arch arch, const void *set, size_t size,
                              struct sf_registers *registers);

#endif
