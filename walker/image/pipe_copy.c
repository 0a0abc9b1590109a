#include "walker/image/pipe_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

static bool open_ends(int ends[2])
{
#ifdef __linux__
    return pipe2(ends, O_CLOEXEC) == 0;
#else
    if (pipe(ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
#endif
}

/* A sanitizer in the process would check the address on its way through the C library, and abort.
 * macOS has no lasting numbers for its system calls. */
static ssize_t write_unchecked(int end, const char *bytes, size_t size)
{
#ifdef __linux__
    return syscall(SYS_write, end, bytes, size);
#else
    return write(end, bytes, size);
#endif
}

/* An empty pipe has room for PIPE_BUF bytes at least, so neither call waits. */
static bool pass_through(const struct sf_pipe *pipe, struct iovec piece, char *out)
{
    for (size_t done = 0; done < piece.iov_len; done += PIPE_BUF) {
        size_t size = piece.iov_len - done < PIPE_BUF ? piece.iov_len - done : PIPE_BUF;
        ssize_t written = write_unchecked(pipe->ends[1], (const char *)piece.iov_base + done, size);
        if (written <= 0 || read(pipe->ends[0], out + done, (size_t)written) != (ssize_t)size)
            return false;
    }
    return true;
}

size_t sf_pipe_copy(struct sf_pipe *pipe, const struct iovec *pieces, size_t count, void *out)
{
    if (!pipe->is_open)
        pipe->is_open = open_ends(pipe->ends);
    size_t done = 0;
    for (size_t i = 0;
         pipe->is_open && i < count && pass_through(pipe, pieces[i], (char *)out + done); i++)
        done += pieces[i].iov_len;
    return done;
}

void sf_pipe_close(struct sf_pipe *pipe)
{
    if (pipe->is_open) {
        close(pipe->ends[0]);
        close(pipe->ends[1]);
    }
    pipe->is_open = false;
}
