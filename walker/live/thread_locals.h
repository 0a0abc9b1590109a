/* Thread-local variables that a signal handler may be the first to use, for a system that would
 * call malloc then, as macOS does. With clang's -femulated-tls, each use calls this function. */
#ifndef SF_LIVE_THREAD_LOCALS_H
#define SF_LIVE_THREAD_LOCALS_H

#include <stddef.h>

/* All the variables of one library must fit in this, and start as zeros. */
#define SF_THREAD_LOCALS_SIZE 512

/* The compiler makes one for each variable. */
struct sf_thread_local {
    size_t size, alignment;
    _Atomic size_t place; /* 0 at first; then its offset, plus 1 */
    const void *first_value;
};

/* Signal-safe. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((visibility("hidden"))) void *__emutls_get_address(struct sf_thread_local *variable);

#endif
