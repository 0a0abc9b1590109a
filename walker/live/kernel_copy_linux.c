/* The call that takes a doubtful address is made directly: a sanitizer in the process would check
 * the address on its way through the C library, and abort. */
#include "walker/live/kernel_copy.h"

#include "walker/live/os.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* qemu lacks process_vm_writev(), and a seccomp filter may forbid it at any time. */
static atomic_bool needs_pipe;

/* The kernel pins each piece on the remote side, but merely copies those on the local side. So
 * writing many pieces to oneself is several times quicker than reading them. The thread's id is
 * asked anew for each series: after a fork, an old one would have this write into the parent. */
size_t sf_kernel_copy(struct sf_copier *copier, const struct iovec *pieces, size_t count, void *out,
                      size_t size)
{
    if (!needs_pipe) {
        if (!copier->tid)
            copier->tid = sf_os_thread_id();
        ssize_t copied = syscall(SYS_process_vm_writev, copier->tid, pieces, count,
                                 &(struct iovec){out, size}, 1UL, 0UL);
        if (copied >= 0)
            return (size_t)copied;
        if (errno == EFAULT || errno == ENOMEM)
            return 0;
        needs_pipe = true;
    }
    return sf_pipe_copy(&copier->pipe, pieces, count, out);
}
