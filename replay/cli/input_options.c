#include "replay/cli/input_options.h"

#include "replay/cli/command.h"
#include "replay/read/open.h"
#include "replay/read/process/process_input.h"
#include "replay/show/input.h"

#include <sys/stat.h>

enum {
    OPTION_PID = 256,
    OPTION_THREAD,
    OPTION_CRASHED,
    OPTION_SNAPSHOT,
    OPTION_VIRTUAL_THREADS,
    OPTION_JAVA_HOME,
    OPTION_SYSROOT,
    OPTION_DEBUGINFOD,
    OPTION_JSON,
    OPTION_RAW,
};

static const struct option options[] = {
    {"pid", required_argument, NULL, OPTION_PID},
    {"thread", required_argument, NULL, OPTION_THREAD},
    {"crashed", no_argument, NULL, OPTION_CRASHED},
    {"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
    {"virtual-threads", no_argument, NULL, OPTION_VIRTUAL_THREADS},
    {"java-home", required_argument, NULL, OPTION_JAVA_HOME},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"debuginfod", no_argument, NULL, OPTION_DEBUGINFOD},
    {"json", no_argument, NULL, OPTION_JSON},
    {"raw", no_argument, NULL, OPTION_RAW},
    {"output", required_argument, NULL, 'o'},
    {0},
};

static bool take_folder(const char *option, const char **folder)
{
    struct stat status;
    *folder = optarg;
    if (stat(optarg, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    sf_usage_error("%s: %s is not a folder", option, optarg);
    return false;
}

static bool take_option(struct sf_request *request, int option)
{
    switch (option) {
    case OPTION_PID:
        return sf_option_number("--pid", optarg, 1, INT32_MAX, &request->pid);
    case OPTION_SNAPSHOT:
        request->selection.has_snapshot = true;
        return sf_option_number("--snapshot", optarg, 0, UINT32_MAX, &request->selection.snapshot);
    case OPTION_JAVA_HOME:
        return take_folder("--java-home", &request->options.java_home);
    case OPTION_SYSROOT:
        return take_folder("--sysroot", &request->options.sysroot);
    case OPTION_THREAD:
        request->selection.thread = optarg;
        return true;
    case 'o':
        request->output = optarg;
        return true;
    default:
        request->selection.crashed_only |= option == OPTION_CRASHED;
        request->options.virtual_threads |= option == OPTION_VIRTUAL_THREADS;
        request->options.debuginfod |= option == OPTION_DEBUGINFOD;
        request->json |= option == OPTION_JSON;
        request->raw |= option == OPTION_RAW;
        return option != '?';
    }
}

static const char *find_misuse(const struct sf_request *request, unsigned extras)
{
    if (request->json && !(extras & SF_TAKES_JSON))
        return "has no option --json";
    if ((request->raw || request->output) && !(extras & SF_TAKES_OUTPUT))
        return request->raw ? "has no option --raw" : "has no option -o";
    if (request->pid && request->path_count > 0)
        return "takes a file or --pid, not both";
    if (request->pid &&
        (request->options.java_home || request->options.sysroot || request->options.debuginfod))
        return "--pid reads the process's own files, and takes no option to find others";
    if (!request->pid && request->path_count == 0)
        return "needs a pack, a core file, an hs_err log or --pid";
    if (request->path_count > 2)
        return "takes one file, or a core file and its log";
    return !request->output && extras & SF_TAKES_OUTPUT ? "needs -o PACK" : NULL;
}

bool sf_request_parse(struct sf_request *request, int argc, char **argv, unsigned extras)
{
    *request = (struct sf_request){0};
    for (int option; (option = sf_next_option(argc, argv, "o:", options)) != -1;) {
        if (!take_option(request, option))
            return false;
    }
    request->paths = argv + optind;
    request->path_count = (size_t)(argc - optind);
    const char *misuse = find_misuse(request, extras);
    if (misuse)
        sf_usage_error("%s %s", argv[0], misuse);
    return !misuse;
}

struct sf_input *sf_request_open(const struct sf_request *request)
{
    struct sf_error error;
    struct sf_input *input =
        request->pid
            ? sf_process_input_open((pid_t)request->pid, &request->options, &error)
            : sf_input_open(request->paths, request->path_count, &request->options, &error);
    if (input && sf_selection_check(&request->selection, input, &error))
        return input;
    sf_close_and_print_notes(input, SF_RESULT_UNUSABLE);
    sf_unusable(&error);
    return NULL;
}
