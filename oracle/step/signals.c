#include "oracle/step/signals.h"

#include "oracle/step/burst.h"
#include "oracle/step/guarded_memory.h"
#include "oracle/step/pacing.h"
#include "oracle/step/skip.h"
#include "oracle/step/triggers.h"
#include "walker/api/base.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* Brings a thread into the stepper's handler at its current pc. It is not SIGTRAP, which would be
 * merged with a trap that was already pending. */
#define SYNC_SIGNAL (SIGRTMIN + 7)

/* HotSpot turns these into null checks, polls, stack overflows and divisions by zero. */
static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
static struct sigaction jvm_actions[NSIG];

static bool change_state(struct sf_stepped_thread *thread, enum sf_thread_state from,
                         enum sf_thread_state to)
{
    return thread && atomic_compare_exchange_strong(&thread->state, &from, to);
}

/* Starts the next step, if the burst goes on. */
static void start_next_step(struct sf_stepped_thread *thread, ucontext_t *context)
{
    while (thread && thread->state == SF_THREAD_STEPPING) {
        enum sf_advance advance = sf_processor_advance(&thread->processor, context);
        if (advance == SF_ADVANCE_PENDING)
            return;
        if (advance == SF_ADVANCE_DONE)
            sf_burst_step(thread, context, SF_EFFECT_NONE);
        else
            sf_burst_end(thread, "an instruction that cannot be stepped");
    }
    sf_processor_release(context);
}

static void on_step(struct sf_stepped_thread *thread, ucontext_t *context)
{
    /* popf can bring back the trap flag of a burst that is over. */
    if (thread && thread->state == SF_THREAD_STEPPING)
        sf_burst_step(thread, context, SF_EFFECT_NONE);
    start_next_step(thread, context);
}

static void on_breakpoint(struct sf_stepped_thread *thread, ucontext_t *context)
{
    uint64_t pc = sf_context_pc(context);
    if (sf_is_skip_breakpoint(pc)) {
        sf_skip_end(thread, context);
        if (change_state(thread, SF_THREAD_SKIPPING, SF_THREAD_STEPPING))
            sf_burst_step(thread, context, SF_EFFECT_RETURN);
        start_next_step(thread, context);
    } else if (!sf_trigger_fire(pc)) {
        signal(SIGTRAP, SIG_DFL); /* the program's own: it runs again, and has its usual effect */
    } else if (thread && !thread->has_ended && !sf_pacing_should_stop() &&
               change_state(thread, SF_THREAD_IDLE, SF_THREAD_STEPPING)) {
        sf_burst_begin_triggered(thread, context);
        start_next_step(thread, context);
    } else {
        sf_trigger_refund(pc);
    }
}

static void on_sync_signal(struct sf_stepped_thread *thread, ucontext_t *context)
{
    if (thread->has_faulted) {
        thread->has_faulted = false;
        sf_burst_step(thread, context, SF_EFFECT_FAULT);
        start_next_step(thread, context);
    } else if (thread->state == SF_THREAD_SEEDED) {
        sf_skip_end(thread, context);
        sf_burst_begin_seeded(thread, context);
        start_next_step(thread, context);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct sf_stepped_thread *thread = sf_stepped_thread();
    if (number == SIGTRAP &&
        sf_processor_end_step(thread ? &thread->processor : NULL, info, context))
        on_step(thread, context);
    else if (number == SIGTRAP)
        on_breakpoint(thread, context);
    else if (thread)
        on_sync_signal(thread, context);
    errno = saved_errno;
}

/* The instruction at the pc that the JVM chooses would run before the next trap. SYNC_SIGNAL, which
 * is blocked until this handler returns, stops the thread there. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    if (sf_guarded_memory_recover(context))
        return;
    struct sf_stepped_thread *thread = sf_stepped_thread();
    bool was_step = thread && thread->state == SF_THREAD_STEPPING &&
                    sf_processor_cancel_step(&thread->processor, context);
    jvm_actions[number].sa_sigaction(number, info, context);
    if (was_step) {
        sigset_t sync_signal;
        sigemptyset(&sync_signal);
        sigaddset(&sync_signal, SYNC_SIGNAL);
        pthread_sigmask(SIG_BLOCK, &sync_signal, NULL);
        thread->has_faulted = true;
        pthread_kill(thread->pthread, SYNC_SIGNAL);
    }
}

static bool wrap_fault_handler(int number)
{
    if (sigaction(number, NULL, &jvm_actions[number]) != 0)
        return false;
    struct sigaction action = jvm_actions[number];
    action.sa_sigaction = on_fault;
    return !(action.sa_flags & SA_SIGINFO) || sigaction(number, &action, NULL) == 0;
}

bool sf_signals_install(struct sf_error *error)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    bool installed = true;
    for (size_t i = 0; i < SF_COUNT_OF(faults); i++) {
        sigdelset(&action.sa_mask, faults[i]);
        installed &= wrap_fault_handler(faults[i]);
    }
    if (!installed || sigaction(SIGTRAP, &action, NULL) != 0 ||
        sigaction(SYNC_SIGNAL, &action, NULL) != 0)
        return sf_fail(error, "cannot handle signals: %s", strerror(errno));
    return true;
}

void sf_signal_begin(const struct sf_stepped_thread *thread)
{
    pthread_kill(thread->pthread, SYNC_SIGNAL);
}
