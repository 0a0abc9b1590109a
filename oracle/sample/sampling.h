/* Takes samples, and sends each to the recorder with every oracle's answer. */
#ifndef SF_ORACLE_SAMPLE_SAMPLING_H
#define SF_ORACLE_SAMPLE_SAMPLING_H

#include "oracle/judge/judge.h"

#include <ucontext.h>

bool sf_sampling_start(struct sf_error *error);

/* Samples the calling thread, from its signal handler. `jvmti_frames` is JVMTI's account of it, or
 * NULL. False if another thread is being sampled: this one may hold a lock that a graded walker
 * needs, so it must not wait. */
bool sf_take_sample(const ucontext_t *context, const struct sf_account *jvmti_frames);

/* How many samples the timer has triggered. */
uint64_t sf_sampling_count(void);

/* Waits for the sample that is being taken, and drops all others until sampling resumes. */
void sf_sampling_pause(void);
void sf_sampling_resume(void);

#endif
