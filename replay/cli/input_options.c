#include "replay/cli/input_options.h"

#include "replay/batch/jobs.h"
#include "replay/cli/command.h"
#include "replay/diagnose/hangs/hangs.h"
#include "replay/read/open.h"
#include "replay/read/process/process_input.h"
#include "replay/show/input.h"
#include "walker/api/image.h"

#include <sys/stat.h>

enum {
    OPTION_PID = 256,
    OPTION_THREAD,
    OPTION_CRASHED,
    OPTION_SNAPSHOT,
    OPTION_VIRTUAL_THREADS,
    OPTION_JAVA_HOME,
    OPTION_SYSROOT,
    OPTION_LIBRARY,
    OPTION_DEBUGINFOD,
    OPTION_JSON,
    OPTION_LOCALS,
    OPTION_RAW,
    OPTION_FULL,
    OPTION_JSTACK,
    OPTION_JOBS,
};

static const struct option options[] = {
    {"pid", required_argument, NULL, OPTION_PID},
    {"thread", required_argument, NULL, OPTION_THREAD},
    {"crashed", no_argument, NULL, OPTION_CRASHED},
    {"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
    {"virtual-threads", no_argument, NULL, OPTION_VIRTUAL_THREADS},
    {"java-home", required_argument, NULL, OPTION_JAVA_HOME},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"library", required_argument, NULL, OPTION_LIBRARY},
    {"debuginfod", no_argument, NULL, OPTION_DEBUGINFOD},
    {"json", no_argument, NULL, OPTION_JSON},
    {"locals", no_argument, NULL, OPTION_LOCALS},
    {"raw", no_argument, NULL, OPTION_RAW},
    {"output", required_argument, NULL, 'o'},
    {"full", no_argument, NULL, OPTION_FULL},
    {"jstack", no_argument, NULL, OPTION_JSTACK},
    {"jobs", required_argument, NULL, OPTION_JOBS},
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

static bool take_library(struct sf_input_options *taken)
{
    struct sf_error error;
    struct sf_image *image = sf_image_open(optarg, &error);
    bool is_library = image != NULL;
    sf_image_destroy(image);
    if (is_library && taken->library_count < SF_MAX_LIBRARIES) {
        taken->libraries[taken->library_count++] = optarg;
        return true;
    }
    sf_usage_error("--library: %s: %s", optarg, is_library ? "it is one too many" : error.message);
    return false;
}

static bool take_option(struct sf_input_arguments *arguments, int option)
{
    switch (option) {
    case OPTION_PID:
        return sf_option_number("--pid", optarg, 1, INT32_MAX, &arguments->pid);
    case OPTION_SNAPSHOT:
        arguments->selection.has_snapshot = true;
        return sf_option_number("--snapshot", optarg, 0, UINT32_MAX,
                                &arguments->selection.snapshot);
    case OPTION_JOBS:
        return sf_option_number("--jobs", optarg, 1, SF_MAX_JOBS, &arguments->jobs);
    case OPTION_JAVA_HOME:
        return take_folder("--java-home", &arguments->options.java_home);
    case OPTION_SYSROOT:
        return take_folder("--sysroot", &arguments->options.sysroot);
    case OPTION_LIBRARY:
        return take_library(&arguments->options);
    case OPTION_THREAD:
        arguments->selection.thread = optarg;
        return true;
    case 'o':
        arguments->output = optarg;
        return true;
    default:
        arguments->selection.crashed_only |= option == OPTION_CRASHED;
        arguments->options.virtual_threads |= option == OPTION_VIRTUAL_THREADS;
        arguments->options.debuginfod |= option == OPTION_DEBUGINFOD;
        arguments->json |= option == OPTION_JSON;
        arguments->locals |= option == OPTION_LOCALS;
        arguments->raw |= option == OPTION_RAW;
        arguments->full |= option == OPTION_FULL;
        arguments->jstack |= option == OPTION_JSTACK;
        return option != '?';
    }
}

static const char *find_foreign_option(const struct sf_input_arguments *arguments, unsigned extras)
{
    if (arguments->json && !(extras & SF_TAKES_JSON))
        return "has no option --json";
    if (arguments->locals && !(extras & SF_TAKES_LOCALS))
        return "has no option --locals";
    if ((arguments->raw || arguments->output) && !(extras & SF_TAKES_OUTPUT))
        return arguments->raw ? "has no option --raw" : "has no option -o";
    if ((arguments->full || arguments->jstack) && !(extras & SF_TAKES_VIEW))
        return arguments->full ? "has no option --full" : "has no option --jstack";
    return arguments->jobs && !(extras & SF_TAKES_MANY) ? "has no option --jobs" : NULL;
}

static const char *find_misuse_of_many(const struct sf_input_arguments *arguments)
{
    const struct sf_selection *selection = &arguments->selection;
    if (arguments->pid || selection->thread || selection->crashed_only || selection->has_snapshot)
        return "reads whole files, and takes no process, thread or snapshot";
    return arguments->path_count ? NULL : "needs files or folders";
}

static const char *find_misuse(const struct sf_input_arguments *arguments, unsigned extras)
{
    if (arguments->json + arguments->full + arguments->jstack > 1)
        return "takes only one of --json, --full and --jstack";
    if (extras & SF_TAKES_MANY)
        return find_misuse_of_many(arguments);
    if (arguments->pid && arguments->path_count > 0)
        return "takes a file or --pid, not both";
    if (arguments->pid && (arguments->options.java_home || arguments->options.sysroot ||
                           arguments->options.debuginfod))
        return "--pid reads the process's own files, and takes no option to find others";
    if (!arguments->pid && arguments->path_count == 0)
        return "needs a pack, a core file, an hs_err log or --pid";
    if (arguments->path_count > 2)
        return "takes one file, or a core file and its log";
    return !arguments->output && extras & SF_TAKES_OUTPUT ? "needs -o PACK" : NULL;
}

bool sf_input_arguments_parse(struct sf_input_arguments *arguments, int argc, char **argv,
                              unsigned extras)
{
    *arguments = (struct sf_input_arguments){0};
    for (int option; (option = sf_next_option(argc, argv, "o:", options)) != -1;) {
        if (!take_option(arguments, option))
            return false;
    }
    arguments->paths = argv + optind;
    arguments->path_count = (size_t)(argc - optind);
    const char *misuse = find_foreign_option(arguments, extras);
    if (!misuse)
        misuse = find_misuse(arguments, extras);
    if (misuse)
        sf_usage_error("%s %s", argv[0], misuse);
    return !misuse;
}

struct sf_input *sf_input_arguments_open(const struct sf_input_arguments *arguments)
{
    struct sf_error error;
    struct sf_input *input =
        arguments->pid
            ? sf_process_input_open((pid_t)arguments->pid, &arguments->options, &error)
            : sf_input_open(arguments->paths, arguments->path_count, &arguments->options, &error);
    if (input && sf_selection_check(&arguments->selection, input, &error) &&
        (sf_diagnose_hangs(input, arguments->locals) || sf_fail_no_memory(&error)))
        return input;
    sf_close_and_print_notes(input, SF_RESULT_UNUSABLE);
    sf_report_unusable(&error);
    return NULL;
}
