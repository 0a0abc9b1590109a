#include "walker/live/os_linux.h"

#include "walker/core/base/error.h"

#include <dirent.h>
#include <limits.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MAX_OWN_THREADS 16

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

uint64_t sf_os_cpu_ns_of(int32_t tid)
{
    return sf_read_clock(sf_cpu_clock(tid, SF_CPUCLOCK_PERTHREAD | SF_CPUCLOCK_SCHED));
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
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

void sf_os_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

void *sf_os_map_stack(size_t size)
{
    size_t guard = (size_t)getpagesize();
    char *memory = sf_os_map(guard + size);
    if (!memory)
        return NULL;
    mprotect(memory, guard, PROT_NONE);
    return memory + guard + size;
}

void sf_os_trim_heap(void)
{
    malloc_trim(0);
}

int32_t sf_os_thread_id(void)
{
    return gettid();
}

void sf_os_thread_name(char name[SF_OS_THREAD_NAME_SIZE])
{
    prctl(PR_GET_NAME, name);
}

/* glibc keeps a thread's descriptor at the top of its stack, and the kernel puts some random bytes
 * above the frames of the first thread. */
uint64_t sf_os_stack_end(void)
{
    return gettid() == getpid() ? getauxval(AT_RANDOM) : (uint64_t)pthread_self();
}

bool sf_os_visit_threads(void (*visit)(int32_t tid, void *context), void *context)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0)
            visit(tid, context);
    }
    closedir(tasks);
    return true;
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
    _Atomic int32_t tid;
    _Atomic uint64_t ended_ns;
} own_threads[MAX_OWN_THREADS];
static _Atomic uint64_t ended_threads_cpu_ns;

static void *run_own_thread(void *entry)
{
    struct own_thread *own = entry;
    void (*run)(void) = own->run;
    own->tid = gettid();
    own->ended_ns = 0;
    run();
    uint64_t used = sf_os_thread_cpu_ns();
    own->ended_ns = sf_os_now_ns();
    ended_threads_cpu_ns += used;
    own->run = (void (*)(void))NULL;
    return NULL;
}

/* A signal from the process's clock would wake some other thread if the running one blocked it. */
bool sf_os_start_thread(const char *name, void (*run)(void), pthread_t *thread,
                        struct sf_error *error)
{
    struct own_thread *own = own_threads;
    while (!atomic_compare_exchange_strong(&own->run, &(void (*)(void)){NULL}, run))
        if (++own == own_threads + MAX_OWN_THREADS)
            return sf_fail(error, "cannot start the thread %s: Surefoot has too many", name);
    sigset_t blocked, previous;
    sf_os_fill_asynchronous_signals(&blocked);
    sigdelset(&blocked, SF_USUAL_TICK_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int failure = pthread_create(thread, NULL, run_own_thread, own);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure) {
        own->run = (void (*)(void))NULL;
        return sf_fail(error, "cannot start the thread %s: %s", name, strerror(failure));
    }
    pthread_setname_np(*thread, name);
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
    for (*key = 0; *key < PTHREAD_KEYS_MAX; ++*key)
        if ((uint64_t)pthread_getspecific(*key) == value)
            return true;
    return false;
}

void sf_os_wakeup_init(struct sf_os_wakeup *wakeup)
{
    sem_init(&wakeup->semaphore, 0, 0);
    wakeup->has_rung = false;
}

void sf_os_wakeup_signal(struct sf_os_wakeup *wakeup)
{
    if (!wakeup->has_rung && !atomic_exchange(&wakeup->has_rung, true))
        sem_post(&wakeup->semaphore);
}

void sf_os_wakeup_wait(struct sf_os_wakeup *wakeup, uint64_t timeout_ns)
{
    struct timespec deadline = sf_timespec_of(sf_os_now_ns() + timeout_ns);
    if (sem_clockwait(&wakeup->semaphore, CLOCK_MONOTONIC, &deadline) == 0)
        wakeup->has_rung = false;
}
