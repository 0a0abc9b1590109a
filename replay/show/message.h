/* What a command tells its user beside its main output, and how it came out. */
#ifndef SF_REPLAY_SHOW_MESSAGE_H
#define SF_REPLAY_SHOW_MESSAGE_H

#include "replay/read/base/json.h"
#include "walker/api/base.h"

enum sf_result {
    SF_RESULT_OK,       /* complete, or passed */
    SF_RESULT_PARTIAL,  /* partial, or failed */
    SF_RESULT_UNUSABLE, /* the input could not be used */
};

/* Prints "surefoot: message" as one line on standard error, with control characters escaped. */
void sf_print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error. Returns SF_RESULT_UNUSABLE. */
enum sf_result sf_report_unusable(const struct sf_error *error);

/* Prints the object to standard output, and frees it. False, after a message, if memory ran out. */
bool sf_print_json(struct sf_json report);

#endif
