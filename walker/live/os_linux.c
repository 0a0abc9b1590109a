#include "live/os.h"

#include "core/support/error.h"
#include "core/support/hints.h"
#include "core/support/map.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#define CONTEXT_PC(context) ((uint64_t *)&(context)->uc_mcontext.gregs[REG_RIP])
#else
#define CONTEXT_PC(context) ((uint64_t *)&(context)->uc_mcontext.pc)
#endif

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SF_NS_PER_SECOND), (long)(ns % SF_NS_PER_SECOND)};
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SF_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t sf_os_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t sf_os_thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void sf_os_sleep(uint64_t ns)
{
    struct timespec time = to_timespec(ns);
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

/* glibc keeps a thread's descriptor at the top of its stack. */
uint64_t sf_os_stack_end(void)
{
    return (uint64_t)pthread_self();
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

bool sf_os_start_thread(const char *name, void *(*run)(void *), pthread_t *thread,
                        struct sf_error *error)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int failure = pthread_create(thread, NULL, run, NULL);
    sf_os_restore_signals(&previous);
    if (failure)
        return sf_fail(error, "cannot start the thread %s: %s", name, strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}

bool sf_os_find_thread_key(uint64_t value, pthread_key_t *key)
{
    for (*key = 0; *key < PTHREAD_KEYS_MAX; ++*key)
        if ((uint64_t)pthread_getspecific(*key) == value)
            return true;
    return false;
}

void sf_os_bell_init(struct sf_os_bell *bell)
{
    sem_init(&bell->semaphore, 0, 0);
    bell->has_rung = false;
}

void sf_os_bell_ring(struct sf_os_bell *bell)
{
    if (!bell->has_rung && !atomic_exchange(&bell->has_rung, true))
        sem_post(&bell->semaphore);
}

void sf_os_bell_wait(struct sf_os_bell *bell, uint64_t timeout_ns)
{
    struct timespec deadline = to_timespec(sf_os_now_ns() + timeout_ns);
    if (sem_clockwait(&bell->semaphore, CLOCK_MONOTONIC, &deadline) == 0)
        bell->has_rung = false;
}

static uint64_t (*find_resumption)(uint64_t pc);
static struct sigaction next_segv, next_bus;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *next = signal == SIGSEGV ? &next_segv : &next_bus;
    uint64_t *pc = CONTEXT_PC((ucontext_t *)context);
    uint64_t resumption = find_resumption(*pc);
    if (resumption)
        *pc = resumption;
    else if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN)
        (void)sigaction(signal, next, NULL); /* the instruction will fault again */
    else if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(signal, info, context);
    else
        next->sa_handler(signal);
}

/* The next handler runs inside ours, so ours takes over its mask and flags. */
static bool intercept(int signal, struct sigaction *next)
{
    if (sigaction(signal, NULL, next) != 0)
        return false;
    struct sigaction ours = *next;
    ours.sa_sigaction = on_fault;
    ours.sa_flags |= SA_SIGINFO;
    return sigaction(signal, &ours, NULL) == 0;
}

bool sf_os_catch_faults(uint64_t (*resume_at)(uint64_t pc), struct sf_error *error)
{
    if (find_resumption)
        return true;
    find_resumption = resume_at;
    return (intercept(SIGSEGV, &next_segv) && intercept(SIGBUS, &next_bus)) ||
           sf_fail(error, "cannot handle faults: %s", strerror(errno));
}

static bool blocks_faults(const sigset_t *mask)
{
    /* The kernel's first word of signals, read without a call into libc. */
    uint64_t first;
    memcpy(&first, mask, sizeof first);
    return first & (1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1));
}

/* On x86-64 the kernel's siginfo follows its one word of mask, inside glibc's longer sigset_t. */
static int signal_of(const ucontext_t *context)
{
    int number = 0;
#if defined(__x86_64__)
    memcpy(&number, (const char *)&context->uc_sigmask + sizeof(uint64_t), sizeof number);
#else
    (void)context;
#endif
    return number;
}

/* Asking the kernel costs as much as a short walk, so a thread asks once about a signal's handler.
 */
SF_USUAL bool sf_os_unblock_faults(const ucontext_t *context, sigset_t *previous)
{
    static SF_HANDLER_LOCAL int harmless_signal;
    int number = signal_of(context);
    if (number && number == harmless_signal && !blocks_faults(&context->uc_sigmask))
        return false;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, previous);
    bool were_blocked = blocks_faults(previous);
    harmless_signal = were_blocked ? 0 : number;
    return were_blocked;
}

void sf_os_restore_signals(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

/* A clock is one word: a kind, and a descriptor or kernel timer id below it. */
#define CLOCK_PERF (UINT64_C(1) << 32)
#define CLOCK_TIMER (UINT64_C(2) << 32)

static _Atomic(sf_tick_handler *) tick_handler;

SF_USUAL static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved_errno = errno;
    sf_tick_handler *handler = tick_handler;
    if (handler)
        handler(context, 1 + (info->si_code == SI_TIMER ? (uint32_t)info->si_overrun : 0));
    errno = saved_errno;
}

bool sf_os_handle_ticks(sf_tick_handler *handler, struct sf_error *error)
{
    struct sigaction action;
    sigaction(SIGPROF, NULL, &action);
    bool is_free = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
    if (handler && (tick_handler || (!is_free && action.sa_sigaction != on_tick)))
        return sf_fail(error, "another profiler in this process is using SIGPROF");
    action = (struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (handler)
        sigaction(SIGPROF, &action, NULL);
    tick_handler = handler;
    return true;
}

static int open_perf_event(int32_t tid, uint64_t interval_ns, bool user_only)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = interval_ns,
                                         .disabled = 1,
                                         .exclude_kernel = user_only};
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Descriptors are handed out lowest first, so this leaves the program three quarters of them. */
static bool can_spare(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor < limit.rlim_cur / 4;
}

static uint64_t open_perf_clock(int32_t tid, uint64_t interval_ns)
{
    int fd = open_perf_event(tid, interval_ns, false);
    if (fd < 0 && errno == EACCES)
        fd = open_perf_event(tid, interval_ns, true);
    if (fd < 0)
        return 0;
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (!can_spare(fd) || fcntl(fd, F_SETSIG, SIGPROF) || fcntl(fd, F_SETOWN_EX, &owner) ||
        fcntl(fd, F_SETFL, O_ASYNC) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)) {
        close(fd);
        return 0;
    }
    return CLOCK_PERF | (uint32_t)fd;
}

/* glibc names the CPU clock of a pthread only, so this uses the kernel's interface. */
static uint64_t open_timer_clock(int32_t tid, uint64_t interval_ns)
{
    const uint32_t thread_cpu_time = 6; /* CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED */
    clockid_t cpu_clock = (clockid_t)(~(uint32_t)tid << 3 | thread_cpu_time);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = tid;
    int timer = 0;
    if (syscall(SYS_timer_create, cpu_clock, &event, &timer))
        return 0;
    struct timespec period = to_timespec(interval_ns);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    return CLOCK_TIMER | (uint32_t)timer;
}

uint64_t sf_os_clock_open(int32_t tid, uint64_t interval_ns)
{
    uint64_t clock = open_perf_clock(tid, interval_ns);
    return clock ? clock : open_timer_clock(tid, interval_ns);
}

void sf_os_clock_close(uint64_t clock)
{
    if (clock & CLOCK_PERF)
        close((int)(uint32_t)clock);
    else if (clock & CLOCK_TIMER)
        syscall(SYS_timer_delete, (int)(uint32_t)clock);
}

/* The loader lists a library a while before it can find it by address, so count those too. */
static int count_changes(struct dl_phdr_info *library, size_t size, void *changes)
{
    (void)size;
    uint64_t *count = changes;
    uint32_t found = (uint32_t)*count + (sf_os_library_identity((uint64_t)library->dlpi_phdr) != 0);
    *count = (uint64_t)(library->dlpi_adds + library->dlpi_subs) << 32 | found;
    return 0;
}

uint64_t sf_os_library_changes(void)
{
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    return changes;
}

struct held_call {
    void (*function)(void *context);
    void *context;
};

static int call_once(struct dl_phdr_info *library, size_t size, void *held)
{
    (void)library;
    (void)size;
    const struct held_call *call = held;
    call->function(call->context);
    return 1;
}

void sf_os_hold_libraries(void (*function)(void *context), void *context)
{
    dl_iterate_phdr(call_once, &(struct held_call){function, context});
}

uint64_t sf_os_library_identity(uint64_t address)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return 0;
    uint64_t hash = sf_hash_word((uint64_t)found.dlfo_map_end) + (uint64_t)found.dlfo_eh_frame;
    for (const char *path = found.dlfo_link_map->l_name; *path; path++)
        hash = hash * 33 + (uint8_t)*path;
    return hash;
#else
    (void)address;
    return 0;
#endif
}

struct library_search {
    uint64_t identity;
    bool is_found;
};

/* The loader lists itself among the program's own libraries, and adds later ones at the end. */
static int search_up_to_loader(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    search->is_found |= sf_os_library_identity((uint64_t)library->dlpi_phdr) == search->identity;
    return library->dlpi_addr == getauxval(AT_BASE);
}

bool sf_os_library_is_permanent(uint64_t address)
{
    struct library_search search = {sf_os_library_identity(address), false};
    return search.identity && dl_iterate_phdr(search_up_to_loader, &search) && search.is_found;
}

int sf_os_connect(const char *path, struct sf_error *error)
{
    const struct timeval patience = {.tv_sec = 10};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 &&
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(connection, (const struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    sf_fail(error, "cannot connect to %s: %s", path, strerror(errno));
    if (connection >= 0)
        close(connection);
    return -1;
}

bool sf_os_send(int connection, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(connection, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

void sf_os_await_hang_up(int connection)
{
    /* recv() would be woken whenever the peer has read something. */
    while (poll(&(struct pollfd){connection, POLLRDHUP, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
}

void sf_os_hang_up(int connection)
{
    shutdown(connection, SHUT_RDWR);
}

void sf_os_disconnect(int connection)
{
    close(connection);
}
