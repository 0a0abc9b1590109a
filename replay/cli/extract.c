/* `surefoot extract`. */
#include "replay/read/pack/extract.h"
#include "replay/cli/input_options.h"
#include "replay/show/input.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool would_overwrite_input(const struct sf_input_arguments *arguments)
{
    struct stat output;
    struct stat input;
    for (size_t i = 0; i < arguments->path_count; i++) {
        if (stat(arguments->output, &output) == 0 && stat(arguments->paths[i], &input) == 0 &&
            output.st_dev == input.st_dev && output.st_ino == input.st_ino)
            return true;
    }
    return false;
}

static int run(int argc, char **argv)
{
    struct sf_input_arguments arguments;
    if (!sf_input_arguments_parse(&arguments, argc, argv, SF_TAKES_OUTPUT))
        return SF_EXIT_USAGE;
    if (would_overwrite_input(&arguments))
        return sf_usage_error("%s is the input: the pack needs another name", arguments.output);
    struct sf_input *input = sf_input_arguments_open(&arguments);
    if (!input)
        return SF_EXIT_UNUSABLE;

    struct sf_error error;
    size_t count = 0;
    uint64_t size = 0;
    bool written = sf_extract(input, &arguments.selection, arguments.output, arguments.raw, &count,
                              &size, &error);
    enum sf_result result =
        sf_close_and_print_notes(input, written ? SF_RESULT_OK : SF_RESULT_PARTIAL);
    if (written) {
        sf_print_message("wrote %zu thread%s to %s (%" PRIu64 " KiB, %s)", count,
                         count == 1 ? "" : "s", arguments.output, (size + 1023) / 1024,
                         arguments.raw ? "not scrubbed" : "scrubbed");
        sf_print_message("it keeps the names of threads, classes and methods, their code, the "
                         "classes and addresses of locks, and %s",
                         arguments.raw ? "all that was on stacks and in registers"
                                       : "small integers from stacks and registers");
    } else {
        sf_print_message("%s: %s", arguments.output, error.message);
    }
    return sf_exit_status(result);
}

const struct sf_command sf_extract_command = {
    "extract",
    "write a small, scrubbed pack to attach to a bug report",
    "Usage: surefoot extract [OPTION]... INPUT [LOG] -o PACK\n"
    "       surefoot extract [OPTION]... --pid N -o PACK\n"
    "Writes a pack that gives the same stacks and findings on any machine, with no JDK. It holds\n"
    "code, the names of classes, methods and threads, the classes and addresses of locks, and\n"
    "small integers, but no paths, arguments or other application data.\n\n"
    "  -o, --output PACK  the file to write\n"
    "  --raw              do not scrub stacks and registers: they may hold "
    "secrets\n" SF_INPUT_OPTIONS_HELP "\n"
    "Examples:\n"
    "  surefoot extract core.4711 hs_err_pid4711.log -o crash.pack\n"
    "  surefoot extract --pid 4711 -o hang.pack\n",
    run,
};
