/* Disassembles the code around a crash's pc into its context, as far as there are bytes. */
#ifndef SF_REPLAY_READ_HSERR_DISASSEMBLY_H
#define SF_REPLAY_READ_HSERR_DISASSEMBLY_H

#include "replay/read/input/input.h"
#include "walker/api/inspection.h"

void sf_log_disassemble(struct sf_flow *flow, struct sf_crash *crash);

#endif
