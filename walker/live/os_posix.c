/* The part of os.h that is the same on every system. */
#include "walker/live/os_posix.h"

#include "walker/core/base/error.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_OWN_THREADS 16
/* Embedders' receivers run on one of them, and musl would give it 128 KB. */
#define OWN_THREAD_STACK_SIZE (8U << 20)

uint64_t sf_os_now_ns(void)
{
    return sf_read_clock(CLOCK_MONOTONIC);
}

uint64_t sf_os_thread_cpu_ns(void)
{
    return sf_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t sf_os_process_cpu_ns(void)
{
    return sf_read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void sf_os_sleep(uint64_t ns)
{
    struct timespec time = sf_timespec_of(ns);
    nanosleep(&time, NULL);
}

void *sf_os_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
#ifdef MADV_NOHUGEPAGE
    madvise(memory, size, MADV_NOHUGEPAGE);
#endif
    return memory;
}

void sf_os_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

void *sf_os_map_stack(size_t size)
{
    size_t guard = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = sf_os_map(guard + size);
    if (!memory)
        return NULL;
    mprotect(memory, guard, PROT_NONE);
    return memory + guard + size;
}

void sf_os_fill_asynchronous_signals(sigset_t *signals)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigfillset(signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(signals, faults[i]);
}

static struct own_thread {
    _Atomic(void (*)(void)) run; /* NULL while the entry is free */
    const char *name;
    _Atomic int32_t tid;
    _Atomic uint64_t ended_ns;
} own_threads[MAX_OWN_THREADS];
static _Atomic uint64_t ended_threads_cpu_ns;

static void *run_own_thread(void *entry)
{
    struct own_thread *own = entry;
    void (*run)(void) = own->run;
    sf_name_this_thread(own->name);
    own->tid = sf_os_thread_id();
    own->ended_ns = 0;
    run();
    uint64_t used = sf_os_thread_cpu_ns();
    own->ended_ns = sf_os_now_ns();
    ended_threads_cpu_ns += used;
    own->run = (void (*)(void))NULL;
    return NULL;
}

/* A signal from the process's clock would wake some other thread if the running one blocked it. */
static int create_thread(pthread_t *thread, struct own_thread *own)
{
    pthread_attr_t attributes;
    sigset_t blocked, previous;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, OWN_THREAD_STACK_SIZE);
    sf_os_fill_asynchronous_signals(&blocked);
#ifdef SF_USUAL_TICK_SIGNAL
    sigdelset(&blocked, SF_USUAL_TICK_SIGNAL);
#endif
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int failure = pthread_create(thread, &attributes, run_own_thread, own);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}

bool sf_os_start_thread(const char *name, void (*run)(void), pthread_t *thread,
                        struct sf_error *error)
{
    struct own_thread *own = own_threads;
    while (!atomic_compare_exchange_strong(&own->run, &(void (*)(void)){NULL}, run))
        if (++own == own_threads + MAX_OWN_THREADS)
            return sf_fail(error, "cannot start the thread %s: Surefoot has too many", name);
    own->name = name;
    int failure = create_thread(thread, own);
    if (failure) {
        own->run = (void (*)(void))NULL;
        return sf_fail(error, "cannot start the thread %s: %s", name, strerror(failure));
    }
    return true;
}

/* A thread that has ended may be listed for a while yet. Much later, another may get its id. */
bool sf_os_is_own_thread(int32_t tid)
{
    for (const struct own_thread *own = own_threads; own < own_threads + MAX_OWN_THREADS; own++)
        if (own->tid == tid &&
            (!own->ended_ns || sf_os_now_ns() - own->ended_ns < SF_NS_PER_SECOND))
            return true;
    return false;
}

uint64_t sf_os_own_threads_cpu_ns(void)
{
    uint64_t sum = ended_threads_cpu_ns;
    for (size_t i = 0; i < MAX_OWN_THREADS; i++) {
        int32_t tid = own_threads[i].tid;
        sum += tid && !own_threads[i].ended_ns ? sf_os_cpu_ns_of(tid) : 0;
    }
    return sum;
}

bool sf_os_find_thread_key(uint64_t value, pthread_key_t *key)
{
    for (*key = SF_FIRST_THREAD_KEY; *key < SF_FIRST_THREAD_KEY + PTHREAD_KEYS_MAX; ++*key)
        if ((uint64_t)pthread_getspecific(*key) == value)
            return true;
    return false;
}
