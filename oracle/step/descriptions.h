/* Holds Surefoot's walk of a step to the JVM's listings. One thread at a time may call this, from
 * a signal handler. */
#ifndef SF_ORACLE_STEP_DESCRIPTIONS_H
#define SF_ORACLE_STEP_DESCRIPTIONS_H

#include "oracle/judge/judge.h"

/* claims[i] is about the trace's frames[i]. Returns how the first frame differs and sets its
 * index, or returns NULL. */
const char *sf_check_descriptions(struct sf_walker *walker, const struct sf_trace *trace,
                                  const struct sf_claim *claims, size_t *index);

#endif
