#include "replay/cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int sf_usage_error(const char *format, ...)
{
    char message[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sf_print_message("%s (see --help)", message);
    return SF_EXIT_USAGE;
}

int sf_exit_status(enum sf_result result)
{
    static const enum sf_exit statuses[] = {[SF_RESULT_OK] = SF_EXIT_OK,
                                            [SF_RESULT_PARTIAL] = SF_EXIT_PARTIAL,
                                            [SF_RESULT_UNUSABLE] = SF_EXIT_UNUSABLE};
    return (int)statuses[result];
}

int sf_next_option(int argc, char **argv, const char *short_options, const struct option *options)
{
    /* A colon in front, but after any '+', tells a missing value from an unknown option. */
    char format[64];
    bool in_order = short_options[0] == '+';
    snprintf(format, sizeof format, "%s:%s", in_order ? "+" : "", short_options + in_order);

    int option = getopt_long(argc, argv, format, options, NULL);
    if (option == ':')
        sf_usage_error("%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt > 0 && optopt < 128 && argv[optind - 1][1] != '-')
        sf_usage_error("%s has no option -%c", argv[0], optopt);
    else if (option == '?')
        sf_usage_error("%s has no option %s", argv[0], argv[optind - 1]);
    return option == ':' ? '?' : option;
}

bool sf_option_number(const char *option, const char *text, uint64_t least, uint64_t most,
                      uint64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0 && *value >= least &&
        *value <= most)
        return true;
    sf_usage_error("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least,
                   most, text);
    return false;
}

bool sf_option_time(const char *name, const char *text, uint32_t *microseconds)
{
    char *unit = NULL;
    double value = strtod(text, &unit);
    if (strcmp(unit, "s") == 0)
        value *= 1e6;
    else if (strcmp(unit, "ms") == 0)
        value *= 1e3;
    else if (strcmp(unit, "us") != 0)
        value = 0;
    if (value >= 50 && value <= 60e6) {
        *microseconds = (uint32_t)value;
        return true;
    }
    sf_usage_error("%s takes a time from 50us to 60s, such as 10ms, not '%s'", name, text);
    return false;
}

uint64_t sf_default_jobs(uint64_t most)
{
    cpu_set_t allowed;
    uint64_t count =
        sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint64_t)CPU_COUNT(&allowed);
    return count < most ? count : most;
}
