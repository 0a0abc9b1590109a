/* Chooses the steps that become snapshots: for `verify` the distinct failures, for `record` a
 * variety of code. One thread at a time may call it, from a signal handler. */
#ifndef SF_ORACLE_STEP_KEEPER_H
#define SF_ORACLE_STEP_KEEPER_H

#include "oracle/step/walkers.h"

bool sf_keeper_init(struct sf_error *error);

/* `judgement` is of Surefoot's walk. */
void sf_keeper_offer(const ucontext_t *context, const struct sf_account *truth,
                     const struct sf_attempts *attempts, const struct sf_judgement *judgement);

/* A failure that came to light after its step: keeps the next step at that pc in its place. */
void sf_keeper_note_late(uint64_t pc, const struct sf_account *walk,
                         const struct sf_judgement *judgement);

#endif
