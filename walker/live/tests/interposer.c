/* libc's own headers are left out, so that one macro can define each function. */
#include "walker/live/tests/interposer.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static _Thread_local struct {
    bool is_watched;
    const char *offence;
} this_thread __attribute__((tls_model("initial-exec")));

void interposer_watch(void)
{
    this_thread.offence = NULL;
    this_thread.is_watched = true;
}

const char *interposer_verdict(void)
{
    this_thread.is_watched = false;
    return this_thread.offence;
}

/* On both architectures, this passes on up to six integers or pointers, and the result. */
typedef uintptr_t any_function(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                               uintptr_t f);

static any_function *resolve(const char *name, any_function **real)
{
    if (!*real) {
        void *address = dlsym(RTLD_NEXT, name);
        memcpy(real, &address, sizeof address);
    }
    return *real;
}

static void note(const char *name)
{
    if (this_thread.is_watched && !this_thread.offence)
        this_thread.offence = name;
}

/* A first call may come from inside dlerror(), where dlsym() would free the message in use. */
#define INTERPOSE(name)                                                                            \
    static any_function *real_##name;                                                              \
    __attribute__((constructor)) static void resolve_##name(void)                                  \
    {                                                                                              \
        resolve(#name, &real_##name);                                                              \
    }                                                                                              \
    any_function interposed_##name __asm__(#name);                                                 \
    uintptr_t interposed_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,   \
                                uintptr_t f)                                                       \
    {                                                                                              \
        note(#name);                                                                               \
        return resolve(#name, &real_##name)(a, b, c, d, e, f);                                     \
    }

INTERPOSE(malloc)
INTERPOSE(calloc)
INTERPOSE(realloc)
INTERPOSE(free)
INTERPOSE(aligned_alloc)
INTERPOSE(posix_memalign)
INTERPOSE(mmap)
INTERPOSE(qsort)
INTERPOSE(vsnprintf)
INTERPOSE(dl_iterate_phdr)
INTERPOSE(dladdr)
INTERPOSE(pthread_mutex_lock)
INTERPOSE(pthread_mutex_trylock)
INTERPOSE(pthread_rwlock_rdlock)
INTERPOSE(pthread_rwlock_wrlock)
INTERPOSE(pthread_spin_lock)
INTERPOSE(sem_wait)
INTERPOSE(sem_clockwait)
INTERPOSE(nanosleep)
INTERPOSE(sched_yield)
