/* vm_read_overwrite() is no use in a signal handler. It is a MIG call, and would share the
 * thread's one reply port with any such call that the signal has interrupted (xnu,
 * libsyscall/mach/mig_reply_port.c). pipe_write() in bsd/kern/sys_pipe.c takes up to PIPE_BUF bytes
 * whole or not at all. */
#include "walker/live/kernel_copy.h"

size_t sf_kernel_copy(struct sf_copier *copier, const struct iovec *pieces, size_t count, void *out,
                      size_t size)
{
    (void)size;
    return sf_pipe_copy(&copier->pipe, pieces, count, out);
}
