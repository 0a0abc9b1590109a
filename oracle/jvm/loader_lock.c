#include "oracle/jvm/loader_lock.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_NS 20000000
#define NS_PER_SECOND 1000000000

static pthread_mutex_t *lock;

struct loader_variables {
    char *start;
    size_t size;
};

static bool is_ours(const pthread_mutex_t *mutex)
{
    return mutex->__data.__owner == gettid();
}

/* glibc does not export dl_load_write_lock, but during this callback it is the one mutex in
 * _rtld_global that the thread holds. */
static int find_held_lock(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)library, (void)size;
    const struct loader_variables *variables = context;
    for (size_t at = 0; at + sizeof(pthread_mutex_t) <= variables->size; at += sizeof(void *)) {
        pthread_mutex_t *mutex = (void *)(variables->start + at);
        if (is_ours(mutex) && mutex->__data.__count == 1 &&
            mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE)
            lock = mutex;
    }
    return 1;
}

void sf_loader_lock_init(void)
{
    void *start = dlsym(RTLD_DEFAULT, "_rtld_global");
    Dl_info info;
    void *symbol = NULL;
    if (start && dladdr1(start, &info, &symbol, RTLD_DL_SYMENT) && symbol)
        dl_iterate_phdr(find_held_lock,
                        &(struct loader_variables){start, ((const ElfW(Sym) *)symbol)->st_size});
}

/* If the interrupted code owns the lock, it may be halfway through releasing it. */
bool sf_loader_try_lock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ns = now.tv_nsec + PATIENCE_NS;
    struct timespec deadline = {now.tv_sec + ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return !lock || (!is_ours(lock) && !pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &deadline));
}

void sf_loader_unlock(void)
{
    if (lock)
        pthread_mutex_unlock(lock);
}
