/* The command line of the commands that read stacks: an input, and which of its threads. */
#ifndef SF_REPLAY_CLI_INPUT_OPTIONS_H
#define SF_REPLAY_CLI_INPUT_OPTIONS_H

#include "replay/cli/command.h"
#include "replay/read/input/selection.h"

/* Options that only some of the commands take. */
enum sf_input_extra_option {
    SF_TAKES_JSON = 1 << 0,
    SF_TAKES_OUTPUT = 1 << 1, /* -o and --raw */
    SF_TAKES_LOCALS = 1 << 2,
    SF_TAKES_VIEW = 1 << 3, /* --full and --jstack */
    SF_TAKES_MANY =
        1 << 4, /* any number of files and --jobs, but no process or choice of threads */
};

struct sf_input_arguments {
    char *const *paths;
    size_t path_count;
    uint64_t pid; /* or 0 */
    struct sf_input_options options;
    struct sf_selection selection;
    bool json;
    bool locals;
    bool raw;
    const char *output;
    bool full, jstack;
    uint64_t jobs; /* or 0 */
};

#define SF_FINDING_OPTIONS_HELP                                                                    \
    "  --java-home DIR    the JDK of a core or log from another machine or container\n"            \
    "  --sysroot DIR      a copy of that machine's or container's files\n"                         \
    "  --library FILE     a library that was deleted or moved, or its debug file; repeatable\n"    \
    "  --debuginfod       fetch missing files from the servers in DEBUGINFOD_URLS\n"

#define SF_INPUT_OPTIONS_HELP                                                                      \
    "  --pid N            a running JVM, which is held still while it is read\n"                   \
    "  --thread NAME|TID  only the threads with this name or id; a name may have * ? and [ ]\n"    \
    "  --crashed          only the thread that crashed\n"                                          \
    "  --snapshot N       only this snapshot of a pack; the first is 0\n"                          \
    "  --virtual-threads  unmounted virtual threads too\n" SF_FINDING_OPTIONS_HELP

/* False after a message if the usage is wrong. */
bool sf_input_arguments_parse(struct sf_input_arguments *arguments, int argc, char **argv,
                              unsigned extras);

/* Opens the input and checks that it has a selected thread. NULL after a message otherwise. The
 * arguments must outlive the input. */
struct sf_input *sf_input_arguments_open(const struct sf_input_arguments *arguments);

#endif
