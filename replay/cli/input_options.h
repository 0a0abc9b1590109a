/* The command line of walk, explain and extract: an input, and which of its threads. */
#ifndef SF_REPLAY_CLI_INPUT_OPTIONS_H
#define SF_REPLAY_CLI_INPUT_OPTIONS_H

#include "replay/cli/command.h"
#include "replay/read/input/selection.h"

/* Options that only some of the commands take. */
enum sf_input_extra_option {
    SF_TAKES_JSON = 1 << 0,
    SF_TAKES_OUTPUT = 1 << 1, /* -o and --raw */
};

struct sf_input_arguments {
    char *const *paths;
    size_t path_count;
    uint64_t pid; /* or 0 */
    struct sf_input_options options;
    struct sf_selection selection;
    bool json;
    bool raw;
    const char *output;
};

#define SF_INPUT_OPTIONS_HELP                                                                      \
    "  --pid N            a running JVM, which is held still while it is read\n"                   \
    "  --thread NAME|TID  only the threads with this name or id\n"                                 \
    "  --crashed          only the thread that crashed\n"                                          \
    "  --snapshot N       only this snapshot of a pack; the first is 0\n"                          \
    "  --virtual-threads  unmounted virtual threads too\n"                                         \
    "  --java-home DIR    the JDK of a core or log from another machine or container\n"            \
    "  --sysroot DIR      a copy of that machine's or container's files\n"                         \
    "  --library FILE     a library that was deleted or moved, or its debug file; repeatable\n"    \
    "  --debuginfod       fetch missing files from the servers in DEBUGINFOD_URLS\n"

/* False after a message if the usage is wrong. */
bool sf_input_arguments_parse(struct sf_input_arguments *arguments, int argc, char **argv,
                              unsigned extras);

/* Opens the input and checks that it has a selected thread. NULL after a message otherwise. The
 * arguments must outlive the input. */
struct sf_input *sf_input_arguments_open(const struct sf_input_arguments *arguments);

#endif
