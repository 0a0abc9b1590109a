#include "oracle/sample/sampling.h"

#include "oracle/judge/answers.h"
#include "oracle/jvm/agct.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/native_truth.h"
#include "oracle/jvm/own_jvm.h"
#include "oracle/jvm/threads.h"
#include "oracle/link/recorder_link.h"
#include "oracle/sample/agct_trust.h"
#include "oracle/sample/java_truth.h"
#include "oracle/sample/redirected_return.h"
#include "walker/api/live.h"

#include <string.h>
#include <unistd.h>

/* Threads that run no Java code are easy to judge, and would otherwise be half of all samples. */
#define KEEP_ONE_NATIVE_SAMPLE_IN 16

static _Atomic uint64_t timer_samples;
static atomic_flag is_busy = ATOMIC_FLAG_INIT;

/* Belongs to the thread that has set is_busy. */
static struct {
    struct sf_native_truth native;
    struct sf_java_truth java;
    struct sf_agct_buffer agct;
    struct sf_agct_buffer guest;
    struct sf_agct_buffer below_handler;
    struct sf_probe_answer answers[SF_MAILBOX_ANSWERS];
    size_t answer_count;
    uint64_t native_samples;
    struct sf_registers registers; /* of the latest sample */
} sample;

static void add_answer(struct sf_account account, int32_t status, uint32_t flags)
{
    sample.answers[sample.answer_count++] = (struct sf_probe_answer){account, status, flags};
}

/* Whether the C frames on top are a signal handler's, which interrupted generated code. */
static bool is_in_other_handler(const struct sf_native_truth *native)
{
    return native->reached_generated_code && !native->is_caller &&
           native->generated.pc != sample.registers.pc;
}

/* Stepping does not enter signal handlers. To judge them, AGCT is asked about what they have
 * interrupted. */
static void add_java_truth(const ucontext_t *context, struct sf_account agct)
{
    const struct sf_registers *registers = &sample.registers;
    if (is_in_other_handler(&sample.native)) {
        ucontext_t interrupted = *context;
        registers = &sample.native.generated;
        sf_set_context(&interrupted, registers);
        agct = sf_agct_ask(SF_GRADED_AGCT, sf_probe_thread()->env, &interrupted,
                           &sample.below_handler);
    }
    sf_java_truth(registers, &agct, &sample.java);
    add_answer(sample.java.from_agct, 0, 0);
    if (sample.java.inline_chain.count > 1)
        add_answer(sample.java.inline_chain, 0, 0);
}

static void add_java_answers(const ucontext_t *context, const struct sf_account *jvmti_frames)
{
    JNIEnv *env = sf_probe_thread()->env;
    struct sf_account agct = sf_agct_ask(SF_GRADED_AGCT, env, context, &sample.agct);
    if (jvmti_frames)
        add_answer(*jvmti_frames, 0, 0);
    else if (!(sample.native.account.lists & SF_CLAIM_JAVA))
        add_java_truth(context, agct);
    if (!env)
        return;
    if (sf_agct_is_asked())
        add_answer(agct, sample.agct.status, SF_ANSWER_GRADED);
    if (sf_link_options()->guest_library[0]) {
        struct sf_account guest = sf_agct_ask(SF_GRADED_GUEST, env, context, &sample.guest);
        add_answer(guest, sample.guest.status, SF_ANSWER_GRADED | SF_ANSWER_GUEST);
    }
}

/* A timer that expires inside the handler interrupts the same instruction again. */
static bool repeats_last_sample(const ucontext_t *context)
{
    struct sf_registers last = sample.registers;
    sf_registers_from_context(context, &sample.registers);
    return last.pc == sample.registers.pc &&
           !memcmp(last.value, sample.registers.value, sizeof last.value);
}

static void take_sample(const ucontext_t *context, const struct sf_account *jvmti_frames)
{
    if (repeats_last_sample(context) && !jvmti_frames)
        return;
    sf_native_truth(context, &sample.native);
    sf_forget_redirected_return(&sample.native);
    /* Zero runs Java in C++ frames. */
    bool runs_no_java =
        !sample.native.account.cause && !(sf_own_jvm()->is_zero && sf_probe_thread()->java_thread);
    if (runs_no_java)
        sample.native.account.lists = SF_CLAIM_BOTH;
    if (runs_no_java && sample.native_samples++ % KEEP_ONE_NATIVE_SAMPLE_IN)
        return;
    timer_samples += !jvmti_frames;
    sample.answer_count = 0;
    add_java_answers(context, jvmti_frames);
    add_answer(sample.native.account, 0, 0);
    sf_probe_submit(context, sample.answers, sample.answer_count, NULL);
}

bool sf_take_sample(const ucontext_t *context, const struct sf_account *jvmti_frames)
{
    if (atomic_flag_test_and_set(&is_busy))
        return false;
    if (sf_link_is_up())
        take_sample(context, jvmti_frames);
    atomic_flag_clear(&is_busy);
    return true;
}

uint64_t sf_sampling_count(void)
{
    return timer_samples;
}

void sf_sampling_pause(void)
{
    while (atomic_flag_test_and_set(&is_busy))
        usleep(100);
}

void sf_sampling_resume(void)
{
    atomic_flag_clear(&is_busy);
}

static void on_timer(const ucontext_t *context, uint32_t intervals)
{
    (void)intervals;
    if (!sf_probe_thread()->is_probe_thread)
        sf_take_sample(context, NULL);
}

bool sf_sampling_start(struct sf_error *error)
{
    sf_agct_trust_init();
    return sf_sampler_start(sf_link_options()->interval_us * UINT64_C(1000), on_timer, NULL, error);
}
