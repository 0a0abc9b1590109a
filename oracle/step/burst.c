#include "oracle/step/burst.h"

#include "oracle/link/recorder_link.h"
#include "oracle/step/blame.h"
#include "oracle/step/follow.h"
#include "oracle/step/grading.h"
#include "oracle/step/pacing.h"
#include "oracle/step/skip.h"
#include "oracle/step/triggers.h"
#include "walker/api/base.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#define MAX_STEPS 4000
#define MAX_NATIVE_STEPS 2500 /* into a burst, after which native functions are skipped */
#define MIN_STALE_LIMIT 128   /* steps without a new pc */
#define MAX_STALE_LIMIT 4096
#define RESUMING_STALE_LIMIT 1024 /* every burst resumes through the same code */
#define NATIVE_STALE_LIMIT 48
#define FRAMES_PER_STEP 512 /* this many frames count as one more stale step */
#define MAX_PAUSES 2000     /* for the controller, in one burst */
#define MAX_WAITS 5000      /* for code events and libraries' tables, in one burst */
#define NEW_PCS_FOR_A_REFUND 32
#define MAX_STEPS_TO_A_POLL 1000000

static const char disagreement[] = "the stack is not the one that JVMTI listed";

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

void sf_burst_end(struct sf_stepped_thread *thread, const char *cause)
{
    const struct sf_burst *burst = &thread->burst;
    sf_grade_backlog(&thread->backlog, NULL, cause);
    if (burst->new_pcs >= NEW_PCS_FOR_A_REFUND)
        sf_trigger_refund(burst->trigger);
    thread->trace_state = SF_TRACE_NONE;
    thread->state = SF_THREAD_IDLE;
    sf_pacing_note_burst(burst->steps, burst->new_pcs);
}

static void count_unjudged_step(void)
{
    sf_link_shared()->scorecard.steps_not_judged++;
}

static void end_with_truth_lost(struct sf_stepped_thread *thread, ucontext_t *context,
                                const char *cause)
{
    if (thread->burst.is_judged)
        sf_grade_lost_step(context, cause);
    else
        count_unjudged_step();
    sf_burst_end(thread, cause);
}

/* A new thread would start in the middle of a step, and a blocked SIGTRAP kills the process. */
static bool is_unsafe_syscall(const struct sf_cpu_state *now, const ucontext_t *context)
{
    if (now->effect != SF_EFFECT_SYSCALL)
        return false;
    switch (sf_context_syscall(context)) {
    case SYS_clone:
    case SYS_clone3:
#ifdef SYS_fork
    case SYS_fork:
    case SYS_vfork:
#endif
    case SYS_execve:
    case SYS_execveat:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigreturn:
    case SYS_sigaltstack:
        return true;
    default:
        return false;
    }
}

/* Waits for the nmethod's CompiledMethodLoad event, which another thread posts, or for the
 * controller to read a new library. */
static struct sf_cpu_state wait_until_code_is_known(struct sf_burst *burst,
                                                    const ucontext_t *context)
{
    struct sf_cpu_state now = sf_cpu_state_of(context);
    for (; burst->waits < MAX_WAITS; burst->waits++) {
        if (now.position.kind == SF_IN_NATIVE_CODE &&
            !sf_module_at(sf_walkers_modules(), now.position.pc))
            sf_pacing_wake();
        else if (now.position.kind != SF_IN_NMETHOD || now.position.event)
            break;
        pause_briefly();
        now = sf_cpu_state_of(context);
    }
    return now;
}

/* The thread has been suspended since the trace was taken, so its Java frames are the same. Returns
 * NULL, or why the truth is lost. */
static const char *take_trace(struct sf_stepped_thread *thread)
{
    struct sf_shadow *shadow = &thread->shadow;
    struct sf_shadow_span span;
    if (thread->trace_state != SF_TRACE_READY)
        return NULL;
    thread->trace_state = SF_TRACE_NONE;
    if (!sf_shadow_resolve(shadow, &thread->trace, &span))
        return NULL;
    /* Only a frame that is in a call has its sp on record. */
    if (span.above > 1 &&
        sf_find_callers(&thread->older, shadow, span, &thread->chunks) == SF_OLDER_DISAGREES)
        return disagreement;
    if (!sf_shadow_reveal(shadow, span))
        return "stack too deep";
    sf_grade_backlog(&thread->backlog, &shadow->revealed, NULL);
    return NULL;
}

/* Logical frames that deoptimisation has rebuilt, or a return barrier has thawed, can be found once
 * the first of them runs. */
static void find_callers_of_top(struct sf_stepped_thread *thread)
{
    struct sf_shadow *shadow = &thread->shadow;
    struct sf_shadow_frame *top = sf_shadow_below_top(shadow, 0);
    if (!top->lacks_callers)
        return;
    top->lacks_callers = false;
    struct sf_shadow_span span = {shadow->count - 1, 1};
    while (span.below && shadow->frames[span.below - 1].kind == SF_SHADOW_LOGICAL)
        span.below--;
    sf_find_callers(&thread->older, shadow, span, NULL);
}

/* In Java code it gives the controller time, so that the thread is stopped at the next poll. */
static void ask_for_trace(struct sf_stepped_thread *thread, const struct sf_cpu_state *now)
{
    if (thread->trace_state == SF_TRACE_NONE) {
        thread->trace_state = SF_TRACE_WANTED;
        sf_pacing_wake();
    }
    if (now->position.kind != SF_IN_NATIVE_CODE && thread->burst.pauses++ < MAX_PAUSES)
        pause_briefly();
}

static bool may_skip(const struct sf_burst *burst)
{
    return burst->is_resuming || burst->stale_steps > NATIVE_STALE_LIMIT ||
           burst->steps > MAX_NATIVE_STEPS;
}

static bool is_over(const struct sf_stepped_thread *thread)
{
    const struct sf_burst *burst = &thread->burst;
    if (thread->has_ended)
        return true;
    uint32_t stale_limit = burst->is_resuming ? RESUMING_STALE_LIMIT : burst->max_stale_steps;
    return !thread->shadow.has_unknown &&
           (burst->steps > MAX_STEPS || burst->stale_steps > stale_limit ||
            sf_pacing_should_stop());
}

static bool skip(struct sf_stepped_thread *thread, ucontext_t *context,
                 const struct sf_cpu_state *now)
{
    if (!sf_skip_begin(thread, context))
        return false;
    thread->burst.last = *now;
    thread->state = SF_THREAD_SKIPPING;
    return true;
}

static void continue_or_end(struct sf_stepped_thread *thread, ucontext_t *context,
                            const struct sf_cpu_state *now)
{
    thread->burst.last = *now;
    /* A trace can be matched to the shadow stack only if that has a known Java frame on top. */
    if (thread->shadow.has_unknown && sf_shadow_known_depth(&thread->shadow) > 0)
        ask_for_trace(thread, now);
    if (is_over(thread))
        sf_burst_end(thread, "thread ended before JVMTI had listed the stack");
    else if (may_skip(&thread->burst) && skip(thread, context, now))
        return;
    else if (is_unsafe_syscall(now, context))
        sf_burst_end(thread, "system call before JVMTI had listed the stack");
}

/* The probe's JVMTI callbacks are not part of the program under test. */
static bool is_in_probe(const struct sf_cpu_state *now)
{
    const struct sf_modules *modules = sf_walkers_modules();
    return now->position.kind == SF_IN_NATIVE_CODE &&
           sf_module_at(modules, now->position.pc) == sf_module_at(modules, (uintptr_t)is_in_probe);
}

/* Before the thread reaches such code, the VM could change the bci of a logical frame without the
 * shadow stack seeing it. */
static bool has_resumed(const struct sf_code_position *position)
{
    return position->kind == SF_IN_NMETHOD || position->kind == SF_IN_INTERPRETER ||
           position->role == SF_ROLE_DEOPT_BLOB;
}

/* longjmp's CFI gives the frame that it will jump to as its caller, unlike the shadow stack. */
static bool is_longjmp(const struct sf_stepped_thread *thread, const struct sf_cpu_state *now)
{
    return now->position.kind == SF_IN_NATIVE_CODE && thread->burst.last.effect == SF_EFFECT_CALL &&
           strstr(sf_name_code(now->position.pc).text, "longjmp");
}

/* A counted loop may run far from a poll, and the steps that wait need the thread to reach one. */
static bool follows_without_judging(const struct sf_stepped_thread *thread)
{
    return thread->shadow.has_unknown && thread->burst.steps < MAX_STEPS_TO_A_POLL &&
           (thread->burst.stale_steps > MAX_STALE_LIMIT ||
            thread->backlog.step_count == SF_BACKLOG_STEPS);
}

/* False if the burst has ended. */
static bool judge(struct sf_stepped_thread *thread, ucontext_t *context,
                  const struct sf_cpu_state *now)
{
    struct sf_burst *burst = &thread->burst;
    struct sf_step_outcome outcome = sf_grade_step(context, now, &thread->shadow, &thread->backlog);
    if (outcome.lost) {
        sf_burst_end(thread, outcome.lost);
        return false;
    }
    burst->new_pcs += outcome.is_new_pc;
    burst->stale_steps += 1 + (uint32_t)(thread->shadow.count / FRAMES_PER_STEP);
    if (outcome.is_new_pc)
        burst->stale_steps = 0;
    return true;
}

static void process_step(struct sf_stepped_thread *thread, ucontext_t *context,
                         const struct sf_cpu_state *now)
{
    struct sf_burst *burst = &thread->burst;
    burst->steps++;
    if (burst->is_resuming && has_resumed(&now->position)) {
        burst->is_resuming = false;
        burst->is_judged = true;
        burst->stale_steps = 0;
    }
    if (is_in_probe(now) && skip(thread, context, now)) {
        count_unjudged_step();
        return;
    }
    if (!burst->is_judged || follows_without_judging(thread))
        count_unjudged_step();
    else if (!judge(thread, context, now))
        return;
    continue_or_end(thread, context, now);
}

void sf_burst_step(struct sf_stepped_thread *thread, ucontext_t *context,
                   enum sf_step_effect effect)
{
    struct sf_cpu_state *last = &thread->burst.last;
    struct sf_cpu_state now = wait_until_code_is_known(&thread->burst, context);
    last->effect = effect == SF_EFFECT_NONE ? sf_effect_between(last, now.position.pc) : effect;
    const char *lost = take_trace(thread);
    if (!lost)
        lost = is_longjmp(thread, &now) ? "longjmp" : sf_follow(&thread->shadow, last, &now);
    if (lost) {
        end_with_truth_lost(thread, context, lost);
        return;
    }
    find_callers_of_top(thread);
    process_step(thread, context, &now);
}

/* Each doubling of the limit is half as likely, so each limit gets the same share of steps. */
static uint32_t draw_stale_limit(uint64_t burst_number)
{
    uint64_t random_bits = sf_hash_word(sf_hash_word(sf_link_options()->seed) + burst_number);
    uint32_t max_stale_steps = MIN_STALE_LIMIT;
    for (; random_bits & 1 && max_stale_steps < MAX_STALE_LIMIT; random_bits >>= 1)
        max_stale_steps *= 2;
    return max_stale_steps;
}

static void begin(struct sf_stepped_thread *thread, uint64_t trigger)
{
    thread->burst =
        (struct sf_burst){.is_resuming = !trigger,
                          .is_judged = trigger,
                          .trigger = trigger,
                          .max_stale_steps = draw_stale_limit(++sf_link_shared()->coverage.bursts)};
    thread->state = SF_THREAD_STEPPING;
}

void sf_burst_begin_seeded(struct sf_stepped_thread *thread, ucontext_t *context)
{
    begin(thread, 0);
    sf_shadow_seed(&thread->shadow, &thread->trace);
    struct sf_cpu_state now = sf_cpu_state_of(context);
    /* In Java code it cannot be suspended, so the trace may be out of date. */
    bool in_java = now.position.kind == SF_IN_NMETHOD || now.position.kind == SF_IN_INTERPRETER;
    if (in_java || sigismember(&context->uc_sigmask, SIGTRAP)) {
        sf_burst_end(thread, NULL);
        return;
    }
    enum sf_older_result older =
        now.position.kind == SF_IN_NATIVE_CODE
            ? sf_find_all_frames(&thread->older, &thread->shadow, context, &thread->chunks)
            : SF_OLDER_NOT_FOUND;
    thread->burst.is_judged = older != SF_OLDER_NOT_FOUND;
    if (older == SF_OLDER_DISAGREES)
        end_with_truth_lost(thread, context, disagreement);
    else if (older == SF_OLDER_NOT_FOUND && sf_follow_from(&thread->shadow, &now))
        sf_burst_end(thread, NULL);
    else
        process_step(thread, context, &now);
}

void sf_burst_begin_triggered(struct sf_stepped_thread *thread, ucontext_t *context)
{
    struct sf_cpu_state now = sf_cpu_state_of(context);
    begin(thread, now.position.pc);
    if (sf_trigger_shadow(&thread->shadow, &now))
        process_step(thread, context, &now);
    else
        sf_burst_end(thread, NULL);
}
