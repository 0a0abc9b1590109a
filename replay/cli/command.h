/* What every command of `surefoot` shares. */
#ifndef SF_REPLAY_CLI_COMMAND_H
#define SF_REPLAY_CLI_COMMAND_H

#include "replay/show/message.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum sf_exit {
    SF_EXIT_OK = 0,       /* complete, or passed */
    SF_EXIT_PARTIAL = 1,  /* partial, or failed */
    SF_EXIT_UNUSABLE = 2, /* unusable input */
    SF_EXIT_USAGE = 64,
};

struct sf_command {
    const char *name;
    const char *summary; /* one line for `surefoot --help` */
    const char *help;    /* all of `surefoot NAME --help`: usage, options and examples */
    /* argv[0] is the command's name. main() has already handled --help. Returns an enum sf_exit. */
    int (*run)(int argc, char **argv);
};

/* Each command is defined in its own file, and listed in main.c. */
extern const struct sf_command sf_add_command;
extern const struct sf_command sf_audit_command;
extern const struct sf_command sf_check_command;
extern const struct sf_command sf_explain_command;
extern const struct sf_command sf_extract_command;
extern const struct sf_command sf_profile_command;
extern const struct sf_command sf_record_command;
extern const struct sf_command sf_triage_command;
extern const struct sf_command sf_validate_command;
extern const struct sf_command sf_verify_command;
extern const struct sf_command sf_walk_command;

/* getopt_long(), but it prints its own message for a bad option, and then returns '?'. Give options
 * with no short form a value above 255. */
int sf_next_option(int argc, char **argv, const char *short_options, const struct option *options);

/* Parses the value of `option` as a whole number from `least` to `most`. False after a message. */
bool sf_option_number(const char *option, const char *text, uint64_t least, uint64_t most,
                      uint64_t *value);

/* Parses a time such as "10ms" or "500us". False after a message. */
bool sf_option_time(const char *name, const char *text, uint32_t *microseconds);

/* One for each processor that this process may use, up to `most`. */
uint64_t sf_default_jobs(uint64_t most);

/* Prints the message and points to --help. Returns SF_EXIT_USAGE. */
int sf_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

int sf_exit_status(enum sf_result result);

#endif
