#include "oracle/step/thread.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef SS_AUTODISARM
#define SS_AUTODISARM INT32_MIN /* from <linux/signal.h>, which clashes with <signal.h> */
#endif

/* Other kinds of thread-local storage are allocated at first use, which a signal handler cannot. */
static _Thread_local struct sf_stepped_thread *this_thread
    __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;

struct sf_stepped_thread *sf_stepped_thread(void)
{
    return this_thread;
}

static void on_exit_of_thread(void *thread)
{
    this_thread = NULL;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(thread, sizeof *this_thread);
}

static void create_exit_key(void)
{
    pthread_key_create(&exit_key, on_exit_of_thread);
}

/* The thread's own stack may be about to overflow. A handler goes back to that to ask other
 * walkers, and a fault of theirs must not then start anew on the signal stack, over the handler's
 * frames. */
static void use_signal_stack(struct sf_stepped_thread *thread)
{
    stack_t stack = {thread->signal_stack, SS_AUTODISARM, sizeof thread->signal_stack};
    if (sigaltstack(&stack, NULL) != 0) { /* before Linux 4.7, and under qemu */
        stack.ss_flags = 0;
        sigaltstack(&stack, NULL);
    }
}

struct sf_stepped_thread *sf_stepped_thread_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    if (!this_thread) {
        struct sf_stepped_thread *thread = mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (thread == MAP_FAILED)
            return NULL;
        thread->pthread = pthread_self();
        thread->is_primordial = gettid() == getpid();
        use_signal_stack(thread);
        pthread_setspecific(exit_key, thread);
        this_thread = thread;
    }
    this_thread->has_ended = false;
    return this_thread;
}
