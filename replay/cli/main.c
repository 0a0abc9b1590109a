/* The `surefoot` command: picks a command and runs it. */
#include "replay/cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct sf_command *const commands[] = {
    &sf_walk_command,   &sf_explain_command,  &sf_extract_command, &sf_triage_command,
    &sf_record_command, &sf_check_command,    &sf_add_command,     &sf_verify_command,
    &sf_audit_command,  &sf_validate_command, &sf_profile_command, NULL,
};

static void print_help(FILE *stream)
{
    fputs("Usage: surefoot COMMAND [OPTION]...\n"
          "Walks the stacks of a HotSpot JVM: Java, stub and native frames together.\n\n"
          "Commands:\n",
          stream);
    for (const struct sf_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  surefoot walk core.4711\n"
          "  surefoot walk --pid 4711\n"
          "  surefoot profile -o app.html -- java -jar app.jar\n"
          "  surefoot record -o app.pack -- java -jar app.jar\n"
          "  surefoot check app.pack\n\n"
          "Exit status: 0 complete or passed, 1 partial or failed, 2 unusable input,\n"
          "64 wrong usage. 'surefoot COMMAND --help' lists a command's options.\n",
          stream);
}

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run_command(const struct sf_command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (is_help(argv[i])) {
            fputs(command->help, stdout);
            return SF_EXIT_OK;
        }
    }
    return command->run(argc, argv);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return SF_EXIT_USAGE;
    }
    if (is_help(argv[1])) {
        print_help(stdout);
        return SF_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("surefoot " SF_VERSION);
        return SF_EXIT_OK;
    }
    for (const struct sf_command *const *command = commands; *command; command++) {
        if (strcmp(argv[1], (*command)->name) == 0)
            return run_command(*command, argc - 1, argv + 1);
    }
    return sf_usage_error("there is no command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        sf_print_message("cannot write the output: %s", strerror(errno));
        return status == SF_EXIT_OK ? SF_EXIT_PARTIAL : status;
    }
    return status;
}
