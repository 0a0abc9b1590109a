/* The summary of a crash, which comes before the threads. */
#ifndef SF_REPLAY_SHOW_CRASH_SUMMARY_H
#define SF_REPLAY_SHOW_CRASH_SUMMARY_H

#include "replay/diagnose/cause.h"
#include "replay/read/base/json.h"

#include <stdio.h>

/* Each takes NULL for a cause that was not looked for, and then shows only the evidence. */
void sf_print_crash(FILE *stream, const struct sf_crash *crash, const struct sf_cause *cause);
struct sf_json sf_crash_summary_to_json(const struct sf_crash *crash, const struct sf_cause *cause);

void sf_print_registers(FILE *stream, const struct sf_arch_info *arch,
                        const struct sf_registers *registers);

#endif
