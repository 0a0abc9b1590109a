/* mach_vm_read_overwrite() is no use in a signal handler. It is a MIG call, and would share the
 * thread's one reply port with any such call that the signal has interrupted (xnu,
 * libsyscall/mach/mig_reply_port.c). pipe_write() in bsd/kern/sys_pipe.c takes up to PIPE_BUF bytes
 * whole or not at all. */
#include "walker/live/pipe_copy.h"

#include <fcntl.h>
#include <unistd.h>

bool sf_pipe_open(int ends[2])
{
    if (pipe(ends) != 0)
        return false;
    for (size_t i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    return true;
}

ssize_t sf_pipe_write(int end, const void *bytes, size_t size)
{
    return write(end, bytes, size);
}

size_t sf_kernel_copy(struct sf_copier *copier, const struct iovec *pieces, size_t count, void *out,
                      size_t size)
{
    (void)size;
    return sf_copy_through_pipe(copier, pieces, count, out);
}
