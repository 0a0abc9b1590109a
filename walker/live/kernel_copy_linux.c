/* The calls that take a doubtful address are made directly: a sanitizer in the process would check
 * the address on their way through the C library, and abort. */
#include "walker/live/kernel_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* qemu lacks process_vm_writev(), and a seccomp filter may forbid it at any time. */
static atomic_bool needs_pipe;

/* A pipe has room for PIPE_BUF bytes at least. */
static bool pass_through_pipe(const struct sf_copier *copier, struct iovec piece, char *out)
{
    for (size_t done = 0; done < piece.iov_len; done += PIPE_BUF) {
        size_t size = piece.iov_len - done < PIPE_BUF ? piece.iov_len - done : PIPE_BUF;
        ssize_t written =
            syscall(SYS_write, copier->pipe[1], (const char *)piece.iov_base + done, size);
        if (written <= 0 || read(copier->pipe[0], out + done, (size_t)written) != (ssize_t)size)
            return false;
    }
    return true;
}

/* A pipe that was kept between series could be closed by the program, and its number reused. */
static size_t copy_through_pipe(struct sf_copier *copier, const struct iovec *pieces, size_t count,
                                char *out)
{
    if (!copier->has_pipe)
        copier->has_pipe = pipe2(copier->pipe, O_CLOEXEC | O_NONBLOCK) == 0;
    size_t done = 0;
    for (size_t i = 0;
         copier->has_pipe && i < count && pass_through_pipe(copier, pieces[i], out + done); i++)
        done += pieces[i].iov_len;
    return done;
}

/* The kernel pins each piece on the remote side, but merely copies those on the local side. So
 * writing many pieces to oneself is several times quicker than reading them. The thread's id is
 * asked anew for each series: after a fork, an old one would have this write into the parent. */
size_t sf_kernel_copy(struct sf_copier *copier, const struct iovec *pieces, size_t count, void *out,
                      size_t size)
{
    if (!needs_pipe) {
        if (!copier->tid)
            copier->tid = gettid();
        ssize_t copied = syscall(SYS_process_vm_writev, copier->tid, pieces, count,
                                 &(struct iovec){out, size}, 1UL, 0UL);
        if (copied >= 0)
            return (size_t)copied;
        if (errno == EFAULT || errno == ENOMEM)
            return 0;
        needs_pipe = true;
    }
    return copy_through_pipe(copier, pieces, count, out);
}

void sf_copier_end(struct sf_copier *copier)
{
    if (copier->has_pipe) {
        close(copier->pipe[0]);
        close(copier->pipe[1]);
    }
    *copier = (struct sf_copier){0};
}
