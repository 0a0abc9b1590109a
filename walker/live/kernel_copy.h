/* Has the kernel copy the process's own memory. A bad address is then an error of a system call,
 * and no signal handler has a say in it. All of it is signal-safe, and may change errno. */
#ifndef SF_LIVE_KERNEL_COPY_H
#define SF_LIVE_KERNEL_COPY_H

#include "walker/image/pipe_copy.h"

#include <stdint.h>

#define SF_MAX_COPIED_PIECES 256

/* What a series of copies on one thread shares. Zero-initialise one to start. */
struct sf_copier {
    int32_t tid;
    struct sf_pipe pipe;
};

/* Copies the pieces, of `size` bytes in all, one after the other into `out`. Returns how many bytes
 * it copied, which falls short at the first bad address or before it. */
size_t sf_kernel_copy(struct sf_copier *copier, const struct iovec *pieces, size_t count, void *out,
                      size_t size);

/* Ends the series, and leaves the copier ready for another. */
static inline void sf_copier_end(struct sf_copier *copier)
{
    if (copier->pipe.is_open)
        sf_pipe_close(&copier->pipe);
    copier->tid = 0;
}

#endif
