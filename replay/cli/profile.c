#include "replay/cli/command.h"
#include "replay/profile/run.h"
#include "walker/api/base.h"

#include <string.h>

#define DEFAULT_INTERVAL_US 10000

enum {
    OPTION_DURATION = 256,
    OPTION_FOR_AGENT,
    OPTION_INTERVAL,
    OPTION_PID,
    OPTION_THREADS,
};

static bool take_option(int option, struct sf_profile_options *options)
{
    uint64_t pid = 0;
    switch (option) {
    case 'o':
        options->path = optarg;
        return true;
    case OPTION_DURATION:
        return sf_option_number("--duration", optarg, 1, INT32_MAX, &options->seconds);
    case OPTION_FOR_AGENT:
        options->is_for_agent = true;
        return true;
    case OPTION_INTERVAL:
        return sf_option_time("--interval", optarg, &options->interval_us);
    case OPTION_PID:
        if (!sf_option_number("--pid", optarg, 1, INT32_MAX, &pid))
            return false;
        options->pid = (pid_t)pid;
        return true;
    case OPTION_THREADS:
        options->by_thread = true;
        return true;
    default:
        return false;
    }
}

static const struct sf_profile_format *format_of(const char *path)
{
    const struct sf_profile_format *const formats[] = {&sf_collapsed_format, &sf_flame_graph_format,
                                                       &sf_jfr_format};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < SF_COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i]->extension) == 0)
            return formats[i];
    return NULL;
}

static int run(int argc, char **argv)
{
    static const struct option known[] = {
        {"duration", required_argument, NULL, OPTION_DURATION},
        {"for-agent", no_argument, NULL, OPTION_FOR_AGENT},
        {"interval", required_argument, NULL, OPTION_INTERVAL},
        {"output", required_argument, NULL, 'o'},
        {"pid", required_argument, NULL, OPTION_PID},
        {"threads", no_argument, NULL, OPTION_THREADS},
        {0},
    };
    struct sf_profile_options options = {.interval_us = DEFAULT_INTERVAL_US};
    for (int option; (option = sf_next_option(argc, argv, "+o:", known)) != -1;)
        if (!take_option(option, &options))
            return SF_EXIT_USAGE;
    options.command = optind < argc ? argv + optind : NULL;
    if ((options.command != NULL) + (options.pid != 0) + options.is_for_agent != 1)
        return sf_usage_error("profile needs either --pid N or a command, "
                              "as in: -- java -jar app.jar");
    options.format = options.path ? format_of(options.path) : NULL;
    if (!options.format && options.is_for_agent)
        return sf_usage_error("the agent's profile=FILE must end in .html, .collapsed or .jfr");
    if (!options.format)
        return sf_usage_error("profile needs -o FILE, ending in .html, .collapsed or .jfr");
    return sf_exit_status(sf_profile_run(&options));
}

const struct sf_command sf_profile_command = {
    "profile",
    "show where a JVM spends its CPU time",
    "Usage: surefoot profile -o FILE [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "       surefoot profile -o FILE [OPTION]... --pid N\n"
    "Samples all threads of a JVM, with their Java, stub and native frames.\n"
    "COMMAND is java, or anything that starts JVMs. They all go into the one profile.\n\n"
    "  -o, --output FILE    .html for a flame graph, .collapsed for flame graph tools,\n"
    "                       or .jfr for Flight Recorder's\n"
    "  --pid N              attach to a running JVM, in a container or not. It runs on\n"
    "  --duration SECONDS   stop sampling after this long (default: at exit or Ctrl-C)\n"
    "  --interval TIME      CPU time between samples of a thread (default: 10ms)\n"
    "  --threads            keep each thread's stacks apart\n\n"
    "Examples:\n"
    "  surefoot profile -o app.html -- java -jar app.jar\n"
    "  surefoot profile -o build.html -- mvn test\n"
    "  surefoot profile -o server.jfr --pid 4711 --duration 30 --interval 1ms\n"
    "  JAVA_TOOL_OPTIONS=-agentpath:PREFIX/lib/libsurefoot-agent.so=profile=app.html ./run\n",
    run,
};
