/* The command line of record and verify. */
#ifndef SF_REPLAY_CLI_LIVE_OPTIONS_H
#define SF_REPLAY_CLI_LIVE_OPTIONS_H

#include "replay/check/live_run.h"

/* False after a message. Set options->session.probe.recording first. */
bool sf_live_options_parse(int argc, char **argv, struct sf_live_options *options);

#endif
