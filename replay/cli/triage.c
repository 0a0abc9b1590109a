#include "replay/triage/triage.h"

#include "replay/batch/jobs.h"
#include "replay/cli/command.h"
#include "replay/cli/input_options.h"

static int run(int argc, char **argv)
{
    struct sf_input_arguments arguments;
    if (!sf_input_arguments_parse(&arguments, argc, argv, SF_TAKES_JSON | SF_TAKES_MANY))
        return SF_EXIT_USAGE;
    struct sf_triage_options options = {
        arguments.options, arguments.jobs ? arguments.jobs : sf_default_jobs(SF_MAX_JOBS),
        arguments.json};
    return sf_exit_status(sf_triage(&options, arguments.paths));
}

const struct sf_command sf_triage_command = {
    "triage",
    "group many cores, logs and packs by their cause",
    "Usage: surefoot triage [OPTION]... PATH...\n"
    "Reads these files, and all files in these folders, and groups them by a signature that is\n"
    "the same for one bug on any JDK and in any kind of input.\n\n"
    "  --json             print JSON, with every input of each group\n"
    "  --jobs N           files to read at once; by default one for each "
    "processor\n" SF_FINDING_OPTIONS_HELP "\n"
    "Examples:\n"
    "  surefoot triage /var/crash hs_err_pid*.log\n"
    "  surefoot triage --json --library libdb.so reports\n\n"
    "Exit status: 0 if every file was read, 1 if some were not, 2 if none was.\n",
    run,
};
