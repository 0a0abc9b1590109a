/* The readings of a stack in this process, from JVMTI's code events and the oracles' own view of
 * the code. */
#ifndef SF_ORACLE_JVM_OWN_READINGS_H
#define SF_ORACLE_JVM_OWN_READINGS_H

#include "oracle/judge/readings.h"

/* Call once, outside signal handlers. The rest is safe in one. */
void sf_own_readings_start(void);

/* Needs the pcs of the top frames in `truth`. */
void sf_own_readings(const struct sf_account *truth, struct sf_readings *readings);

/* sf_judge() against one truth and its readings. One thread at a time may call it. */
struct sf_judgement sf_judge_with_own_readings(const struct sf_account *walk,
                                               const struct sf_account *truth);

#endif
