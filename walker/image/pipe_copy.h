/* The copy of a process's own memory that every kernel can make: a write to a pipe fails with
 * EFAULT at a bad address. It is signal-safe, and may change errno. */
#ifndef SF_IMAGE_PIPE_COPY_H
#define SF_IMAGE_PIPE_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

/* Zero-initialise one to start. Close it soon: the program may close a descriptor that is kept, and
 * use its number again. */
struct sf_pipe {
    bool is_open;
    int ends[2];
};

/* Copies the pieces one after the other into `out`, up to the first that has a bad address. Returns
 * how many bytes that is. */
size_t sf_pipe_copy(struct sf_pipe *pipe, const struct iovec *pieces, size_t count, void *out);
void sf_pipe_close(struct sf_pipe *pipe);

#endif
