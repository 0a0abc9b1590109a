#include "commands/command.h"

#include "output/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static void print_message(const char *format,
                                                                va_list arguments, const char *end)
{
    char message[2048];
    char clean[sizeof message];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fprintf(stderr, "surefoot: %s%s\n", sf_text_clean(message, clean, sizeof clean), end);
}

void sf_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments, "");
    va_end(arguments);
}

int sf_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments, " (see --help)");
    va_end(arguments);
    return SF_EXIT_USAGE;
}

int sf_unusable(const struct sf_error *error)
{
    sf_message("%s", error->message);
    return SF_EXIT_UNUSABLE;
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
