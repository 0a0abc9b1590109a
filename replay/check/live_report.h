/* What `record` and `verify` print once the program has ended. */
#ifndef SF_REPLAY_CHECK_LIVE_REPORT_H
#define SF_REPLAY_CHECK_LIVE_REPORT_H

#include "replay/check/live_run.h"

sf_live_reporter sf_report_recording;
sf_live_reporter sf_report_verification;

#endif
