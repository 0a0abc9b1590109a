/* `surefoot extract`. */
#include "replay/read/pack/extract.h"
#include "replay/cli/input_options.h"
#include "replay/show/input.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool would_overwrite_input(const struct sf_request *request)
{
    struct stat output;
    struct stat input;
    for (size_t i = 0; i < request->path_count; i++) {
        if (stat(request->output, &output) == 0 && stat(request->paths[i], &input) == 0 &&
            output.st_dev == input.st_dev && output.st_ino == input.st_ino)
            return true;
    }
    return false;
}

static int run(int argc, char **argv)
{
    struct sf_request request;
    if (!sf_request_parse(&request, argc, argv, SF_TAKES_OUTPUT))
        return SF_EXIT_USAGE;
    if (would_overwrite_input(&request))
        return sf_usage_error("%s is the input: the pack needs another name", request.output);
    struct sf_input *input = sf_request_open(&request);
    if (!input)
        return SF_EXIT_UNUSABLE;

    struct sf_error error;
    size_t count = 0;
    uint64_t size = 0;
    bool written =
        sf_extract(input, &request.selection, request.output, request.raw, &count, &size, &error);
    enum sf_result result =
        sf_close_and_print_notes(input, written ? SF_RESULT_OK : SF_RESULT_PARTIAL);
    if (written)
        sf_message("wrote %zu thread%s to %s (%" PRIu64 " KiB, %s)", count, count == 1 ? "" : "s",
                   request.output, (size + 1023) / 1024, request.raw ? "not scrubbed" : "scrubbed");
    else
        sf_message("%s: %s", request.output, error.message);
    return sf_exit_status(result);
}

const struct sf_command sf_extract_command = {
    "extract",
    "write a small, scrubbed pack to attach to a bug report",
    "Usage: surefoot extract [OPTION]... INPUT [LOG] -o PACK\n"
    "       surefoot extract [OPTION]... --pid N -o PACK\n"
    "Writes a pack that gives the same stacks on any machine, with no JDK. It holds code and the\n"
    "names of classes, methods and threads, but no paths, arguments or application data.\n\n"
    "  -o, --output PACK  the file to write\n"
    "  --raw              do not scrub stacks and registers: they may hold "
    "secrets\n" SF_REQUEST_HELP "\n"
    "Examples:\n"
    "  surefoot extract core.4711 hs_err_pid4711.log -o crash.pack\n"
    "  surefoot extract --pid 4711 -o hang.pack\n",
    run,
};
