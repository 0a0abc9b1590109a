#include "walker/live/agent/options.h"

#include "walker/core/base/error.h"

#include <stdlib.h>

bool sf_agent_options_parse(char *text, struct sf_agent_options *options, struct sf_error *error)
{
    char *const names[] = {"counts", "no-method-ids", "profile", "interval", "only-names", NULL};
    while (*text) {
        char *value = NULL;
        const char *option = text;
        int index = getsubopt(&text, names, &value);
        if (index == 0 && !value)
            options->prints_counts = true;
        else if (index == 1 && !value)
            options->skips_method_ids = true;
        else if (index == 2 && value)
            options->profile.socket = value;
        else if (index == 3 && value)
            options->profile.interval_ns = strtoull(value, NULL, 10);
        else if (index == 4 && !value)
            options->profile.detail = SF_DETAIL_NAMES;
        else
            return sf_fail(error, "the agent has no option '%s'; it has counts and no-method-ids",
                           option);
    }
    options->wants_profile = options->profile.socket;
    return !options->profile.socket == !options->profile.interval_ns ||
           sf_fail(error, "the options profile and interval are for `surefoot profile` to give");
}
