/* Chooses the steps that become snapshots: for `verify` the distinct failures, for `record` a
 * variety of code. One thread at a time may call it, from a signal handler. */
#ifndef SF_ORACLE_STEP_SNAPSHOT_PICKER_H
#define SF_ORACLE_STEP_SNAPSHOT_PICKER_H

#include "oracle/step/walkers.h"

bool sf_picker_init(struct sf_error *error);

/* `judgement` is of Surefoot's walk. */
void sf_picker_offer(const ucontext_t *context, const struct sf_account *truth,
                     const struct sf_step_walks *walks, const struct sf_judgement *judgement);

/* For a failure found in the backlog, when the thread has moved on: the next step at that pc
 * becomes the snapshot instead. */
void sf_picker_note_late_failure(uint64_t pc, const struct sf_account *walk,
                                 const struct sf_judgement *judgement);

#endif
