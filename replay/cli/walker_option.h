/* The option --walker LIB:SYMBOL, which names a third party's walker. Reports call it the guest. */
#ifndef SF_REPLAY_CLI_WALKER_OPTION_H
#define SF_REPLAY_CLI_WALKER_OPTION_H

#include "oracle/protocol/options.h"
#include "replay/check/limits.h"
#include "surefoot.h"

/* Fills in the guest's library and symbol. False, after a message, if `text` is malformed. */
bool sf_guest_option(const char *text, struct sf_probe_options *options);

/* Parses the value of --max-incomplete. False after a message. */
bool sf_max_incomplete_option(const char *text, struct sf_limits *limits);

#endif
