/* All that the agent asks of the operating system beyond C11 and pthread mutexes. A port writes
 * this file's functions again. Those marked "signal-safe" may change errno. */
#ifndef SF_LIVE_OS_H
#define SF_LIVE_OS_H

#include "core/walk/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

#define SF_NS_PER_MS UINT64_C(1000000)
#define SF_NS_PER_SECOND UINT64_C(1000000000)

/* Other kinds of thread-local storage are allocated at first use, which a signal handler cannot. */
#define SF_HANDLER_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Signal-safe. */
uint64_t sf_os_now_ns(void);
uint64_t sf_os_thread_cpu_ns(void);

void sf_os_sleep(uint64_t ns);

/* Zeroed memory that costs nothing until it is touched, or NULL. */
void *sf_os_map(size_t size);
void sf_os_unmap(void *memory, size_t size);

/* Gives the free part of the C heap back to the system. */
void sf_os_trim_heap(void);

/* Threads */

#define SF_OS_THREAD_NAME_SIZE 16

/* Signal-safe. */
int32_t sf_os_thread_id(void);
void sf_os_thread_name(char name[SF_OS_THREAD_NAME_SIZE]);

/* Signal-safe. An address just above all of the calling thread's frames, unless it is the
 * process's first. */
uint64_t sf_os_stack_end(void);

bool sf_os_visit_threads(void (*visit)(int32_t tid, void *context), void *context);

/* The thread takes no signal but those for faults. */
bool sf_os_start_thread(const char *name, void *(*run)(void *), pthread_t *thread,
                        struct sf_error *error);

/* The key under which the calling thread keeps this value. */
bool sf_os_find_thread_key(uint64_t value, pthread_key_t *key);

/* Lets a signal handler wake a thread. */
struct sf_os_bell {
    sem_t semaphore;
    _Atomic bool has_rung;
};

void sf_os_bell_init(struct sf_os_bell *bell);
void sf_os_bell_ring(struct sf_os_bell *bell); /* signal-safe */
void sf_os_bell_wait(struct sf_os_bell *bell, uint64_t timeout_ns);

/* Faults */

/* Makes a fault resume where `resume_at` says for its pc, or passes it on if that gives 0. */
bool sf_os_catch_faults(uint64_t (*resume_at)(uint64_t pc), struct sf_error *error);

/* Signal-safe. A fault whose signal is blocked kills the process, and a handler may block any.
 * Returns false if they were not blocked, so that there is nothing to restore. */
bool sf_os_unblock_faults(const ucontext_t *context, sigset_t *previous);
void sf_os_restore_signals(const sigset_t *previous);

/* CPU clocks */

/* Runs in the signal handler. `intervals` is 1 unless the clock fell behind. errno is saved. */
typedef void sf_tick_handler(const ucontext_t *context, uint32_t intervals);

/* Fails if the clocks' signal is taken. With NULL, signals on their way are ignored. */
bool sf_os_handle_ticks(sf_tick_handler *handler, struct sf_error *error);

/* A clock that interrupts the thread after each interval of its CPU time, or 0. */
uint64_t sf_os_clock_open(int32_t tid, uint64_t interval_ns);
void sf_os_clock_close(uint64_t clock);

/* Libraries */

/* Changes whenever a library is loaded or unloaded. */
uint64_t sf_os_library_changes(void);

/* No library is unloaded while the function runs. */
void sf_os_hold_libraries(void (*function)(void *context), void *context);

/* Signal-safe. Tells the library that is now at this address from others that were or will be. */
uint64_t sf_os_library_identity(uint64_t address);

/* Whether the library came with the program, and so cannot be unloaded. */
bool sf_os_library_is_permanent(uint64_t address);

/* A connection to another process */

/* Returns -1 on failure. */
int sf_os_connect(const char *path, struct sf_error *error);

/* Gives up on a peer that has read nothing for some seconds. */
bool sf_os_send(int connection, const void *bytes, size_t size);

/* Returns once either side has hung up. */
void sf_os_await_hang_up(int connection);
void sf_os_hang_up(int connection);
void sf_os_disconnect(int connection);

#endif
