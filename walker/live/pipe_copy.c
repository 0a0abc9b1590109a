#include "walker/live/pipe_copy.h"

#include <limits.h>
#include <unistd.h>

/* A pipe has room for PIPE_BUF bytes at least. */
static bool pass_through_pipe(const struct sf_copier *copier, struct iovec piece, char *out)
{
    for (size_t done = 0; done < piece.iov_len; done += PIPE_BUF) {
        size_t size = piece.iov_len - done < PIPE_BUF ? piece.iov_len - done : PIPE_BUF;
        ssize_t written = sf_pipe_write(copier->pipe[1], (const char *)piece.iov_base + done, size);
        if (written <= 0 || read(copier->pipe[0], out + done, (size_t)written) != (ssize_t)size)
            return false;
    }
    return true;
}

/* A pipe that was kept between series could be closed by the program, and its number reused. */
size_t sf_copy_through_pipe(struct sf_copier *copier, const struct iovec *pieces, size_t count,
                            char *out)
{
    if (!copier->has_pipe)
        copier->has_pipe = sf_pipe_open(copier->pipe);
    size_t done = 0;
    for (size_t i = 0;
         copier->has_pipe && i < count && pass_through_pipe(copier, pieces[i], out + done); i++)
        done += pieces[i].iov_len;
    return done;
}

void sf_copier_end(struct sf_copier *copier)
{
    if (copier->has_pipe) {
        close(copier->pipe[0]);
        close(copier->pipe[1]);
    }
    *copier = (struct sf_copier){0};
}
