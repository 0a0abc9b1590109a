/* What a profile holds, and what it lacks of the CPU time that the process used. */
#ifndef SF_REPLAY_PROFILE_SUMMARY_H
#define SF_REPLAY_PROFILE_SUMMARY_H

#include "replay/profile/receiver.h"
#include "walker/api/live.h"

void sf_profile_print_summary(const struct sf_received *received, const struct sf_channel *channel,
                              uint32_t interval_us, FILE *out);

#endif
