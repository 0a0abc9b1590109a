/* `surefoot walk` and `surefoot explain`, which differ only in their format. */
#include "replay/cli/command.h"
#include "replay/cli/input_options.h"
#include "replay/show/input.h"

static int show(const struct sf_input_arguments *arguments, const struct sf_format *format)
{
    struct sf_input *input = sf_input_arguments_open(arguments);
    if (!input)
        return SF_EXIT_UNUSABLE;

    return sf_exit_status(sf_show_and_close(input, &arguments->selection, format));
}

static int run_walk(int argc, char **argv)
{
    struct sf_input_arguments arguments;
    if (!sf_input_arguments_parse(&arguments, argc, argv,
                                  SF_TAKES_JSON | SF_TAKES_LOCALS | SF_TAKES_VIEW))
        return SF_EXIT_USAGE;
    if (arguments.json || arguments.jstack)
        return show(&arguments, arguments.json ? &sf_json_format : &sf_jstack_format);
    return show(&arguments, arguments.full ? &sf_text_format : &sf_folded_format);
}

static int run_explain(int argc, char **argv)
{
    struct sf_input_arguments arguments;
    if (!sf_input_arguments_parse(&arguments, argc, argv, 0))
        return SF_EXIT_USAGE;
    return show(&arguments, &sf_explain_format);
}

const struct sf_command sf_walk_command = {
    "walk",
    "print all stacks of a pack, core file, hs_err log or running JVM",
    "Usage: surefoot walk [OPTION]... INPUT [LOG]\n"
    "       surefoot walk [OPTION]... --pid N\n"
    "Says why a JVM crashed or hangs, then prints stacks of native, stub and Java frames, a "
    "crashed\n"
    "thread first. Equal stacks and the rounds of a recursion are shown once.\n"
    "INPUT is a pack, a core file or an hs_err log, plain, .zst or .gz; - is standard input.\n\n"
    "  --locals           the arguments and locals of Java frames, which may be secrets\n"
    "  --full             every frame of every thread, with its pc and how it was found\n"
    "  --jstack           Java frames alone, in jstack's format\n"
    "  --json             print JSON\n" SF_INPUT_OPTIONS_HELP "\n"
    "Examples:\n"
    "  surefoot walk core.4711 hs_err_pid4711.log\n"
    "  surefoot walk --crashed --java-home ./jdk-21 core.java.zst\n"
    "  surefoot walk --pid 4711 --thread 'pool-*'\n"
    "  surefoot walk --json --snapshot 12 app.pack\n\n"
    "Exit status: 0 if every stack is complete, 1 if one is not, 2 for unusable input.\n",
    run_walk,
};

const struct sf_command sf_explain_command = {
    "explain",
    "show why: the code around each pc, with label and rule per instruction",
    "Usage: surefoot explain [OPTION]... INPUT [LOG]\n"
    "       surefoot explain [OPTION]... --pid N\n"
    "Prints stacks as walk does, and under each frame the code around its pc. Each instruction\n"
    "has its place (prologue, body, epilogue, return_poll) and the rule that leads from there to\n"
    "the caller: cfa is the caller's sp, ra the return address, and [x] the word at "
    "x.\n\n" SF_INPUT_OPTIONS_HELP "\n"
    "Examples:\n"
    "  surefoot explain --snapshot 12 app.pack\n"
    "  surefoot explain --crashed core.4711\n",
    run_explain,
};
