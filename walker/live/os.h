/* What the agent asks of the operating system beyond C11 and pthread mutexes. The files for one
 * system end in _linux.c or _macos.c. Functions marked "signal-safe" may change errno. */
#ifndef SF_LIVE_OS_H
#define SF_LIVE_OS_H

#include "walker/core/base/memory.h"
#include "walker/core/fast/hints.h"

#include <pthread.h>
#include <signal.h>
#include <sys/ucontext.h>

#define SF_NS_PER_MS UINT64_C(1000000)
#define SF_NS_PER_SECOND UINT64_C(1000000000)

/* glibc allocates other kinds of thread-local storage at first use, which a signal handler cannot.
 * musl allocates all kinds beforehand, and refuses to dlopen() a library that has this one.
 * For macOS, see thread_locals.h. */
#ifdef __GLIBC__
#define SF_HANDLER_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define SF_HANDLER_LOCAL _Thread_local
#endif

/* Signal-safe. */
uint64_t sf_os_now_ns(void);
uint64_t sf_os_thread_cpu_ns(void);
uint64_t sf_os_process_cpu_ns(void);

/* Of any thread of this process; 0 once it has ended. */
uint64_t sf_os_cpu_ns_of(int32_t tid);

void sf_os_sleep(uint64_t ns);

/* Zeroed memory that costs nothing until it is touched, or NULL. */
void *sf_os_map(size_t size);
void sf_os_unmap(void *memory, size_t size);

/* The same, above a guard page. Returns its top. It is never freed. */
void *sf_os_map_stack(size_t size);

/* Threads */

#define SF_OS_THREAD_NAME_SIZE 16

/* Signal-safe. */
int32_t sf_os_thread_id(void);
void sf_os_thread_name(char name[SF_OS_THREAD_NAME_SIZE]);

/* Signal-safe. An address just above all frames on the stack that the calling thread began with. */
uint64_t sf_os_stack_end(void);

bool sf_os_visit_threads(void (*visit)(int32_t tid, void *context), void *context);

/* Starts a thread of Surefoot's own, which takes none of the program's signals. `name` lasts. */
bool sf_os_start_thread(const char *name, void (*run)(void), pthread_t *thread,
                        struct sf_error *error);

/* Signal-safe. Whether that function started the thread. */
bool sf_os_is_own_thread(int32_t tid);

/* What those threads have used, the ones that have ended included. */
uint64_t sf_os_own_threads_cpu_ns(void);

/* The key under which the calling thread keeps this value. */
bool sf_os_find_thread_key(uint64_t value, pthread_key_t *key);

/* Lets a signal handler wake a thread. */
struct sf_os_wakeup {
    _Atomic uint32_t has_rung; /* on Linux, a futex */
    uint32_t semaphore;        /* on macOS, a Mach port */
};

void sf_os_wakeup_init(struct sf_os_wakeup *wakeup);
void sf_os_wakeup_signal(struct sf_os_wakeup *wakeup); /* signal-safe */
void sf_os_wakeup_wait(struct sf_os_wakeup *wakeup, uint64_t timeout_ns);

/* Signals */

/* All but those that a faulting instruction raises. Blocking those would only cost the JVM its
 * error report. */
void sf_os_fill_asynchronous_signals(sigset_t *signals);

/* Signal-safe. Reads the registers of a ucontext_t whose address is in doubt. */
static inline bool sf_os_read_context(const struct sf_memory *memory, uint64_t address,
                                      struct sf_registers *registers)
{
    ucontext_t copy;
    if (!sf_read(memory, address, &copy,
                 offsetof(ucontext_t, uc_mcontext) + sizeof copy.uc_mcontext))
        return false;
#ifdef __APPLE__
    __typeof__(*copy.uc_mcontext) machine;
    if (!sf_read(memory, (uintptr_t)copy.uc_mcontext, &machine, sizeof machine))
        return false;
    copy.uc_mcontext = &machine;
#endif
    sf_registers_from_context(&copy, registers);
    return true;
}

/* Libraries */

/* The program, or a library that the loader has mapped. */
struct sf_os_library {
    uint64_t header; /* where its ELF or Mach-O header lies */
    /* Unless the library is permanent, this is the loader's own string, which goes with it. */
    const char *path;
    bool is_permanent; /* it cannot be unloaded */
    bool is_deferred;  /* one of very many, whose symbols are read only once a walk has met it */
};

/* Changes whenever a library is loaded or unloaded. */
uint64_t sf_os_library_changes(void);

/* `visit` loads no library, and reads `path` only through a view that cannot fault. */
void sf_os_visit_libraries(void (*visit)(const struct sf_os_library *library, void *context),
                           void *context);

/* Signal-safe, once that has been called. The library with the highest header at or below this
 * address. It reads the loader's list through `memory`, since the list may be changing. */
bool sf_os_library_below(const struct sf_memory *memory, uint64_t address,
                         struct sf_os_library *library);

/* A connection to another process */

/* Returns -1 on failure. */
int sf_os_connect(const char *path, struct sf_error *error);

/* Gives up on a peer that has read nothing for some seconds. */
bool sf_os_send(int connection, const void *bytes, size_t size);

/* Maps zeroed memory, and sends it to the peer. Neither side can shrink it under the other. */
void *sf_os_share_memory(int connection, size_t size, struct sf_error *error);

/* The peer's half of that. NULL if what came is not memory of this size. */
void *sf_os_accept_memory(int connection, size_t size);

/* Returns once either side has hung up. */
void sf_os_await_hang_up(int connection);
void sf_os_hang_up(int connection);
void sf_os_disconnect(int connection);

#endif
