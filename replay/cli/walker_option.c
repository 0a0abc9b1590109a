#include "replay/cli/walker_option.h"

#include "replay/cli/command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool sf_guest_option(const char *text, struct sf_probe_options *options)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1] || strlen(colon) > sizeof options->guest_symbol ||
        colon - text >= PATH_MAX - 2) {
        sf_usage_error("--walker takes LIBRARY:SYMBOL, not '%s'", text);
        return false;
    }
    snprintf(options->guest_symbol, sizeof options->guest_symbol, "%s", colon + 1);
    /* The loader does not look for a bare name in the current folder. */
    int size = (int)(colon - text);
    snprintf(options->guest_library, sizeof options->guest_library, "./%.*s", size, text);
    if (text[0] == '/' || access(options->guest_library, F_OK) != 0)
        snprintf(options->guest_library, sizeof options->guest_library, "%.*s", size, text);
    return true;
}

bool sf_max_incomplete_option(const char *text, struct sf_limits *limits)
{
    char *end = NULL;
    limits->max_incomplete = strtod(text, &end);
    limits->has_max_incomplete = (isdigit((unsigned char)*text) || *text == '.') && end != text &&
                                 (!*end || strcmp(end, "%") == 0) && limits->max_incomplete <= 100;
    if (!limits->has_max_incomplete)
        sf_usage_error("--max-incomplete takes a percentage from 0 to 100, not '%s'", text);
    return limits->has_max_incomplete;
}
