/* The options that follow the '=' of -agentpath, or are given to surefoot_start(). */
#ifndef SF_AGENT_OPTIONS_H
#define SF_AGENT_OPTIONS_H

#include "walker/live/agent/profile.h"

struct sf_agent_options {
    bool prints_counts;
    bool skips_method_ids;
    bool wants_profile;
    struct sf_profile_order profile;
};

/* Takes `text` apart. The options point into it. */
bool sf_agent_options_parse(char *text, struct sf_agent_options *options, struct sf_error *error);

#endif
