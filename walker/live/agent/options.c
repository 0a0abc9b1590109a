#include "walker/live/agent/options.h"

#include "walker/core/base/array.h"
#include "walker/core/base/error.h"

#include <stdlib.h>
#include <string.h>

/* It is a flag, or it has a value. */
struct known_option {
    const char *name;
    bool *flag;
    const char **value;
};

static bool take(const struct known_option *option, const char *text)
{
    size_t length = strlen(option->name);
    if (strncmp(text, option->name, length) != 0 || text[length] != (option->flag ? '\0' : '='))
        return false;
    if (option->flag)
        *option->flag = true;
    if (option->value)
        *option->value = text + length + 1;
    return true;
}

bool sf_agent_options_parse(char *text, struct sf_agent_options *options, struct sf_error *error)
{
    struct sf_profile_order *profile = &options->profile;
    const char *interval_ns = "0";
    bool has_only_names = false;
    const struct known_option known[] = {
        {"counts", &options->prints_counts, NULL},
        {"no-method-ids", &options->skips_method_ids, NULL},
        {"profile", NULL, &profile->file},
        {"interval", NULL, &profile->interval},
        {"duration", NULL, &profile->duration},
        {"threads", &profile->by_thread, NULL},
        /* These are for `surefoot profile` to give. */
        {"socket", NULL, &profile->socket},
        {"ns", NULL, &interval_ns},
        {"only-names", &has_only_names, NULL},
    };
    char *rest = NULL;
    for (char *word = strtok_r(text, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
        size_t i = 0;
        while (i < SF_COUNT_OF(known) && !take(&known[i], word))
            i++;
        if (i == SF_COUNT_OF(known))
            return sf_fail(error,
                           "the agent has no option '%s'; it has counts, no-method-ids, "
                           "profile=FILE, interval=TIME, duration=SECONDS and threads%s",
                           word, profile->file ? ". FILE cannot hold a comma" : "");
    }
    profile->interval_ns = strtoull(interval_ns, NULL, 10);
    if (has_only_names)
        profile->detail = SF_DETAIL_NAMES;
    options->wants_profile = profile->file || profile->socket;
    options->skips_method_ids |= options->wants_profile;
    if (!profile->file && (profile->interval || profile->duration || profile->by_thread))
        return sf_fail(error, "the options interval, duration and threads need profile=FILE");
    return !profile->socket || profile->interval_ns ||
           sf_fail(error, "the option socket is for `surefoot profile` to give");
}
