/* What the probe agent offers to the oracles that run inside it. */
#ifndef SF_PROBE_PROBE_H
#define SF_PROBE_PROBE_H

#include <jvmti.h>
#include <ucontext.h>

#include "judge/scorecard.h"
#include "probe/options.h"

/* An oracle that needs JVMTI events takes an environment of its own from GetEnv(), with its own
 * capabilities and callbacks. The probe's is the first, so it sees each event first: by then the
 * class's methods are in probe/methods.h, and the thread is known to sf_probe_thread(). */
struct sf_probe {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    const struct sf_probe_options *options;
    struct sf_scorecard *scorecard; /* shared with the recorder, so it survives a crash */
    int release;                    /* 8, 11, ... */
    bool is_zero;
};

const struct sf_probe *sf_probe(void);

struct sf_probe_thread {
    JNIEnv *env;          /* NULL unless it is a Java thread that has not ended */
    uint64_t java_thread; /* HotSpot's JavaThread, or 0 */
    bool is_probes_own;
    char name[64];
};

/* The calling thread. Safe in a signal handler. */
const struct sf_probe_thread *sf_probe_thread(void);

/* The calling thread as a walker takes it. */
void sf_probe_thread_state(const ucontext_t *context, struct sf_thread *thread);

/* An account whose methods are keyed by jmethodID, as the recorder is to store it. */
struct sf_probe_answer {
    struct sf_account account;
    int32_t status;
    uint32_t flags; /* enum sf_answer_flag of judge/answers.h, beyond `account.lists` */
};

/* Parks the calling thread while the recorder captures it at `context` with these answers. Safe
 * in a signal handler. False if the recorder has gone or wants no more. `label` may be NULL. */
bool sf_probe_submit(const ucontext_t *context, const struct sf_probe_answer *answers, size_t count,
                     const char *label);

#endif
