#ifndef SF_REPLAY_DIAGNOSE_CAUSE_SENTENCE_H
#define SF_REPLAY_DIAGNOSE_CAUSE_SENTENCE_H

#include "replay/diagnose/cause.h"

/* Says what the evidence shows, and no more. To be freed; NULL if memory ran out. */
char *sf_cause_sentence(enum sf_cause_kind kind, const struct sf_crash *crash, uint64_t own_pid);

#endif
