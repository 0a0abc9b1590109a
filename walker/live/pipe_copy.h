/* The copy that every kernel can make: a write to a pipe fails with EFAULT at a bad address. */
#ifndef SF_LIVE_PIPE_COPY_H
#define SF_LIVE_PIPE_COPY_H

#include "walker/live/kernel_copy.h"

#include <sys/types.h>

/* As sf_kernel_copy(). */
size_t sf_copy_through_pipe(struct sf_copier *copier, const struct iovec *pieces, size_t count,
                            char *out);

/* Each system's own. The pipe does not block, and is closed by exec. */
bool sf_pipe_open(int ends[2]);
ssize_t sf_pipe_write(int end, const void *bytes, size_t size);

#endif
