/* The command line of a planned run. */
#ifndef SF_REPLAY_VALIDATE_RUN_COMMAND_H
#define SF_REPLAY_VALIDATE_RUN_COMMAND_H

#include "replay/validate/plan.h"

#define SF_FAILURES_PACK "failures.pack"
#define SF_CRASH_LOG "hs_err.log"

/* AGCT may crash a JVM, and would then be mistaken for a fault of the drawn flags. */
static inline bool sf_asks_agct(const struct sf_validation *validation,
                                const struct sf_planned_run *run)
{
    return !validation->skips_agct && !run->is_drawn;
}

/* Starts `surefoot verify` in the run's folder, for twice as long with each repeat. */
bool sf_start_run(const struct sf_validation *validation, const struct sf_planned_run *run,
                  unsigned repeats, struct sf_child *child);

/* As a shell reads it. */
void sf_print_run_command(FILE *stream, const struct sf_validation *validation,
                          const struct sf_planned_run *run);

/* Runs its workload without the probe. If it fails even so, the JDK is at fault. */
bool sf_fails_without_probe(const struct sf_validation *validation,
                            const struct sf_planned_run *run);

#endif
