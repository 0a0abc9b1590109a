#include "replay/check/add.h"
#include "replay/cli/command.h"

#include <stddef.h>

#define OPTION_LIMIT 256

static int run(int argc, char **argv)
{
    static const struct option known[] = {{"limit", required_argument, NULL, OPTION_LIMIT}, {0}};
    uint64_t limit = UINT32_MAX;
    for (int option; (option = sf_next_option(argc, argv, "", known)) != -1;)
        if (option != OPTION_LIMIT || !sf_option_number("--limit", optarg, 1, UINT32_MAX, &limit))
            return SF_EXIT_USAGE;
    if (argc - optind != 2)
        return sf_usage_error("add needs a pack and a folder");
    const char *source = argv[optind], *folder = argv[optind + 1];

    struct sf_error error;
    return sf_exit_status(sf_add_to_corpus(source, folder, limit, &error)
                              ? SF_RESULT_OK
                              : sf_report_unusable(&error));
}

const struct sf_command sf_add_command = {
    "add",
    "add to a corpus the snapshots of a pack that it lacks",
    "Usage: surefoot add [OPTION]... PACK FOLDER\n"
    "Writes a new pack and its baseline into the folder, with one snapshot for each shape of "
    "stack\n"
    "that no pack there has. It changes none of the files that are there.\n\n"
    "  --limit N   add at most N: failures first, then the rarest kinds of top frame\n\n"
    "Examples:\n"
    "  surefoot add failures.pack corpus/packs\n"
    "  surefoot add --limit 50 app.pack corpus/packs\n",
    run,
};
