#include "oracle/step/burst.h"

#include "core/support/map.h"
#include "oracle/link/recorder_link.h"
#include "oracle/step/blame.h"
#include "oracle/step/follow.h"
#include "oracle/step/grading.h"
#include "oracle/step/pacing.h"
#include "oracle/step/skip.h"
#include "oracle/step/triggers.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#define MAX_STEPS 4000
#define MAX_NATIVE_STEPS 2500 /* into a burst, after which native functions are skipped */
#define MIN_PATIENCE 128      /* steps without a new pc */
#define MAX_PATIENCE 4096
#define NATIVE_PATIENCE 48
#define FRAMES_FOR_A_STEP 512 /* deep stacks use up patience faster, as they take longer */
#define MAX_PAUSES 2000       /* for the controller, in one burst */
#define MAX_WAITS 5000        /* for code events and libraries' tables, in one burst */
#define NEW_PCS_FOR_A_TURN 32
#define MAX_STEPS_TO_A_POLL 1000000

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

void sf_burst_end(struct sf_stepped_thread *thread, const char *cause)
{
    const struct sf_burst *burst = &thread->burst;
    sf_grade_backlog(&thread->backlog, NULL, cause);
    if (burst->new_pcs >= NEW_PCS_FOR_A_TURN)
        sf_trigger_reward(burst->trigger);
    thread->trace_state = SF_TRACE_NONE;
    thread->state = SF_THREAD_IDLE;
    sf_pacing_note_burst(burst->steps, burst->new_pcs);
}

static void lose(struct sf_stepped_thread *thread, ucontext_t *context, const char *cause)
{
    if (thread->burst.is_judged)
        sf_grade_lost_step(context, cause);
    sf_burst_end(thread, cause);
}

/* A new thread would start in the middle of a step, and a blocked SIGTRAP kills the process. */
static bool is_unsafe_syscall(const struct sf_moment *now, const ucontext_t *context)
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

/* Events are posted by another thread, and libraries are taken in by the controller. */
static struct sf_moment moment_when_known(struct sf_burst *burst, const ucontext_t *context)
{
    struct sf_moment now = sf_moment_of(context);
    for (; burst->waits < MAX_WAITS; burst->waits++) {
        if (now.site.kind == SF_SITE_NATIVE && !sf_module_at(sf_walkers_modules(), now.site.pc))
            sf_pacing_wake();
        else if (now.site.kind != SF_SITE_NMETHOD || now.site.event)
            break;
        pause_briefly();
        now = sf_moment_of(context);
    }
    return now;
}

/* The thread has been suspended since the trace was taken, so its Java frames are the same. */
static void take_trace(struct sf_stepped_thread *thread)
{
    if (thread->trace_state != SF_TRACE_READY)
        return;
    thread->trace_state = SF_TRACE_NONE;
    if (sf_shadow_resolve(&thread->shadow, &thread->trace))
        sf_grade_backlog(&thread->backlog, &thread->shadow.learned, NULL);
}

/* In Java code it gives the controller time, so that the thread is stopped at the next poll. */
static void ask_for_trace(struct sf_stepped_thread *thread, const struct sf_moment *now)
{
    if (thread->trace_state == SF_TRACE_NONE) {
        thread->trace_state = SF_TRACE_WANTED;
        sf_pacing_wake();
    }
    if (now->site.kind != SF_SITE_NATIVE && thread->burst.pauses++ < MAX_PAUSES)
        pause_briefly();
}

static bool may_skip(const struct sf_burst *burst)
{
    return !burst->is_judged || burst->boredom > NATIVE_PATIENCE || burst->steps > MAX_NATIVE_STEPS;
}

static bool is_over(const struct sf_stepped_thread *thread)
{
    const struct sf_burst *burst = &thread->burst;
    if (thread->has_ended)
        return true;
    return !thread->shadow.has_unknown &&
           (burst->steps > MAX_STEPS || burst->boredom > burst->patience ||
            sf_pacing_should_stop());
}

static bool skip(struct sf_stepped_thread *thread, ucontext_t *context, const struct sf_moment *now)
{
    if (!sf_skip_begin(thread, context))
        return false;
    thread->burst.last = *now;
    thread->state = SF_THREAD_SKIPPING;
    return true;
}

static void go_on(struct sf_stepped_thread *thread, ucontext_t *context,
                  const struct sf_moment *now)
{
    thread->burst.last = *now;
    /* Only Java frames that are known can show that a trace is of the right moment. */
    if (thread->shadow.has_unknown && sf_shadow_known_depth(&thread->shadow) > 0)
        ask_for_trace(thread, now);
    if (is_over(thread))
        sf_burst_end(thread, "thread ended before JVMTI had listed the stack");
    else if (may_skip(&thread->burst) && skip(thread, context, now))
        return;
    else if (is_unsafe_syscall(now, context))
        sf_burst_end(thread, "system call before JVMTI had listed the stack");
}

/* Its JVMTI callbacks are no part of the program. */
static bool is_in_probe(const struct sf_moment *now)
{
    const struct sf_modules *modules = sf_walkers_modules();
    return now->site.kind == SF_SITE_NATIVE &&
           sf_module_at(modules, now->site.pc) == sf_module_at(modules, (uintptr_t)is_in_probe);
}

/* Until then, the VM could move the top Java frame without the shadow stack seeing it. */
static bool starts_judging(const struct sf_site *site)
{
    return site->kind == SF_SITE_NMETHOD || site->kind == SF_SITE_INTERPRETER ||
           site->role == SF_ROLE_DEOPTIMIZER;
}

/* Its unwind table rightly names the frame that it will jump to, before that is a caller. */
static bool is_longjmp(const struct sf_stepped_thread *thread, const struct sf_moment *now)
{
    return now->site.kind == SF_SITE_NATIVE && thread->burst.last.effect == SF_EFFECT_CALL &&
           strstr(sf_name_code(now->site.pc).text, "longjmp");
}

/* A counted loop may run far from a poll, and the steps that wait need the thread to reach one. */
static bool only_follows(const struct sf_stepped_thread *thread)
{
    return thread->shadow.has_unknown && thread->burst.steps < MAX_STEPS_TO_A_POLL &&
           (thread->burst.boredom > MAX_PATIENCE || thread->backlog.step_count == SF_BACKLOG_STEPS);
}

static void visit(struct sf_stepped_thread *thread, ucontext_t *context,
                  const struct sf_moment *now)
{
    struct sf_burst *burst = &thread->burst;
    burst->steps++;
    burst->is_judged |= starts_judging(&now->site);
    if (is_in_probe(now) && skip(thread, context, now))
        return;
    if (burst->is_judged && !only_follows(thread)) {
        struct sf_grade grade = sf_grade_step(context, now, &thread->shadow, &thread->backlog);
        if (grade.lost) {
            sf_burst_end(thread, grade.lost);
            return;
        }
        burst->new_pcs += grade.is_new_pc;
        burst->boredom += 1 + (uint32_t)(thread->shadow.count / FRAMES_FOR_A_STEP);
        if (grade.is_new_pc)
            burst->boredom = 0;
    }
    go_on(thread, context, now);
}

void sf_burst_step(struct sf_stepped_thread *thread, ucontext_t *context, enum sf_effect effect)
{
    struct sf_moment *last = &thread->burst.last;
    struct sf_moment now = moment_when_known(&thread->burst, context);
    last->effect = effect == SF_EFFECT_NONE ? sf_effect_between(last, now.site.pc) : effect;
    take_trace(thread);
    const char *lost =
        is_longjmp(thread, &now) ? "longjmp" : sf_follow(&thread->shadow, last, &now);
    if (lost)
        lose(thread, context, lost);
    else
        visit(thread, context, &now);
}

/* Half as many bursts get twice the patience, so that each length has the same share of steps. */
static uint32_t draw_patience(uint64_t burst_number)
{
    uint64_t coins = sf_hash_word(sf_hash_word(sf_link_options()->seed) + burst_number);
    uint32_t patience = MIN_PATIENCE;
    for (; coins & 1 && patience < MAX_PATIENCE; coins >>= 1)
        patience *= 2;
    return patience;
}

static void begin(struct sf_stepped_thread *thread, uint64_t trigger)
{
    thread->burst =
        (struct sf_burst){.is_judged = trigger,
                          .trigger = trigger,
                          .patience = draw_patience(++sf_link_shared()->coverage.bursts)};
    thread->state = SF_THREAD_STEPPING;
}

void sf_burst_begin_seeded(struct sf_stepped_thread *thread, ucontext_t *context)
{
    begin(thread, 0);
    sf_shadow_seed(&thread->shadow, &thread->trace);
    struct sf_moment now = sf_moment_of(context);
    /* In Java code it cannot be suspended, so the trace may be out of date. */
    bool in_java = now.site.kind == SF_SITE_NMETHOD || now.site.kind == SF_SITE_INTERPRETER;
    if (in_java || sigismember(&context->uc_sigmask, SIGTRAP) ||
        sf_follow_from(&thread->shadow, &now))
        sf_burst_end(thread, NULL);
    else
        go_on(thread, context, &now);
}

void sf_burst_begin_triggered(struct sf_stepped_thread *thread, ucontext_t *context)
{
    struct sf_moment now = sf_moment_of(context);
    begin(thread, now.site.pc);
    if (sf_trigger_shadow(&thread->shadow, &now))
        visit(thread, context, &now);
    else
        sf_burst_end(thread, NULL);
}
